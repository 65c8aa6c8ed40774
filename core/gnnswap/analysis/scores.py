"""A task's runs as one row of seed scores for each layer, and for each baseline with no GNN."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gnnswap.analysis.costs import Costs, layer_costs
from gnnswap.analysis.statistics import Estimate, Luck, PairedTest, adjusted_means, estimate, paired_test
from gnnswap.analysis.tasks import Task
from gnnswap.results.record import ERRORS, Record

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
class ScoreRow:
    name: str
    scores: Mapping[Draw, float]
    score: Estimate | None
    failed: tuple[int, ...]
    undefined: tuple[int, ...]
    """Seeds, like `failed`. One bad fold loses its whole seed, as the other folds alone would flatter it."""
    costs: Costs
    lucks: Mapping[Draw, Luck]
    """Only for the seeds whose runs recorded their blocks."""
    adjusted_mean: float | None = None
    """The mean, adjusted for the seeds that this row lacks. Rows are ranked by it."""

    @property
    def lost(self) -> int:
        return len(self.failed) + len(self.undefined)

    @property
    def tried(self) -> int:
        return len(self.scores) + self.lost

    def over(self, draws: Sequence[Draw]) -> Estimate:
        """The score on some of its seeds."""
        known = all(draw in self.lucks for draw in draws)
        return estimate([self.scores[d] for d in draws], [self.lucks[d] for d in draws] if known else [])

    def against(self, other: "ScoreRow") -> PairedTest | None:
        """`None` if the two have no seed in common."""
        shared = [draw for draw in self.scores if draw in other.scores]
        if not shared:
            return None
        known = all(draw in self.lucks and draw in other.lucks for draw in shared)
        lucks = [self.lucks[draw] - other.lucks[draw] for draw in shared] if known else []
        return paired_test([self.scores[d] for d in shared], [other.scores[d] for d in shared], lucks)


def choose_metric(task: Task, name: str | None) -> Metric | None:
    """`None` if the task's finished runs lack the named metric. A task with only failures accepts any."""
    directions = {key: value for record in task.records for key, value in _directions(record)}
    if not directions and (name is None or task.example.error is not None):
        return Metric(name or "score", True)
    if name is None and len(directions) > 1 and task.tuning and task.example.kind == "script":
        directions.pop(task.tuning.metric, None)  # a validation score, which the choice flatters
    name = name or (DEFAULT_METRIC if DEFAULT_METRIC in directions else next(iter(directions)))
    return Metric(name, directions[name]) if name in directions else None


def _directions(record: Record) -> list[tuple[str, bool]]:
    return [(name, record.higher_is_better[name]) for name in record.metrics]


class _RunScore(NamedTuple):
    seed: int
    fold: str | None
    value: float | None
    luck: Luck | None


def layer_rows(task: Task, metric: Metric) -> list[ScoreRow]:
    """From the best adjusted mean to the worst, then the layers with no score."""
    costs = layer_costs(task)
    rows = [
        _row(
            name,
            [_run_score(record, metric.name) for record in records],
            {record.seed for record in records if not record.ok},
            costs[name],
        )
        for name, records in task.layers.items()
    ]
    return _ranked(rows, metric)


def no_gnn_rows(task: Task, metric: Metric) -> list[ScoreRow]:
    """Every run on a split stores the same baseline scores, so each split counts once."""
    runs: dict[tuple[str, int, str | None], Record] = {}
    for record in task.records:
        for name in (name for name, scores in record.context.items() if metric.name in scores):
            runs.setdefault((name, record.seed, record.fold), record)
    models = defaultdict(list)
    for (name, _, _), record in runs.items():
        models[name].append(_run_score(record, metric.name, name))
    return _ranked([_row(name, scores, set(), Costs()) for name, scores in models.items()], metric)


def mixes_units(record: Record, metric: str) -> bool:
    """Results version 1 took a prediction of one target from the label of another, which is no error."""
    is_error = metric in ERRORS
    return is_error and record.provenance.results_version == 1 and record.target != record.train_target


def _run_score(record: Record, metric: str, baseline: str | None = None) -> _RunScore:
    value = usable((record.context[baseline] if baseline else record.metrics).get(metric))
    luck = None
    if blocks := record.blocks:
        scored, shifts = np.zeros(blocks.count, bool), np.zeros(blocks.count)
        stored = (blocks.context.get(baseline, {}) if baseline else blocks.metrics).get(metric)
        scored[list(blocks.scored)], shifts[list(blocks.scored)] = True, stored or 0.0
        luck = Luck(scored, shifts.clip(-1e100, 1e100) if stored else None)
    return _RunScore(record.seed, record.fold, None if mixes_units(record, metric) else value, luck)


def usable(score: float | None) -> float | None:
    """None for a score so large that its square could overflow. Only a diverged run gives one."""
    return score if score is not None and abs(score) < 1e100 else None


def _row(name: str, runs: Sequence[_RunScore], failed: set[int], costs: Costs) -> ScoreRow:
    undefined = {run.seed for run in runs if run.value is None}
    by_seed = defaultdict(list)
    for run in runs:
        if run.seed not in failed and run.seed not in undefined:
            by_seed[run.seed].append(run)
    scores, lucks = {}, {}
    for seed, folds in sorted(by_seed.items()):
        draw = Draw(seed, frozenset(run.fold for run in folds))
        scores[draw] = math.fsum(run.value or 0.0 for run in folds) / len(folds)
        if len(known := [run.luck for run in folds if run.luck]) == len(folds):
            lucks[draw] = _mean_luck(known)
    all_lucks = [*lucks.values()] if len(lucks) == len(scores) else []
    score = estimate([*scores.values()], all_lucks) if scores else None
    return ScoreRow(
        name, scores, score, tuple(sorted(failed)), tuple(sorted(undefined - failed)), costs, lucks
    )


def _mean_luck(folds: Sequence[Luck]) -> Luck:
    if len(folds) == 1:
        return folds[0]
    shifts = [luck.shifts for luck in folds if luck.shifts is not None]
    scored = np.any([luck.scored for luck in folds], axis=0)
    return Luck(scored, np.mean(shifts, axis=0) if len(shifts) == len(folds) else None)


def _ranked(rows: Sequence[ScoreRow], metric: Metric) -> list[ScoreRow]:
    scored = [row for row in rows if row.score]
    pairs = zip(adjusted_means([row.scores for row in scored]), scored, strict=True)
    ranked = [
        replace(row, adjusted_mean=mean) for mean, row in sorted(pairs, key=lambda p: -metric.merit(p[0]))
    ]
    return [*ranked, *(row for row in rows if not row.score)]
