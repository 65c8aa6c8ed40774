"""The real command in a real process, for tests of signals and clusters."""

import json
import pkgutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil

TOY = Path(__file__).with_name("toy.py")


def start(*arguments, **popen):
    command = [sys.executable, "-m", "gnnswap", *map(str, arguments)]
    # A suite that a script started in the background would pass on its own deafness to Ctrl-C.
    popen["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **popen)


def wait_until(condition, what):
    deadline = time.monotonic() + 300
    while not (found := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return found


def starts(trace):
    """By process id, what the toy plugin noted as each run began."""
    return {int(file.name): json.loads(text) for file in trace.iterdir() if (text := file.read_text())}


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def predictions(records):
    return {(r["layer"], r["seed"]): Path(r["path"], "predictions.csv").read_bytes() for r in records}


def call_by_name(name, *arguments):
    return pkgutil.resolve_name(name)(*arguments)
