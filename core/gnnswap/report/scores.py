"""A task's runs as one row of seed scores for each layer, and for each context model."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import median
from typing import NamedTuple

from gnnswap.report.results import Result
from gnnswap.report.statistics import Estimate, PairedTest, adjusted_means, estimate, paired_test
from gnnswap.report.tasks import Task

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
class Row:
    name: str
    scores: Mapping[Draw, float]
    score: Estimate | None
    failed: tuple[int, ...]
    undefined: tuple[int, ...]
    """Seeds. One failed or undefined fold loses its whole seed, as the other folds alone would flatter it."""
    costs: Costs
    adjusted_mean: float | None = None
    """The mean, allowing for the seeds that others have and it lacks. Rows are ranked by it."""

    @property
    def lost(self) -> int:
        return len(self.failed) + len(self.undefined)

    @property
    def tried(self) -> int:
        return len(self.scores) + self.lost

    def against(self, other: "Row") -> PairedTest | None:
        """`None` if the two have no seed in common."""
        shared = [draw for draw in self.scores if draw in other.scores]
        if not shared:
            return None
        return paired_test([self.scores[draw] for draw in shared], [other.scores[draw] for draw in shared])


def choose_metric(task: Task, name: str | None) -> Metric | None:
    """`None` if the task's finished runs lack the named metric. One with no finished run takes any."""
    directions = {key: value for result in task.results for key, value in result.higher_is_better.items()}
    if not directions and (name is None or task.example.error is not None):
        return Metric(name or "score", True)
    name = name or (DEFAULT_METRIC if DEFAULT_METRIC in directions else next(iter(directions)))
    return Metric(name, directions[name]) if name in directions else None


def layer_rows(task: Task, metric: Metric) -> list[Row]:
    """From the best adjusted mean to the worst, then the layers with no score."""
    rows = [
        _row(
            name,
            {(result.seed, result.fold): result.metrics.get(metric.name) for result in results},
            {result.seed for result in results if result.error is not None},
            _costs(results, task.environment),
        )
        for name, results in task.layers.items()
    ]
    return _ranked(rows, metric)


def context_rows(task: Task, metric: Metric) -> list[Row]:
    """Every run of a split carries the same context scores, so each split counts once."""
    models: dict[str, dict[tuple[int, str | None], float | None]] = defaultdict(dict)
    for result in task.results:
        for name, scores in result.context.items():
            if metric.name in scores:
                models[name].setdefault((result.seed, result.fold), scores[metric.name])
    return _ranked([_row(name, values, set(), Costs()) for name, values in models.items()], metric)


def middle(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return median(known) if known else None


def _row(
    name: str, values: Mapping[tuple[int, str | None], float | None], failed: set[int], costs: Costs
) -> Row:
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
    return Row(name, scores, score, tuple(sorted(failed)), tuple(sorted(undefined - failed)), costs)


def _costs(results: Sequence[Result], environment: str) -> Costs:
    alike = [result for result in results if result.environment == environment]
    layer = middle(result.layer_parameters for result in results)
    total = middle(result.total_parameters for result in results)
    return Costs(
        None if layer is None else round(layer),
        None if total is None else round(total),
        middle(result.latency_ms for result in alike),
        middle(result.memory_mb for result in alike),
        middle(result.train_seconds for result in alike),
    )


def _ranked(rows: Sequence[Row], metric: Metric) -> list[Row]:
    scored = [row for row in rows if row.score]
    pairs = zip(adjusted_means([row.scores for row in scored]), scored, strict=True)
    ranked = [
        replace(row, adjusted_mean=mean) for mean, row in sorted(pairs, key=lambda p: -metric.merit(p[0]))
    ]
    return [*ranked, *(row for row in rows if not row.score)]
