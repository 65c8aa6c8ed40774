"""A task's runs as one row of seed scores for each layer, and for each baseline with no GNN."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import median
from typing import NamedTuple

from gnnswap.analysis.statistics import Estimate, PairedTest, adjusted_means, estimate, paired_test
from gnnswap.analysis.tasks import Task, environment_of
from gnnswap.results.record import Record

DEFAULT_METRIC = "kendall_tau"


class Draw(NamedTuple):
    """Two scores are a pair only if both of these are equal."""

    seed: int
    folds: frozenset[str | None]


@dataclass(frozen=True)
class Metric:
    name: str
    higher_is_better: bool

    def merit(self, value: float) -> float:
        """`value`, signed so that more is better."""
        return value if self.higher_is_better else -value

    def __str__(self) -> str:
        return f"{self.name} ({'higher' if self.higher_is_better else 'lower'} is better)"


@dataclass(frozen=True)
class Costs:
    """Medians over the finished runs."""

    layer_parameters: int | None = None
    total_parameters: int | None = None
    latency_ms_per_graph: float | None = None
    peak_memory_mb: float | None = None
    train_seconds: float | None = None


@dataclass(frozen=True)
class ScoreRow:
    name: str
    scores: Mapping[Draw, float]
    score: Estimate | None
    failed: tuple[int, ...]
    undefined: tuple[int, ...]
    """Seeds, like `failed`. One bad fold loses its whole seed, as the other folds alone would flatter it."""
    costs: Costs
    adjusted_mean: float | None = None
    """The mean, adjusted for the seeds that this row lacks. Rows are ranked by it."""

    @property
    def lost(self) -> int:
        return len(self.failed) + len(self.undefined)

    @property
    def tried(self) -> int:
        return len(self.scores) + self.lost

    def against(self, other: "ScoreRow") -> PairedTest | None:
        """`None` if the two have no seed in common."""
        shared = [draw for draw in self.scores if draw in other.scores]
        if not shared:
            return None
        return paired_test([self.scores[draw] for draw in shared], [other.scores[draw] for draw in shared])


def choose_metric(task: Task, name: str | None) -> Metric | None:
    """`None` if the task's finished runs lack the named metric. A task with only failures accepts any."""
    directions = {key: value for record in task.records for key, value in _directions(record)}
    if not directions and (name is None or task.example.error is not None):
        return Metric(name or "score", True)
    name = name or (DEFAULT_METRIC if DEFAULT_METRIC in directions else next(iter(directions)))
    return Metric(name, directions[name]) if name in directions else None


def _directions(record: Record) -> list[tuple[str, bool]]:
    return [(name, record.higher_is_better[name]) for name in record.metrics]


def layer_rows(task: Task, metric: Metric) -> list[ScoreRow]:
    """From the best adjusted mean to the worst, then the layers with no score."""
    rows = [
        _row(
            name,
            {(record.seed, record.fold): usable(record.metrics.get(metric.name)) for record in records},
            {record.seed for record in records if not record.ok},
            _costs(records, task.environment),
        )
        for name, records in task.layers.items()
    ]
    return _ranked(rows, metric)


def no_gnn_rows(task: Task, metric: Metric) -> list[ScoreRow]:
    """Every run on a split stores the same baseline scores, so each split counts once."""
    models: dict[str, dict[tuple[int, str | None], float | None]] = defaultdict(dict)
    for record in task.records:
        for name, scores in record.context.items():
            if metric.name in scores:
                models[name].setdefault((record.seed, record.fold), usable(scores[metric.name]))
    return _ranked([_row(name, values, set(), Costs()) for name, values in models.items()], metric)


def usable(score: float | None) -> float | None:
    """None for a score so large that its square could overflow. Only a diverged run gives one."""
    return score if score is not None and abs(score) < 1e100 else None


def middle(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return median(known) if known else None


def _row(
    name: str, values: Mapping[tuple[int, str | None], float | None], failed: set[int], costs: Costs
) -> ScoreRow:
    by_seed: dict[int, dict[str | None, float]] = defaultdict(dict)
    undefined = set()
    for (seed, fold), value in values.items():
        if value is None:
            undefined.add(seed)
        else:
            by_seed[seed][fold] = value
    scores = {
        Draw(seed, frozenset(folds)): math.fsum(folds.values()) / len(folds)
        for seed, folds in sorted(by_seed.items())
        if seed not in failed and seed not in undefined
    }
    score = estimate(list(scores.values())) if scores else None
    return ScoreRow(name, scores, score, tuple(sorted(failed)), tuple(sorted(undefined - failed)), costs)


def _costs(records: Sequence[Record], environment: str) -> Costs:
    alike = [record for record in records if environment_of(record) == environment]
    layer = middle(record.swap.layer_parameters for record in records)
    total = middle(record.swap.total_parameters for record in records)
    return Costs(
        None if layer is None else round(layer),
        None if total is None else round(total),
        middle(record.cost.latency_ms_per_graph for record in alike),
        middle(record.cost.peak_memory_mb for record in alike),
        middle(record.cost.train_seconds for record in alike),
    )


def _ranked(rows: Sequence[ScoreRow], metric: Metric) -> list[ScoreRow]:
    scored = [row for row in rows if row.score]
    pairs = zip(adjusted_means([row.scores for row in scored]), scored, strict=True)
    ranked = [
        replace(row, adjusted_mean=mean) for mean, row in sorted(pairs, key=lambda p: -metric.merit(p[0]))
    ]
    return [*ranked, *(row for row in rows if not row.score)]
