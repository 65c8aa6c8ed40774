"""Stopping real runs part of the way through, and comparing what they end with."""

import os
import re
from pathlib import Path
from unittest import mock

import torch

from support.commands import is_gone, start, wait_until

RESTLESS = ("--plugin", Path(__file__).with_name("restless.py"), "--layer", "restless")
RESUMED = "resumed_after_epochs"


def stopping(how, out, saves=1):
    """Inside it, runs save after every epoch, and those with the restless layer stop after `saves` saves."""
    variables = {"STOP": how, "STOP_IN": str(out), "STOP_SAVES": str(saves), "GNNSWAP_SAVE_SECONDS": "0"}
    return mock.patch.dict(os.environ, variables)


def signal_the_driver(sent, command, out, saves=1):
    """Gives what the command wrote to stderr."""
    with stopping("hang", out, saves), start("run", *command, "--out", out) as driver:
        try:
            mark = out / "hanging"
            wait_until(lambda: driver.poll() is not None or (mark.exists() and mark.read_text()), "a save")
            driver.send_signal(sent)
            stderr = driver.communicate()[1]
        finally:
            driver.kill()
    assert mark.exists(), stderr
    wait_until(lambda: is_gone(int(mark.read_text())), "the worker to end")
    return stderr


def outcome(record):
    """All that must not depend on whether a run was interrupted."""
    folder = Path(record["path"])
    log = [line for line in (folder / "log.txt").read_text().splitlines() if "epoch" in line.lower()]
    return {
        "predictions": (folder / "predictions.csv").read_bytes(),
        "weights": {name: value.tolist() for name, value in weights(folder).items()},
        "scores": (record["metrics"], record["upstream_metrics"]),
        "training": {name: value for name, value in record["training"].items() if name != RESUMED},
        "log": [re.sub(r"^.* [AP]M ", "", line) for line in log if not line.startswith("gnnswap:")],
    }


def weights(folder):
    return torch.load(folder / "model.pt", weights_only=True)["weights"]


def states(out):
    return list(out.glob(".work/**/*.state"))
