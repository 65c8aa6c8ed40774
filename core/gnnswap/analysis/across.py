"""Layers across tasks: mean ranks and wins, and rank tests once there are enough tasks."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from gnnswap.analysis.findings import Findings
from gnnswap.analysis.scores import Metric
from gnnswap.analysis.statistics import ALPHA, holm, ranks
from gnnswap.analysis.verdicts import Verdict

FEWEST_TESTED_TASKS = 11
_SIZES = (("under 15 nodes", 0, 15), ("15-99 nodes", 15, 100), ("100+ nodes", 100, math.inf))
_LAYER_SETS_TRIED = 20


@dataclass(frozen=True)
class Standing:
    mean_rank: float
    wins: float
    """Tasks in which it has the best mean, separable or not. Equal means share a win, as do alike tasks."""


@dataclass(frozen=True)
class Ranking:
    graphs: str
    tasks: int
    distinct_tasks: int
    standings: Mapping[str, Standing]


@dataclass(frozen=True)
class RankTest:
    layer: str
    """The one that is ahead."""
    against: str
    p: float
    p_holm: float
    verdict: Verdict


@dataclass(frozen=True)
class Across:
    metric: Metric
    tasks: tuple[Findings, ...]
    overall: Ranking
    by_size: tuple[Ranking, ...]
    layers_left_out: tuple[str, ...]
    tasks_left_out: tuple[str, ...]
    distinct_tasks: int
    """Tasks that differ in plugin, data set or target, and not merely in recipe, tuning or version."""
    friedman_p: float | None
    pairs: tuple[RankTest, ...]


def rank_across(tasks: Sequence[Findings]) -> Across | None:
    """The tasks share a metric. `None` unless two of them share two layers."""
    layers = _common_layers([frozenset(each.rows) for each in tasks])
    kept = [each for each in tasks if layers and each.rows.keys() >= set(layers)]
    if not kept:
        return None
    by_size = []
    for name, low, high in _SIZES:
        if sized := [e for e in kept if (size := e.task.example.data.mean_nodes) and low <= size < high]:
            by_size.append(_ranking(name, layers, _alike(sized, layers)))
    alike = _alike(kept, layers)
    blocks = np.array([np.mean(rows, axis=0) for rows in alike])
    friedman_p, pairs = rank_tests(layers, blocks) if len(blocks) >= FEWEST_TESTED_TASKS else (None, ())
    return Across(
        metric=kept[0].metric,
        tasks=tuple(kept),
        overall=_ranking("all", layers, alike),
        by_size=tuple(by_size),
        layers_left_out=tuple(sorted({name for each in kept for name in each.rows} - set(layers))),
        tasks_left_out=tuple(each.task.name for each in tasks if not each.rows.keys() >= set(layers)),
        distinct_tasks=len(blocks),
        friedman_p=friedman_p,
        pairs=pairs,
    )


def rank_tests(layers: Sequence[str], merits: np.ndarray) -> tuple[float | None, tuple[RankTest, ...]]:
    """Friedman's p value for a tasks-by-layers table and, if it is significant, every pair's Wilcoxon test.

    Two layers need no Friedman test.
    """
    from scipy import stats  # slow to import, and few reports have this many tasks

    friedman_p = None
    if len(layers) > 2:
        varied = np.ptp(merits, axis=1).any()
        friedman_p = float(stats.friedmanchisquare(*merits.T).pvalue) if varied else 1.0
        if friedman_p >= ALPHA:
            return friedman_p, ()
    found = []
    for first, second in itertools.combinations(range(len(layers)), 2):
        gaps = merits[:, first] - merits[:, second]
        gaps = gaps[gaps != 0]
        ahead = np.sign(gaps) @ stats.rankdata(np.abs(gaps)) >= 0
        p = float(stats.wilcoxon(gaps).pvalue) if len(gaps) > 1 else 1.0
        found.append((layers[first], layers[second], p) if ahead else (layers[second], layers[first], p))
    tests = [
        RankTest(*pair, adjusted, Verdict.BETTER if adjusted < ALPHA else Verdict.NOT_SEPARABLE)
        for pair, adjusted in zip(found, holm([p for *_, p in found]), strict=True)
    ]
    return friedman_p, tuple(sorted(tests, key=lambda test: test.p))


def _common_layers(sets: Sequence[frozenset[str]]) -> list[str]:
    """The layers of the largest complete tasks-by-layers table, as ranks need the same layers throughout."""
    counts = Counter(layers for layers in sets if len(layers) > 1)
    common = [layers for layers, _ in counts.most_common(_LAYER_SETS_TRIED)]
    candidates = {a & b for a, b in itertools.combinations_with_replacement(common, 2)}
    candidates |= set(itertools.accumulate(common, frozenset.intersection))
    tables = [
        (tasks * len(layers), tasks, sorted(layers))
        for layers in candidates
        if len(layers) > 1 and (tasks := sum(n for other, n in counts.items() if layers <= other)) > 1
    ]
    return max(tables)[2] if tables else []


def _merits(findings: Findings, layers: Sequence[str]) -> list[float]:
    """Each layer's score, higher being better. One that never scored is put below the worst."""
    means = [findings.rows[name].adjusted_mean for name in layers]
    known = [findings.metric.merit(mean) for mean in means if mean is not None] or [0.0]
    last = min(known) - (max(known) - min(known) or abs(min(known)) or 1.0)
    return [last if mean is None else findings.metric.merit(mean) for mean in means]


def _alike(tasks: Sequence[Findings], layers: Sequence[str]) -> list[list[list[float]]]:
    """The tasks' merits, in groups that count as one: those of a plugin, data set and target share luck."""
    groups: dict[tuple[str, ...], list[list[float]]] = defaultdict(list)
    for each in tasks:
        title = tuple(each.task.setting[key] for key in ("plugin", "dataset", "target"))
        groups[title].append(_merits(each, layers))
    return list(groups.values())


def _ranking(graphs: str, layers: Sequence[str], alike: Sequence[Sequence[Sequence[float]]]) -> Ranking:
    places = [[ranks(row) for row in group] for group in alike]

    def standing(index: int) -> Standing:
        mean_rank = fmean(fmean(row[index] for row in group) for group in places)
        wins = (fmean((row[index] == min(row)) / row.count(min(row)) for row in group) for group in places)
        return Standing(round(mean_rank, 12), math.fsum(wins))  # rounded, so that equal ranks stay equal

    standings = {name: standing(index) for index, name in enumerate(layers)}
    ordered = dict(sorted(standings.items(), key=lambda item: item[1].mean_rank))
    return Ranking(graphs, sum(map(len, alike)), len(alike), ordered)
