"""Scoring a run by graph size and by group. The parts follow from the data set, never from the split."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from gnnswap.metric_names import METRICS
from gnnswap.model.metrics import Truth
from gnnswap.plan.staging import Staged
from gnnswap.results.breakdown import FEWEST_GRAPHS, Cell, Parts

_SIZE_BINS = 5
_MOST_GROUPS = 20


def break_down(staged: Staged, test: np.ndarray, truth: Truth, predictions: np.ndarray) -> dict[str, Parts]:
    """`truth` and `predictions` are for the graphs at the positions `test`."""

    def score(metric: str, rows: np.ndarray) -> float | None:
        # Leaving out the parts that a model cannot order would flatter it.
        return truth.metric(metric, predictions, rows, chance=True) if len(rows) >= FEWEST_GRAPHS else None

    def mean_within(metric: str, groups: Sequence[np.ndarray]) -> Cell:
        scored = [(len(rows), value) for rows in groups if (value := score(metric, rows)) is not None]
        mean = fmean(value for _, value in scored) if scored else None
        return Cell(sum(count for count, _ in scored), mean, len(scored))

    def parts(names: Sequence[str], part: np.ndarray, pooled: int, groups: Sequence[np.ndarray]) -> Parts:
        members = _members(part[test], len(names) + bool(pooled))
        scores = {metric: [score(metric, rows) for rows in members] for metric in METRICS}
        within = {metric: mean_within(metric, groups) for metric in METRICS if groups}
        return Parts.of(names, pooled, [*map(len, members)], scores, within)

    found = {}
    names, part = size_bins(staged.dataset.node_counts)
    if len(names) > 1:
        found["size"] = parts(names, part, 0, ())
    if staged.groups is not None:
        every, group, sizes = np.unique(staged.groups, return_inverse=True, return_counts=True)
        order = np.argsort(-sizes, kind="stable")
        named = min(int((sizes >= FEWEST_GRAPHS).sum()), _MOST_GROUPS)
        named += named == len(every) - 1  # one group is no pool
        part = np.minimum(np.argsort(order), named)[group]
        groups = _members(group[test], len(every))
        found["group"] = parts(every[order[:named]].tolist(), part, len(every) - named, groups)
    return found


def size_bins(nodes: np.ndarray) -> tuple[list[str], np.ndarray]:
    """The names of a few ranges of size that hold about equally many graphs, and each graph's range."""
    sizes, counts = np.unique(nodes, return_counts=True)
    ends = np.arange(len(sizes) - 1)
    if len(sizes) > _SIZE_BINS:
        shares = np.cumsum(counts)[:-1, None] / len(nodes)
        ends = np.unique(np.abs(shares - np.arange(1, _SIZE_BINS) / _SIZE_BINS).argmin(axis=0))
    lows, highs = sizes[np.append(0, ends + 1)], sizes[np.append(ends, -1)]
    names = [
        f"{low:,}" if low == high else f"{low:,}-{high:,}" for low, high in zip(lows, highs, strict=True)
    ]
    return names, np.searchsorted(highs, nodes)


def _members(part: np.ndarray, count: int) -> list[np.ndarray]:
    """The positions in each of `count` parts."""
    return np.split(np.argsort(part, kind="stable"), np.cumsum(np.bincount(part, minlength=count))[:-1])
