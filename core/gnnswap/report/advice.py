"""The recommendation, in sentences that claim only what a verdict has shown."""

from collections.abc import Iterator, Sequence

from gnnswap.analysis.across import FEWEST_TESTED_TASKS, Across
from gnnswap.analysis.findings import Findings
from gnnswap.analysis.protocol import shared_split
from gnnswap.analysis.scores import ScoreRow
from gnnswap.analysis.statistics import FEWEST_SEEDS, Estimate
from gnnswap.analysis.tasks import STAND_IN_LABELS
from gnnswap.analysis.verdicts import Comparison, Verdict
from gnnswap.layers.info import UPSTREAM
from gnnswap.report.numbers import figures, p_value, seed_count
from gnnswap.text import counted, listed

_GAINS_SPELT_OUT = 2
_MOST_LISTED = 6
_UNSETTLED = "The tests do not settle which side is ahead"


def advise(found: Findings) -> list[str]:
    if not any(row.score for row in found.rows.values()):
        return ["No run gave a score, so there is nothing to compare."]
    sentences = [*_lead(found), *_declared(found), *_against_baseline(found), *_context(found)]
    if unscored := [row.name for row in found.rows.values() if not row.score]:
        sentences.append(f"No seed of {listed(unscored)} gave a score.")
    return [*sentences, *_limits(found)]


def headline(found: Findings) -> str:
    """A task's answer in two or three sentences, for a report of several tasks."""
    if found.lead is None:
        return " ".join(advise(found))
    sentences = list(_lead(found))
    verdicts = [each.verdict for each in found.versus.values()]
    if found.baseline and (better := verdicts.count(Verdict.BETTER)) and len(verdicts) > 1:
        beat = f"beat{'s' if better == 1 else ''} {found.baseline.name}"
        sentences.append(f"{better} of the {len(verdicts)} other layers {beat}{_scope(found)}.")
    if found.contest and found.contest.verdict is Verdict.WORSE:
        sentences += _context(found)
    return " ".join([*sentences, *_limits(found)])


def _limits(found: Findings) -> Iterator[str]:
    if (labels := found.task.example.data.labels) in STAND_IN_LABELS:
        yield f"All this holds for {labels} labels, and may not for measured ones."
    if shared_split(found.task) is not None:
        yield "All this holds for models trained on one split, and may not for another."


def advise_across(across: Across) -> list[str]:
    standings = across.overall.standings
    top = min(standing.mean_rank for standing in standings.values())
    first = [name for name, standing in standings.items() if standing.mean_rank == top]
    sentences = [
        f"Over {across.overall.tasks} tasks, {listed(first)} {'has' if len(first) == 1 else 'share'} the "
        f"best mean rank by {across.metric.name}: {top:.2f} among {len(standings)} layers."
    ]
    beats = {
        name: [test.against for test in across.pairs if (test.layer, test.verdict) == (name, Verdict.BETTER)]
        for name in standings
    }
    if across.distinct_tasks < FEWEST_TESTED_TASKS:
        sentences.append(
            f"This ranking is descriptive. A significance test needs at least {FEWEST_TESTED_TASKS} "
            f"independent tasks, and this report has {across.distinct_tasks}."
        )
    elif not across.pairs:
        sentences.append(
            f"Friedman's test does not separate the layers (p {p_value(across.friedman_p)}), "
            "so the order may be chance."
        )
    elif not any(beats.values()):
        sentences.append("No two layers are separable by Wilcoxon's test with Holm's correction.")
    sentences += [f"Across tasks, {name} beats {listed(losers)}." for name, losers in beats.items() if losers]
    return sentences


def _declared(found: Findings) -> Iterator[str]:
    for each in found.declared:
        if each.verdict is Verdict.NONE:
            yield f"Declared beforehand: {each.layer} against {each.against} has no verdict."
        elif each.verdict is Verdict.NOT_SEPARABLE:
            needs = f"; that would take {_needs(each)}" if each.seeds_needed or each.needs_more_graphs else ""
            yield f"Declared beforehand: {each.layer} is not separable from {each.against}{needs}."
        else:
            yield f"Declared beforehand: {_gain(found, each)}"


def _against_baseline(found: Findings) -> Iterator[str]:
    if len(found.rows) == 1:
        yield "There is one layer, and so no comparison."
        return
    if found.baseline is None:
        yield f"The baseline is not among these runs: add {UPSTREAM}, or name another to `report --baseline`."
        return
    baseline = found.baseline.name
    if not found.baseline.score:
        return
    settled = {
        frozenset((each.layer, each.against))
        for each in found.declared
        if each.verdict in (Verdict.BETTER, Verdict.WORSE)
    }
    rest = [each for each in found.versus.values() if frozenset((each.layer, baseline)) not in settled]
    better, worse, unclear, untested = ([each for each in rest if each.verdict is kind] for kind in Verdict)
    others = [each.layer for each in better[_GAINS_SPELT_OUT:] if not _caveats(found, each.layer)]
    yield from (_gain(found, each) for each in better if each.layer not in others)
    if others:
        yield f"{listed(others)} also beat{'s' if len(others) == 1 else ''} {baseline}{_scope(found)}."
    if worse:
        yield f"{baseline} beats {listed(each.layer for each in worse)}{_scope(found)}."
    if unclear:
        other = "other " if better or worse or len(rest) < len(found.versus) else ""
        yield f"No {other}layer is separable from {baseline}, which does not show that they are equal."
        yield from _bound(found, baseline)
        hopeful = [c for c in unclear if c.difference and found.metric.merit(c.difference.mean) > 0]
        if hopeful and not better and (gap := hopeful[0].difference):
            yield (
                f"If the gap of {found.precision.plain(abs(gap.mean))} in favour of {hopeful[0].layer} is "
                f"real, showing it would take {_needs(hopeful[0])}."
            )
    untested = [each for each in untested if found.rows[each.layer].score]
    if few := [c.layer for c in untested if c.difference is None or c.difference.n < FEWEST_SEEDS]:
        whom = "" if len(few) == len(found.versus) else f" on {listed(few)}"
        yield f"There is no verdict{whom}: a test needs {FEWEST_SEEDS} seeds in common with {baseline}."
    noises = {
        each.layer: each.difference.noise for each in untested if each.difference and each.layer not in few
    }
    if narrow := [layer for layer, noise in noises.items() if noise and noise.units < FEWEST_SEEDS]:
        yield (
            f"There is no verdict on {listed(narrow)}: each run scores only a few groups or graphs, and a "
            f"test needs {FEWEST_SEEDS} test sets that do not overlap."
        )
    if fixed := [layer for layer in noises if layer not in narrow]:
        yield f"There is no verdict on {listed(fixed)}: the scores do not change with the seed."


def _bound(found: Findings, baseline: str) -> Iterator[str]:
    """How much a layer could gain, when none is shown to. It needs every interval, and so no correction."""
    tops = []
    for each in found.versus.values():
        gap = each.difference
        if each.verdict in (Verdict.BETTER, Verdict.NONE) or gap is None or gap.margin is None:
            return
        tops.append(found.metric.merit(gap.mean) + gap.margin)
    if max(tops) > 0:
        most = f"{found.precision.at_least(max(tops))} {found.metric.name}"
        yield f"By the 95% intervals, no layer is more than {most} better than {baseline}{_scope(found)}."


def _needs(comparison: Comparison) -> str:
    if comparison.needs_more_graphs:
        return "more graphs, as no number of seeds would do"
    return f"{seed_count(comparison.seeds_needed)} seeds"


def _scope(found: Findings) -> str:
    return " on this data set only" if found.this_data_only else ""


def _gain(found: Findings, comparison: Comparison) -> str:
    assert comparison.difference
    winner, loser = found.rows[comparison.layer], found.rows[comparison.against]
    if comparison.verdict is Verdict.WORSE:
        winner, loser = loser, winner
    ratios = [
        f"{figures(ours / theirs)}x the {name}"
        for name, ours, theirs in (
            ("latency", winner.costs.latency_ms_per_graph, loser.costs.latency_ms_per_graph),
            ("layer parameters", winner.costs.layer_parameters, loser.costs.layer_parameters),
        )
        if ours and theirs
    ]
    cost = f"{',' if found.this_data_only else ''} at {listed(ratios)}" if ratios else ""
    gap = _gap(found, comparison.difference)
    return f"{winner.name} beats {loser.name} by {gap}{_scope(found)}{cost}{_but(found, winner)}."


def _gap(found: Findings, difference: Estimate) -> str:
    size, plain = abs(difference.mean), found.precision.plain
    seeds = counted(difference.n, "seed")
    if difference.margin is None:
        return f"{plain(size)} {found.metric.name} (on each of {seeds})"
    low, high = plain(size - difference.margin), plain(size + difference.margin)
    return f"{plain(size)} {found.metric.name} (95% interval {low} to {high}, {seeds})"


def _caveats(found: Findings, layer: str) -> list[str]:
    return [caveat.clause for caveat in found.caveats if caveat.clause and layer in caveat.layers]


def _but(found: Findings, row: ScoreRow) -> str:
    return f", but {listed(caveats)}" if (caveats := _caveats(found, row.name)) else ""


def _lead(found: Findings) -> Iterator[str]:
    if (lead := found.lead) is None:
        return
    scope = _scope(found)
    if lead.best is not None:
        others = "every other" + ("" if all(row.score for row in found.rows.values()) else " with a score")
        yield f"The best layer here is {lead.best}, which beats {others}{scope}{_but(found, lead.leader)}."
    elif len(lead.tied) == 1:
        yield (
            f"{lead.leader.name} beats every other layer on the seeds that it finished{scope}, but it lost "
            f"{lead.leader.lost} of {lead.leader.tried}, so it is not named best."
        )
    else:
        yield f"No layer is shown to be the best: it could be {_candidates(found, lead.tied)}."


def _candidates(found: Findings, tied: Sequence[str]) -> str:
    scored = [name for name, row in found.rows.items() if row.score]
    out, which = (
        [name for name in scored if name not in tied],
        " with a score" * (len(scored) < len(found.rows)),
    )
    if not out and len(tied) > 2:
        return f"any of the {len(tied)} layers{which}"
    if len(tied) > max(_MOST_LISTED, len(out)):
        return f"any layer{which} except {listed(out)}"
    return f"{', '.join(tied[:-1])} or {tied[-1]}"


def _context(found: Findings) -> Iterator[str]:
    if (contest := found.contest) is None:
        return
    assert contest.layer.score and contest.model.score
    layer, model = contest.layer.name, contest.model.name
    ours, theirs = (found.precision.plain(score.mean) for score in (contest.layer.score, contest.model.score))
    if contest.verdict is Verdict.BETTER:
        models = listed(row.name for row in found.no_gnn if row.score)
        yield (
            f"{layer} beats {models} on simple graph features ({ours} against {theirs} for {model})"
            f"{_scope(found)}{_but(found, contest.layer)}."
        )
    elif contest.verdict is Verdict.WORSE:
        recipe = "this tuning" if found.task.tuning else "this recipe"
        yield (
            f"With {recipe} a GNN is not worth it: {model} on simple graph features beats every layer "
            f"({theirs} against {ours} for {layer}){_scope(found)}."
        )
    else:
        why = "These runs are too few to test that gap" if contest.verdict is Verdict.NONE else _UNSETTLED
        yield (
            f"A GNN is not yet shown to be worth it: {layer} scores {ours} and {model} on simple graph "
            f"features {theirs}. {why}."
        )
