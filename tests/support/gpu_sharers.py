"""Processes that share the pretend GPU. They signal to each other through the files of one folder."""

import os
import signal
import time

import torch

from gnnswap.model import gpu_turns as turns
from support.commands import wait_until
from support.gpu_probes import trial
from support.pretend_cuda import on_pretend_gpu


def share(folder, role, *arguments):
    def play():
        turns.gpu_turns()
        return globals()[role](folder, *arguments)

    return on_pretend_gpu(folder, play)


def _start(folder, name):
    x = torch.ones(1, device="cuda")
    (folder / name).touch()
    return x


def work(folder):
    """Adds a byte to `steps` after each call of a module."""
    x, module = _start(folder, "started"), torch.nn.ReLU()
    with (folder / "steps").open("ab", buffering=0) as steps:
        while not (folder / "stop").exists():
            module(x)
            steps.write(b".")
            time.sleep(0.002)


def hold(folder, uses_gpu=True):
    """Calls no module, so it cannot give way."""
    _start(folder, "started") if uses_gpu else (folder / "started").touch()
    wait_until((folder / "stop").exists, "the end")


def be_killed(folder):
    _start(folder, "started")
    with turns.gpu_turns().alone():
        os.kill(os.getpid(), signal.SIGKILL)


def time_alone(folder, patience, names=("timer",), name="timer"):
    """Whether it was alone, and how many steps the others took meanwhile. All of `names` ask at once."""
    turns.PATIENCE_SECONDS = patience
    x = _start(folder, name)
    wait_until(lambda: all((folder / each).exists() for each in names), "the other timers")
    with turns.gpu_turns().alone() as is_alone, (folder / "steps").open("ab", buffering=0) as steps:
        before = os.fstat(steps.fileno()).st_size
        for _ in range(10):
            torch.nn.ReLU()(x)
            steps.write(b".")
            time.sleep(0.01)
        return is_alone, os.fstat(steps.fileno()).st_size - before - 10


def impatient_trial(folder, file):
    turns.PATIENCE_SECONDS = 0
    return trial(file)
