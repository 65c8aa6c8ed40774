"""The training loop of a plugin that has no `fit` hook."""

import copy
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from scipy.stats import rankdata
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm

from gnnswap.data.graphs import Dataset
from gnnswap.data.units import Scaling
from gnnswap.errors import GnnswapError
from gnnswap.model.host import Host
from gnnswap.plugins.context import Loop, Prepared, Run
from gnnswap.plugins.speed import FUSED_ADAM

_CHECKPOINTS = 10
_FEWEST_VALIDATION_GRAPHS = 10
_SETTLING_STEPS = 100
"""Batch norm's running statistics need this many steps before they can stand in for a batch's."""


def default_fit(host: Host, dataset: Dataset, data: Prepared, model: nn.Module) -> dict[str, Any]:
    """AdamW with cosine decay on the scaled labels or, with no scaling, on their ranks."""
    run, loop, graphs = host.run, data.loop, dataset.subset(data.split.train)
    goal = training_goal(run, graphs, data.scaling)
    optimiser = torch.optim.AdamW(
        model.parameters(),
        run.recipe["lr"],
        weight_decay=run.recipe["weight_decay"],
        fused=run.uses(FUSED_ADAM) or None,
    )

    def loss(rows: np.ndarray) -> Tensor:
        return _errors(host.forward(data.state, model, graphs.subset(rows)), goal[rows], loop).mean()

    epochs, checkpoints = run.recipe["epochs"], _Checkpoints(host, dataset, data)
    steps = len(graphs) / (loop.batch_size or run.recipe["batch_size"])
    frozen_from = max(loop.freeze_norms * epochs, _SETTLING_STEPS / steps)
    model.train()
    fewest = 2  # batch norm needs two rows
    for epoch in minimise(run, model, optimiser, loss, len(graphs), fewest, loop, checkpoints.kept):
        if epoch == epochs or epoch % math.ceil(epochs / _CHECKPOINTS) == 0:
            checkpoints.consider(model, epoch)
        model.train()
        for module in model.modules() if epoch >= frozen_from else ():
            if isinstance(module, _BatchNorm):
                module.eval()
    return checkpoints.restore(model)


def training_goal(run: Run, graphs: Dataset, scaling: Scaling | None) -> Tensor:
    labels = graphs.target(run.train_target)
    labels = labels if scaling else rankdata(labels)
    return torch.tensor(
        (scaling or Scaling.of(labels)).standardise(labels), dtype=torch.float32, device=run.device
    )


def minimise(
    run: Run,
    model: nn.Module,
    optimiser: torch.optim.Optimizer,
    loss: Callable[[np.ndarray], Tensor],
    graphs: int,
    fewest: int,
    loop: Loop,
    *others: Any,
) -> Iterator[int]:
    """Train on shuffled batches of positions, and yield each epoch's number when it ends.

    A last batch of under `fewest` joins the one before it. So does one of under half the size, whose noisy
    gradient would take a whole step. `others` are as for `Run.epochs`.
    """
    epochs, size = run.recipe["epochs"], loop.batch_size or run.recipe["batch_size"]
    cuts = range(size, graphs + 1 - max(fewest, size // 2), size)
    steps = epochs * (len(cuts) + 1)
    warm = loop.warm_up * steps

    def rate(step: int) -> float:
        return min(
            (step + 1) / (warm + 1), (1 + math.cos(math.pi * max(step - warm, 0) / (steps - warm))) / 2
        )

    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, rate)
    weights = [weight for group in optimiser.param_groups for weight in group["params"]]
    order = np.random.default_rng([run.seed, 1])
    for epoch in run.epochs(epochs, model, optimiser, schedule, order, *others):
        total = 0.0
        for rows in np.split(order.permutation(graphs), cuts):
            value = loss(rows)
            for weight in weights:
                weight.grad = None
            value.backward()
            if loop.clip:
                nn.utils.clip_grad_norm_(weights, loop.clip, foreach=True)
            optimiser.step()
            schedule.step()
            total += value.item() * len(rows)
        if not np.isfinite(total):
            raise GnnswapError(f"Training diverged: the loss is {total} in epoch {epoch}. Try a lower lr.")
        print(f"epoch {epoch}: loss {total / graphs:.5f}")
        run.progress(epoch, epochs)
        yield epoch


def _errors(outputs: Tensor, goal: Tensor, loop: Loop) -> Tensor:
    if loop.huber:
        return nn.functional.smooth_l1_loss(outputs, goal, reduction="none", beta=loop.huber)
    return nn.functional.mse_loss(outputs, goal, reduction="none")


class _Checkpoints:
    """Keeps the weights that do best on the validation graphs, where the loop asks for that."""

    def __init__(self, host: Host, dataset: Dataset, data: Prepared) -> None:
        self._host, self._data, self._graphs = host, data, dataset.subset(data.split.validation)
        self.kept: dict[str, Any] = {}
        """The epoch and errors of the `last` checkpoint and of the `best`, and the best one's weights."""
        self._goal: Tensor | None = None
        if data.loop.keep_best and len(self._graphs) >= _FEWEST_VALIDATION_GRAPHS:
            self._goal = torch.from_numpy(self._on_training_scale(dataset.subset(data.split.train)))

    def _on_training_scale(self, training: Dataset) -> np.ndarray:
        run, scaling = self._host.run, self._data.scaling
        labels, trained = self._graphs.target(run.train_target), training.target(run.train_target)
        if scaling and (labels.min() > 0 or not scaling.log):
            return scaling.standardise(labels)
        order = np.argsort(trained)  # a label with no rank or no logarithm takes that of its neighbours
        return np.interp(labels, trained[order], training_goal(run, training, scaling).cpu().numpy()[order])

    def consider(self, model: nn.Module, epoch: int) -> None:
        if self._goal is None:
            return
        outputs = torch.from_numpy(self._host.outputs(self._data.state, model, self._graphs))
        self.kept["last"] = epoch, (errors := _errors(outputs, self._goal, self._data.loop))
        if "best" not in self.kept or errors.mean() < self.kept["best"][1].mean():
            self.kept["best"] = epoch, errors, copy.deepcopy(model.state_dict())

    def restore(self, model: nn.Module) -> dict[str, Any]:
        """The last epoch stays unless the best leads by two standard errors. Less is mostly luck."""
        if not self.kept:
            return {}
        (epoch, errors, weights), (last_epoch, last_errors) = self.kept["best"], self.kept["last"]
        lead = last_errors - errors
        if not lead.mean() > 2 * lead.std() / math.sqrt(len(lead)):
            return {"scored_epoch": last_epoch}
        model.load_state_dict(weights)
        return {"scored_epoch": epoch}
