"""What one task's seeds show: differences, the best layer or the tied group, and whether a GNN pays."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from gnnswap.analysis.scores import Metric, ScoreRow
from gnnswap.analysis.statistics import ALPHA, FEWEST_SEEDS, Estimate, holm, seeds_needed


class Verdict(StrEnum):
    BETTER = "better"
    WORSE = "worse"
    NOT_SEPARABLE = "not separable"
    NONE = "no verdict"


@dataclass(frozen=True)
class Comparison:
    layer: str
    against: str
    difference: Estimate | None
    """`layer` minus `against` in the metric's units, over the seeds that both have."""
    p: float | None = None
    p_holm: float | None = None
    verdict: Verdict = Verdict.NONE
    seeds_needed: int | None = None
    needs_more_graphs: bool = False
    """No number of seeds would settle it on these graphs."""


@dataclass(frozen=True)
class Lead:
    leader: ScoreRow
    """Has the best mean among the layers with enough seeds to be tested."""
    tied: tuple[str, ...]
    """The leader, and the layers that are not shown to be beaten."""
    best: str | None


@dataclass(frozen=True)
class NoGnnContest:
    """The layers against the baselines with no GNN."""

    verdict: Verdict
    """Better: `layer` beats every such model. Worse: `model` beats every layer."""
    layer: ScoreRow
    model: ScoreRow


def compare_family(pairs: Sequence[tuple[ScoreRow, ScoreRow]], metric: Metric) -> list[Comparison]:
    """Paired tests, with Holm's correction over those that can be made."""
    tests = [row.against(other) for row, other in pairs]
    p_values = {index: test.p for index, test in enumerate(tests) if test and test.p is not None}
    adjusted = dict(zip(p_values, holm(list(p_values.values())), strict=True))
    comparisons = []
    for index, ((row, other), test) in enumerate(zip(pairs, tests, strict=True)):
        if test is None or index not in adjusted:
            comparisons.append(Comparison(row.name, other.name, test.difference if test else None))
            continue
        if adjusted[index] < ALPHA:
            verdict = Verdict.BETTER if metric.merit(test.difference.mean) > 0 else Verdict.WORSE
            needed = None
        else:
            verdict, needed = Verdict.NOT_SEPARABLE, seeds_needed(test.difference, len(adjusted))
        seeds = None if needed in (None, math.inf) else int(needed or 0)
        figures = (test.difference, test.p, adjusted[index])
        comparisons.append(Comparison(row.name, other.name, *figures, verdict, seeds, needed == math.inf))
    return comparisons


def find_lead(rows: Sequence[ScoreRow], comparisons: Sequence[Comparison], metric: Metric) -> Lead | None:
    """`rows` are in order of merit. `None` if there is no contest, or no layer has enough seeds.

    Naming a best layer, or dropping one from the tied group, is a statistical claim too. Neither may
    contradict a verdict, and neither is made unless some verdict found a difference. That keeps the
    false claims about identical layers within the 5% that Holm's correction allows.
    """
    scored = [row for row in rows if row.score]
    leader = next((row for row in scored if len(row.scores) >= FEWEST_SEEDS), None)
    if leader is None or len(scored) < 2:
        return None
    tested = {frozenset((c.layer, c.against)) for c in comparisons if c.verdict is not Verdict.NONE}
    shown = {(c.layer, c.against) for c in comparisons if c.verdict is Verdict.BETTER}
    shown |= {(c.against, c.layer) for c in comparisons if c.verdict is Verdict.WORSE}
    if tested and not shown:
        return Lead(leader, tuple(row.name for row in scored), None)

    def p_behind(row: ScoreRow) -> float:
        if frozenset((leader.name, row.name)) in tested:
            return 0.0 if (leader.name, row.name) in shown else 1.0
        return _ahead(leader, row, metric)

    p_values = {row.name: p_behind(row) for row in scored if row is not leader}
    # To be best it must pass every one of these tests, which is why they need no correction.
    close = {name for name, p in p_values.items() if p >= ALPHA}
    if not close:
        flattered = leader.lost > min(row.lost for row in scored)
        return Lead(leader, (leader.name,), None if flattered else leader.name)
    # The leader was chosen by these same scores, so correct for all pairs of layers, not only its own.
    pairs = max(1, math.comb(sum(len(row.scores) >= FEWEST_SEEDS for row in scored), 2))
    behind = {name for name, p in p_values.items() if p * pairs < ALPHA}
    rivals = p_values.keys() - behind - {loser for _, loser in shown} or close
    return Lead(leader, tuple(row.name for row in scored if row is leader or row.name in rivals), None)


def compare_with_no_gnn(
    rows: Sequence[ScoreRow], no_gnn: Sequence[ScoreRow], metric: Metric
) -> NoGnnContest | None:
    """Both are in order of merit. `None` if either has no score."""
    layers, models = [row for row in rows if row.score], [row for row in no_gnn if row.score]
    if not layers or not models:
        return None
    layer, model = next((row for row in layers if len(row.scores) >= FEWEST_SEEDS), layers[0]), models[0]
    if winner := _beating_all(layers, models, metric):
        return NoGnnContest(Verdict.BETTER, winner, model)
    if winner := _beating_all(models, layers, metric):
        return NoGnnContest(Verdict.WORSE, layer, winner)
    test = layer.against(model)
    return NoGnnContest(Verdict.NOT_SEPARABLE if test and test.p is not None else Verdict.NONE, layer, model)


def _beating_all(side: Sequence[ScoreRow], others: Sequence[ScoreRow], metric: Metric) -> ScoreRow | None:
    """The first of `side` that beats all the `others`, with Bonferroni's correction for `len(side)`."""
    for row in side:
        if all(_ahead(row, other, metric) * len(side) < ALPHA for other in others):
            return row
    return None


def _ahead(row: ScoreRow, other: ScoreRow, metric: Metric) -> float:
    """The two-sided p value if `row` is ahead on the shared seeds, else 1."""
    test = row.against(other)
    return test.p if test and test.p is not None and metric.merit(test.difference.mean) > 0 else 1.0
