"""What the host decides from the training graphs. No choice depends on the layer."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.stats import skew
from torch import Tensor

from gnnswap import Dataset, Incompatible, Loop, Prepared, Run, Scaling, Split

_SKEWED = 3.0
_FOLLOWS = 0.7
"""The least correlation between the logarithms of a label and of a sum over nodes."""
_SLOPES, _NETWORK_SLOPES = (0.6, 1.5), (0.25, 1.5)
"""How fast an additive label may grow with that sum. A network's costs have a large fixed part."""
_MOST_LEVELS = 8
_STEP_NODES = 1600
_STEPS = (16, 256)
"""The batch size aims at this many steps in an epoch."""


@dataclass(frozen=True)
class _Sum:
    """A sum over nodes that the label follows."""

    feature: int | None
    """None for the number of nodes."""


def prepare(run: Run, dataset: Dataset, split: Split) -> Prepared:
    training, recipe = dataset.subset(split.train), run.recipe
    labels, pooling = training.target(run.train_target), recipe["pooling"]
    logs_allowed = recipe["loss"] == "labels" and labels.min() > 0
    followed = _followed_sum(training, labels, run.family) if logs_allowed else None
    if pooling == "auto":
        pooling = "additive" if followed else "mixed"
    if pooling == "additive" and recipe["loss"] == "ranks":
        raise Incompatible("Ranks do not add up over nodes. With pooling=additive, use --set loss=labels.")

    scaling, in_logs = None, pooling == "additive" and bool(logs_allowed)
    if in_logs:
        scaling = Scaling(float(np.log(labels).mean()), 1.0, log=True)
    elif recipe["loss"] != "ranks":
        scaling = (
            Scaling.choose(labels)
            if recipe["loss"] == "labels" and pooling != "additive"
            else Scaling.of(labels)
        )

    nodes = _transform(training.features, followed.feature if followed and in_logs else None)
    edges = _transform(training.edge_features, None)
    typical_nodes = float(training.node_counts.mean())
    batch_size = recipe["batch_size"] or _batch_size(len(training), typical_nodes)
    state = {
        "node_labels": len(training.vocabulary),
        "node_transform": nodes,
        "node_levels": _levels(training.features),
        "edge_transform": edges,
        "pooling": pooling,
        "in_logs": in_logs,
        "typical_nodes": typical_nodes,
    }
    loop = Loop(
        batch_size=batch_size,
        huber=0.02 if in_logs else 0.5,
        warm_up=0.1,
        clip=1.0,
        freeze_norms=0.5,
        keep_best=True,
    )
    choices = {
        "pooling": pooling,
        "batch_size": batch_size,
        "log_node_features": nodes[0].nonzero()[:, 0].tolist(),
        "log_edge_features": edges[0].nonzero()[:, 0].tolist(),
    }
    return Prepared(split, scaling, state, loop=loop, choices=choices)


def _followed_sum(training: Dataset, labels: np.ndarray, family: str) -> _Sum | None:
    """The sum over nodes to which the labels are nearest to proportional, if any is near enough."""
    totals = np.add.reduceat(training.features, training.node_ptr[:-1], dtype=float)
    sums: list[tuple[int | None, np.ndarray]] = [(None, training.node_counts), *enumerate(totals.T)]
    low, high = _NETWORK_SLOPES if family == "operators" else _SLOPES
    best, found = _FOLLOWS, None
    for feature, values in sums:
        if values.min() > 0 and np.ptp(values) and np.ptp(labels):
            (of_sum, shared), (_, of_labels) = np.cov(np.log(values), np.log(labels))
            if (
                low <= shared / of_sum <= high
                and (correlation := shared / np.sqrt(of_sum * of_labels)) > best
            ):
                best, found = correlation, _Sum(feature)
    return found


def _transform(rows: np.ndarray, always_log: int | None) -> Tensor:
    """For each column: the unit of its logarithm, or 0 for none; then the mean and sd that standardise it.

    Indicator columns stay as they are. So do constant ones, which a sum over neighbours can count. A column
    of zeros is switched off, as its weights stay untrained and would turn any other value into noise.
    """
    transform = torch.tensor([[0.0], [0.0], [1.0]]).repeat(1, rows.shape[1])
    for index, column in enumerate(rows.T):
        if not column.any():
            transform[2, index] = torch.inf
        if np.isin(column, (0, 1)).all() or not np.ptp(column):
            continue
        values, sizes = column.astype(float), np.abs(column[column != 0])
        unit = float(np.quantile(sizes, 0.02))
        logged = np.arcsinh(values / unit)
        skewed = sizes.max() > 20 * unit and abs(skew(values)) > max(_SKEWED, 2 * abs(skew(logged)))
        values, unit = (logged, unit) if skewed or index == always_log else (values, 0.0)
        transform[:, index] = torch.tensor([unit, values.mean(), values.std()])
    return transform


def _levels(rows: np.ndarray) -> Tensor:
    """Columns and values that get an indicator of their own: those of small counts, such as a degree."""
    pairs = []
    for index, column in enumerate(rows.T):
        if (column == column.round()).all() and 2 < len(values := np.unique(column)) <= _MOST_LEVELS:
            pairs += [(index, value) for value in values.tolist()]
    return torch.tensor(pairs, dtype=torch.float32).reshape(-1, 2).T


def _batch_size(graphs: int, typical_nodes: float) -> int:
    """Few or large graphs get small batches, as they would otherwise have few steps for their cost."""
    fitting = min(32, graphs / _STEPS[0], _STEP_NODES / typical_nodes)
    return round(min(max(fitting, graphs / _STEPS[1] if fitting == 32 else 8), 256))
