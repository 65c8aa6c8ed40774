"""PINAT's training script, imported as a module and driven from outside."""

import importlib
import sys
from collections.abc import Iterator
from types import ModuleType
from typing import Any
from unittest import mock

import torch
from torch import nn
from torch.utils.data import DataLoader

from gnnswap import FUSED_ADAM, InputError, Run
from gnnswap_pinat.speed import ITEMS_ONCE


def bench(run: Run) -> str:
    return run.family.removeprefix("nb")


def load_script(run: Run) -> ModuleType:
    """`train_nasbench` parses the command line as it is imported, and its functions read the result."""
    with mock.patch.object(
        sys, "argv", ["train_nasbench.py", "--bench", bench(run), "--epochs", str(run.recipe["epochs"])]
    ):
        return importlib.import_module("train_nasbench")


def train(run: Run, training: Any, model: nn.Module) -> None:
    """The upstream's `train`, with the loader and optimiser that its `main` would hand it."""
    recipe = run.recipe
    if len(training) < recipe["batch_size"]:
        raise InputError(
            f"PINAT drops partial batches, so {len(training)} graphs would train nothing. Lower batch_size."
        )
    items: Any = [training[index] for index in range(len(training))] if run.uses(ITEMS_ONCE) else training
    loader = DataLoader(items, recipe["batch_size"], shuffle=True, drop_last=True)
    optimiser = torch.optim.Adam(
        model.parameters(),
        recipe["lr"],
        weight_decay=recipe["weight_decay"],
        fused=run.uses(FUSED_ADAM) or None,
    )
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, recipe["epochs"])
    script = load_script(run)

    def remaining(epochs: int) -> Iterator[int]:
        """Stands in for the `range` of the upstream's loop, which can only start at its first epoch."""
        return (epoch - 1 for epoch in run.epochs(epochs, model, optimiser, schedule))

    with mock.patch.object(script, "range", remaining, create=True):
        script.train(training, run.track(loader, recipe["epochs"]), model, optimiser, schedule, nn.MSELoss())
