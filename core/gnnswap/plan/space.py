"""Search ranges, and the candidates that are drawn from them."""

import itertools
import math
import re
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gnnswap.errors import InputError, unknown
from gnnswap.layers.info import LayerChoice
from gnnswap.options import Option, Value
from gnnswap.plan.request import MOST_CANDIDATES, Search
from gnnswap.plan.tuning import LAYER, Candidate, Tuning

_NOT_SEARCHED = (
    *("train_size", "split_seed", "fold", "pool", "split"),
    *("threads", "speed_off", "fast", "as_published", "match_params"),
)
"""These decide which graphs are seen or how a run is made, so all the candidates must share them."""
_LOG_RATIO = 3
"""A range whose ends differ by this factor or more is spread evenly over its logarithm."""


@dataclass(frozen=True)
class _Range:
    option: Option
    values: tuple[Value, ...]
    """The list, or the two ends."""
    continuous: bool

    @classmethod
    def parse(cls, option: Option, text: str) -> "_Range":
        low, dots, high = text.partition("..")
        if not dots:
            return cls(option, tuple(dict.fromkeys(map(option.parse, text.split(",")))), False)
        if option.choices or type(option.default) not in (int, float):
            raise InputError(f"Option {option.name} has no range. List its values, as in {option.name}=A,B.")
        ends = option.parse(low), option.parse(high)
        if not float(ends[0]) < float(ends[1]):
            raise InputError(f"The range of {option.name} must run from low to high, not {text!r}.")
        return cls(option, ends, True)

    def spread(self, count: int) -> list[Value]:
        """`count` values that cover the range evenly."""
        if not self.continuous:
            return list(itertools.islice(itertools.cycle(self.values), count))
        low, high = map(float, self.values)
        places = np.linspace(0, 1, count) if count > 1 else np.array([0.5])
        logs = 0 < _LOG_RATIO * low <= high
        points = low * (high / low) ** places if logs else low + (high - low) * places
        if isinstance(self.option.default, int):
            return [round(point) for point in points.tolist()]
        digits = 2 + max(0, math.floor(math.log10(max(abs(low), abs(high)) / (high - low))))
        return [min(max(float(f"{point:.{digits}g}"), low), high) for point in points]

    def at_edge(self, value: Value) -> bool:
        numbers = [each for each in self.values if type(each) in (int, float)]
        if self.option.choices or len(numbers) < 2 or isinstance(value, str):
            return False
        if value in (self.option.minimum, self.option.maximum):
            return False
        return not min(map(float, numbers)) < float(value) < max(map(float, numbers))


def check_names(search: Search, options: Iterable[Option], layers: Sequence[LayerChoice]) -> None:
    """Refuse a `--search` that no plugin or layer of the request could use."""
    known = {option.name: None for option in options}
    known |= {LAYER + option.name: None for layer in layers for option in layer.info.options}
    for name in search.ranges:
        if name in _NOT_SEARCHED:
            raise InputError(f"{name} cannot be searched: all candidates must share it. Set it with --set.")
        if name not in known:
            raise unknown("option to search", LAYER + name if LAYER + name in known else name, known)


def plan_tuning(
    search: Search,
    options: Sequence[Option],
    recipe: Mapping[str, Value],
    fixed: Iterable[str],
    layer: LayerChoice,
) -> Tuning:
    """The candidates for one layer. Declared ranges are left out for the `fixed` options."""
    own = [replace(option, name=LAYER + option.name) for option in layer.info.options]
    current = {**recipe, **{LAYER + name: value for name, value in layer.options.items()}}
    named = {option.name for option in own if current[option.name] != option.default}
    named |= {LAYER + name for name in layer.info.required}
    if clash := sorted(named & search.ranges.keys()):
        raise InputError(f"{clash[0]} is both searched and set in {layer}. Leave out one of the two.")
    by_name = {option.name: option for option in (*options, *own)}
    declared = {name: text for name, option in by_name.items() if (text := _declared(option, current))}
    texts = {name: text for name, text in declared.items() if name not in {*fixed, *named}}
    texts |= {name: text for name, text in search.ranges.items() if name in by_name}
    ranges = {name: _Range.parse(by_name[name], text) for name, text in texts.items()}
    start = {name: current[name] for name in ranges}
    always = {"lr", *search.ranges} & ranges.keys() or set(ranges)
    drawn = _draw(ranges, start, always, search.count - 1)
    # A declared list is a choice among kinds, such as one head or several, and so has no edge.
    widenable = {name for name, span in ranges.items() if span.continuous or name in search.ranges}
    return Tuning(
        count=search.count,
        metric=search.metric,
        ranges=texts,
        given=dict(search.ranges),
        candidates=tuple(
            replace(each, at_edge=tuple(name for name in each.at_edge if name in widenable))
            for each in _candidates(ranges, [start, *drawn])
        ),
    )


def undeclared_candidates(texts: Mapping[str, str], count: int | None) -> tuple[Candidate, ...]:
    """For options that nothing declares, and that so have no value of their own to start from.

    They are every combination of the lists, if `count` allows that or is None.
    """
    ranges = {name: _undeclared(name, texts[name]) for name in sorted(texts)}
    spans = [name for name, span in ranges.items() if span.continuous]
    combinations = math.inf if spans else math.prod(len(span.values) for span in ranges.values())
    if count is None and spans:
        raise InputError(f"{spans[0]}={texts[spans[0]]} is a range, so add --tune N, such as --tune 8.")
    if count is None and combinations > MOST_CANDIDATES:
        raise InputError(f"These lists have {combinations:,} combinations. Add --tune N to try N of them.")
    grid = itertools.product(*(span.values for span in ranges.values()))
    if count is None or combinations <= count:
        return _candidates(ranges, (dict(zip(ranges, row, strict=True)) for row in grid))
    columns = [_shuffled(name, span.spread(count)) for name, span in ranges.items()]
    # Short lists can give the same row twice. Other combinations then make up the number.
    rows = dict.fromkeys(zip(*columns, strict=True))
    rows |= dict.fromkeys(
        itertools.islice((row for row in grid if row not in rows), 0 if spans else count - len(rows))
    )
    return _candidates(ranges, (dict(zip(ranges, row, strict=True)) for row in rows))


def spelling(value: Value, text: str) -> str:
    """A value of the undeclared range `text`, as it was typed there if it was."""
    return next((typed for typed, each in _listed(text).items() if each == value), str(value))


def _undeclared(name: str, text: str) -> _Range:
    """Whole ends give only whole numbers. 0 is no edge, unless there are negative values."""
    low, dots, high = text.partition("..")
    if dots and None not in (ends := (_number(low), _number(high))) and "..." not in text:
        whole = all(isinstance(end, int) for end in ends)
        span = _Range.parse(Option(name, 0 if whole else 0.0), text)
    elif (dots and "," not in text) or "" in _listed(text):
        raise InputError(
            f"Write the values of {name} as A,B,C, or as LOW..HIGH with two numbers, not {text!r}."
        )
    else:
        span = _Range(Option(name, ""), tuple(_listed(text).values()), False)
    signed = any(not isinstance(value, str) and value < 0 for value in span.values)
    return span if signed else replace(span, option=replace(span.option, minimum=0))


def _listed(text: str) -> dict[str, Value]:
    """By their spelling. Numbers stay text if two would be equal, as the releases 1.1 and 1.10 would."""
    words = dict.fromkeys(word.strip() for word in text.split(","))
    values = {word: word if (number := _number(word)) is None else number for word in words}
    return values if len(set(values.values())) == len(words) else {word: word for word in words}


def _number(text: str) -> int | float | None:
    if re.fullmatch(r"[-+]?[0-9]{1,18}", text := text.strip()):
        return int(text)
    is_real = re.fullmatch(r"[-+]?([0-9]+\.[0-9]*|\.[0-9]+|[0-9]+(?=[eE]))([eE][-+]?[0-9]+)?", text)
    return float(text) if is_real and math.isfinite(float(text)) else None


def _candidates(ranges: Mapping[str, _Range], drawn: Iterable[dict[str, Value]]) -> tuple[Candidate, ...]:
    return tuple(
        Candidate(values=values, at_edge=tuple(name for name in values if ranges[name].at_edge(values[name])))
        for values in {tuple(values.items()): values for values in drawn}.values()
    )


def _shuffled(name: str, values: Sequence[Value]) -> list[Value]:
    return [values[at] for at in np.random.default_rng(zlib.crc32(name.encode())).permutation(len(values))]


def _declared(option: Option, recipe: Mapping[str, Value]) -> str:
    if option.name == "lr" and not option.search and isinstance(lr := recipe.get("lr"), float) and lr > 0:
        return f"{max(lr / 10, option.minimum or 0):g}..{min(lr * 10, option.maximum or math.inf):g}"
    return option.search


def _draw(
    ranges: Mapping[str, _Range], start: Mapping[str, Value], always: set[str], count: int
) -> list[dict[str, Value]]:
    """A Latin hypercube, or every combination of the `always` options if their lists are short enough.

    The other options keep the host's value in half of the candidates, as a recipe that differs in
    everything is rarely good. Each option's shuffle depends only on its name, so all layers get the same.
    """
    columns: dict[str, list[Value]] = {}
    lists = {name: ranges[name].values for name in sorted(always) if not name.startswith(LAYER)}
    if (
        not any(ranges[name].continuous for name in lists)
        and math.prod(map(len, lists.values())) <= count + 1
    ):
        own = tuple(start[name] for name in lists)
        grid = [values for values in itertools.product(*lists.values()) if values != own]
        # Each combination is tried once on its own, before any is repeated with other changes.
        rows = [*grid, *itertools.islice(itertools.cycle([own, *grid]), count)][:count]
        columns, plain = {name: [row[at] for row in rows] for at, name in enumerate(lists)}, len(grid)
    else:
        plain = 0
    for name, span in ranges.items():
        if name in columns:
            continue
        if name in always:
            values, kept = span.spread(count), 0
        else:
            kept = min(plain, count)
            others = [value for value in span.values if span.continuous or value != start[name]]
            changed = replace(span, values=tuple(others)).spread((count - kept + 1) // 2) if others else []
            values = [*changed, *[start[name]] * (count - kept - len(changed))]
        columns[name] = [start[name]] * kept + _shuffled(name, values)
    return [{name: columns[name][at] for name in ranges} for at in range(count)]
