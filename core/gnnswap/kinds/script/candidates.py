"""What `exec --search` asks for: the candidates, and the command that each one runs."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from gnnswap.errors import InputError, unknown
from gnnswap.kinds.script.command import ScriptCommand
from gnnswap.kinds.script.labels import split_of, words_of
from gnnswap.kinds.script.printed import PrintedMetric, parse_metrics
from gnnswap.options import Value
from gnnswap.plan.request import Search
from gnnswap.plan.spec import RunSpec
from gnnswap.plan.tuning import Tuning, Values, shown

_NAME = r"[A-Za-z_][\w.-]*"
_PLACE = re.compile(rf"\{{(\{{{_NAME}\}})\}}|(?<!\$)\{{({_NAME})\}}")
"""`{{name}}` stands for the text `{name}`. `${name}` is the script's own, as in Hydra."""
_EXAMPLE = "--metric test_mae --metric val_mae --tune-on val_mae"


@dataclass(frozen=True, kw_only=True)
class CandidateSpec(RunSpec):
    """An untuned run of the script with one candidate's values in its arguments."""

    values: Values = field(default_factory=dict)

    def __str__(self) -> str:
        return f"{super().__str__()}, candidate {shown(self.values)}"


def plan_search(
    command: ScriptCommand,
    count: int | None,
    pairs: Sequence[str],
    tune_on: str | None,
    metrics: Sequence[str],
) -> Tuning | None:
    """From `--tune`, `--search`, `--tune-on` and `--metric`. None for a command that does not tune."""
    if not pairs:
        if count is not None or tune_on is not None:
            raise InputError(
                "To tune a script, say what to try, as in --search lr=0.001,0.01, "
                "and write {lr} where the value goes in its arguments."
            )
        return None
    from gnnswap.plan.space import undeclared_candidates  # imported late, as it needs numpy

    if count is not None:
        Search(count)  # checks the number
    ranges = _ranges(pairs)
    _check_places(command, ranges)
    candidates = undeclared_candidates(ranges, count)
    metric = _validation_metric(tune_on, parse_metrics(metrics))
    reading = ("max" if metric.higher_is_better else "min") + (f"={metric.pattern}" if metric.pattern else "")
    return Tuning(
        count=len(candidates),
        metric=metric.name,
        reading=reading,
        ranges=ranges,
        given=ranges,
        candidates=candidates,
    )


def filled(command: ScriptCommand, tuning: Tuning, values: Mapping[str, Value]) -> ScriptCommand:
    """A value stays inside its argument, whatever it holds."""
    from gnnswap.plan.space import spelling

    def fill(place: re.Match[str]) -> str:
        return place[1] or spelling(values[place[2]], tuning.ranges[place[2]])

    return replace(command, arguments=tuple(_PLACE.sub(fill, argument) for argument in command.arguments))


def _ranges(pairs: Sequence[str]) -> dict[str, str]:
    """The names are the user's own, so unlike a recipe's they keep their case and their hyphens."""
    ranges: dict[str, str] = {}
    for pair in pairs:
        name, equals, text = (part.strip() for part in pair.partition("="))
        if not (equals and re.fullmatch(_NAME, name)):
            raise InputError(f"Write --search like lr=0.001,0.01 or lr=1e-4..1e-2, not {pair!r}.")
        if ranges.setdefault(name, text) != text:
            raise InputError(f"{name} is searched twice, over {ranges[name]} and over {text}.")
    return dict(sorted(ranges.items()))


def _check_places(command: ScriptCommand, ranges: Mapping[str, str]) -> None:
    places = {place[2] for argument in command.arguments for place in _PLACE.finditer(argument) if place[2]}
    if unfilled := min(places - ranges.keys(), default=None):
        raise InputError(
            f"The script's arguments have {{{unfilled}}}, but there is no --search {unfilled}=... "
            f"Add one, or write {{{{{unfilled}}}}} to pass the braces on."
        )
    if unused := min(ranges.keys() - places, default=None):
        raise InputError(
            f"{unused} is searched, but the script's arguments have no {{{unused}}}. "
            f"Write it where the value goes, as in: --{unused} {{{unused}}}"
        )


def _validation_metric(name: str | None, metrics: Sequence[PrintedMetric]) -> PrintedMetric:
    if name is None or not metrics:
        raise InputError(
            "Tuning needs the score to report and a validation score to choose by. "
            f"Give each as a --metric, and name the second with --tune-on:\n  {_EXAMPLE}"
        )
    by_name = {metric.name: metric for metric in metrics}
    if name not in by_name:
        raise InputError(f"--tune-on takes the name of a --metric. {unknown('metric', name, by_name)}")
    metric, score = by_name[name], metrics[0]
    if metric is score or (metric.pattern and metric.pattern == score.pattern):
        raise InputError(
            f"The first --metric, {score.name}, is the score that is reported, and choosing by it would "
            f"flatter it. Choose by a validation score, and give that one second:\n  {_EXAMPLE}"
        )
    if "test" in map(split_of, words_of(name)):
        raise InputError(
            f"{name} is a test score by its name, and tuning must not see those. If it is of validation "
            "graphs, read it under another name, as in --metric 'val_mae=REGEX'."
        )
    return metric
