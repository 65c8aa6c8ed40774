"""What `select` tells the user: a few sentences, and the same as JSON."""

import shlex
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from gnnswap.analysis.findings import Findings
from gnnswap.analysis.verdicts import Comparison, Verdict, compare_family
from gnnswap.data.info import FileOptions
from gnnswap.layers.info import UPSTREAM
from gnnswap.plan.request import Request
from gnnswap.plan.tuning import shown
from gnnswap.results.record import Record, Scores
from gnnswap.search.budget import clock
from gnnswap.search.selection import CONTROL, Found
from gnnswap.text import counted, listed, terminal_text

_SHOWN_CAVEATS = ("failed", "undefined", "labels", "duplicates", "unseen", "symmetrised")


@dataclass(frozen=True)
class Selection:
    """The answer of `gnnswap.select`. Printing it gives the sentences."""

    layer: str
    recipe: Mapping[str, Any]
    metrics: Scores
    """The ensemble's, on the held-out graphs."""
    metric: str
    gain: Mapping[str, float | None]
    """`mean`, `low` and `high`: how much better than the tuned `upstream` a model is. Positive is better."""
    verdict: str
    """Against the tuned `upstream`: better, worse, not separable or no verdict."""
    cpu_seconds: float
    path: Path
    command: str
    """Trains the models of the ensemble again."""
    sentences: tuple[str, ...]

    def to_json(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)} | {"path": str(self.path)}

    def text(self, width: int = 100) -> str:
        paragraphs = [
            textwrap.fill(terminal_text(text), width, break_long_words=False, break_on_hyphens=False)
            for text in self.sentences
        ]
        predict = shlex.join(["gnnswap", "predict", str(self.path), "FILE"])
        commands = {"To score new graphs": predict, "To train these models again": self.command}
        return "\n\n".join(
            [*paragraphs, *(f"{why}:\n  {terminal_text(text)}" for why, text in commands.items())]
        )

    def __str__(self) -> str:
        return self.text()


def versus(findings: Findings, layer: str, other: str) -> Comparison:
    """It was fixed before the held-out graphs were seen, so it is corrected for no other comparison."""
    rows = {**{row.name: row for row in findings.no_gnn}, **findings.rows}
    if layer == other or not {layer, other} <= rows.keys():
        return Comparison(layer, other, None)
    return compare_family([(rows[layer], rows[other])], findings.metric)[0]


def gain_of(findings: Findings, comparison: Comparison) -> dict[str, float | None]:
    if comparison.layer == comparison.against:
        return dict.fromkeys(("mean", "low", "high"), 0.0)
    difference, merit = comparison.difference, findings.metric.merit
    ends = difference and comparison.verdict is not Verdict.NONE and difference.interval
    low, high = sorted(map(merit, ends)) if ends else (None, None)
    return {"mean": merit(difference.mean) if difference else None, "low": low, "high": high}


def sentences(
    found: Found, findings: Findings, members: Sequence[Record], scores: Scores, cuts: Sequence[str]
) -> Iterator[str]:
    layer, name, candidate = found.winner.spec.layer, findings.metric.name, found.winner.candidate
    own = found.arms[[arm.spec for arm in found.arms].index(found.winner.spec)].candidate.values
    changed = {key: value for key, value in candidate.values.items() if value != own[key]}
    score = "undefined" if (value := scores.get(name)) is None else f"{value:.3g}"
    yield (
        f"Use {layer} with {shown(changed) or 'the default recipe'}. It led "
        f"{counted(len(found.arms), 'candidate')} on validation graphs. An ensemble of "
        f"{counted(len(members), 'model')} has {name} {score} on {members[0].split.test:,} held-out graphs."
    )
    contest = versus(findings, (found.challenger or found.winner).spec.layer, UPSTREAM)
    yield " ".join([*_against_upstream(findings, contest, layer), *_against_baselines(findings, layer)])
    if contest.verdict is not Verdict.BETTER and (known := " ".join(_what_is_known(findings, layer))):
        yield known
    costs = findings.rows[layer].costs
    seconds, latency = costs.train_seconds or 0, costs.latency_ms_per_graph
    takes = f", and takes {latency:.2g} ms for a graph" if latency else ""
    yield f"One model trains in {clock(seconds)}{takes}."
    notes = [caveat for caveat in findings.caveats if caveat.kind in _SHOWN_CAVEATS]
    warnings = [caveat.text for caveat in notes if not caveat.layers or {layer, UPSTREAM} & {*caveat.layers}]
    if edges := [key for key in candidate.at_edge if key in changed]:
        warnings.append(
            f"The choice is at the edge of the range for {listed(edges)}. A wider --search may do better."
        )
    if cuts:
        warnings.append(
            f"To keep to the budget, {listed(dict.fromkeys(cuts))}. A larger --budget may do better."
        )
    if warnings:
        yield " ".join(warnings)


def _size(findings: Findings, comparison: Comparison) -> str:
    gain = gain_of(findings, comparison)
    interval = "" if gain["low"] is None else f" (95% interval {gain['low']:+.2g} to {gain['high']:+.2g})"
    return f"{gain['mean']:+.2g} in {findings.metric.name}{interval}"


def _against_upstream(findings: Findings, contest: Comparison, chosen: str) -> Iterator[str]:
    layer, tuned = contest.layer, f"{UPSTREAM}, tuned on the same candidates"
    if layer != chosen:
        yield f"The best other layer was {layer}."
    if contest.difference is None:
        yield (
            f"There is no comparison with {UPSTREAM}." if layer != UPSTREAM else "No other layer has a score."
        )
    elif contest.verdict is Verdict.BETTER:
        yield f"On the held-out graphs {layer} beats {tuned}: a model gains {_size(findings, contest)}."
        if layer != chosen:
            yield f"That overturns the search, so prefer {layer}: {_models(findings, layer)}."
    elif contest.verdict is Verdict.WORSE:
        yield f"On the held-out graphs {layer} is worse than {tuned}: its gain is {_size(findings, contest)}."
        if layer == chosen:
            yield f"That overturns the search, so prefer {UPSTREAM}: {_models(findings, UPSTREAM)}."
    elif contest.verdict is Verdict.NOT_SEPARABLE:
        yield f"As far as the held-out graphs can tell, {tuned}, is as good as {layer}."
        yield f"The gain of {layer} is {_size(findings, contest)}."
        yield f"So a gain of up to {gain_of(findings, contest)['high']:.2g} can still be hiding."
    else:
        yield f"The gain of {layer} over {tuned}, is {_size(findings, contest)}."
        yield "Too few seeds or test sets have a score to test that."


def _models(findings: Findings, layer: str) -> str:
    path = next(record.path for record in findings.task.layers[layer] if record.ok and record.path)
    return f"its models are in {path.parent}"


def _against_baselines(findings: Findings, layer: str) -> Iterator[str]:
    """To beat them it must beat each, which needs no correction."""
    contests = [versus(findings, layer, row.name) for row in findings.no_gnn if row.score]
    if not (contests := [each for each in contests if each.difference]):
        return
    hardest = next((each for each in contests if each.verdict is not Verdict.BETTER), contests[0])
    baseline, size = f"{hardest.against}, a baseline with no GNN", _size(findings, hardest)
    yield {
        Verdict.BETTER: f"{layer} beats the baselines with no GNN, and gains {size} on {hardest.against}.",
        Verdict.WORSE: f"{layer} is worse than {baseline}: its gain is {size}.",
        Verdict.NOT_SEPARABLE: f"{layer} cannot be told from {baseline}: its gain is {size}.",
        Verdict.NONE: f"Against {baseline}, the untested gain of {layer} is {size}.",
    }[hardest.verdict]


def _what_is_known(findings: Findings, layer: str) -> Iterator[str]:
    passing = UPSTREAM if layer == CONTROL else layer
    control = versus(findings, passing, CONTROL)
    if control.verdict is Verdict.NONE:
        yield f"Whether message passing matters was not tested, as {CONTROL} was not run at enough seeds."
    else:
        answer = "matters here" if control.verdict is Verdict.BETTER else "is not shown to matter here"
        yield f"Message passing {answer}. Against {CONTROL}, which ignores the edges,"
        yield f"the gain of {passing} is {_size(findings, control)}."
    equal = [
        name
        for name in findings.rows
        if name == layer or versus(findings, layer, name).verdict is Verdict.NOT_SEPARABLE
    ]
    latencies = {name: findings.rows[name].costs.latency_ms_per_graph or 0.0 for name in equal}
    if len(equal) > 1 and all(latencies.values()):
        cheapest = min(latencies, key=latencies.__getitem__)
        yield f"Of {listed(equal)}, which cannot be told apart, {cheapest} is the cheapest,"
        yield f"at {latencies[cheapest]:.2g} ms for a graph."


def repeating_command(request: Request, members: Sequence[Record]) -> str:
    spec = members[0].spec.as_trained()
    assert members[0].tuning
    keys = {*request.overrides, *(members[0].changed_from or ())}
    keys |= {key for key, value in spec.recipe.items() if value != members[0].recipe[key]}
    words = [
        *(word for plugin in request.plugins or [spec.plugin] for word in ("--plugin", plugin)),
        *("--dataset", (request.datasets or [spec.dataset])[0]),
        *(("--target", request.target) if request.target else ()),
        *(("--train-target", request.train_target) if request.train_target else ()),
        *_file_words(request.file_options),
        *("--layer", spec.layer),
        *(word for key in spec.recipe if key in keys for word in ("--set", f"{key}={spec.recipe[key]}")),
        *("--seeds", ",".join(str(member.seed) for member in members)),
    ]
    return shlex.join(["gnnswap", "run", *words])


def _file_words(options: FileOptions) -> Iterator[str]:
    for each in fields(options):
        value, flag = getattr(options, each.name), "--" + each.name.replace("_", "-")
        if isinstance(value, tuple):
            yield from (word for item in value for word in (flag.removesuffix("s"), item))
        elif value:
            yield from (flag,) if value is True else (flag, value)
