"""Reading the labelled numbers in a text, a table or JSON."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from gnnswap.kinds.script.labels import split_of, words_of
from gnnswap.kinds.script.printed import NUMBER

VALUE = re.compile(rf"(?<![\w.@^]){NUMBER}(?![\w]|\.\d|[/:]\d+(?![\d.]))")
_WRAPPING = re.compile(
    r"\b(np\.float\d+|tensor|array)\(\[?|\(x?10\^[^)]*\)|\(%\)|(?<=[a-z]{3})-(?=\d+\.\d+,)"
)
LOG_PREFIX = re.compile(
    r"^.{0,80}\b(INFO|DEBUG|WARNING)\b( \(\S+\)|:[\w.]+:)?|\[[\d:]+<[^,]*,[^,\]]*|\b\d+:\d\d:\d\d [AP]M\b"
)
_OF_ONE_BATCH = re.compile(r"\[ *\d+/\d+\](?:[^()]*\d \( *[-\d.e+]+\)){2}")
"""As in `Test: [10/12] Loss 0.4 (0.5) MAE 0.3 (0.2)`: one batch's values, and the averages so far."""
_QUALIFIER = re.compile(
    r"\(\d+ ?%[^)]*\)|\b(on|over|at|after|across|from) ([a-z]+ )?\d+( [a-z]+){0,2}(?= ?[:=])", re.IGNORECASE
)
Reading = tuple[list[str], str]
"""A number's label, as words, and the number as it was written."""


def in_json(value: Any, words: list[str]) -> Iterator[Reading]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from in_json(item, [*words, *words_of(key)])
    elif isinstance(value, list):
        for item in value:
            yield from in_json(item, words) if isinstance(item, dict) else ()
    elif isinstance(value, int | float) and not isinstance(value, bool):
        yield words, str(value)


def in_text(line: str) -> Iterator[Reading]:
    """In `Test: MAE 0.3, RMSE 0.4` the split holds for both. In `val_loss=0.3, loss=0.2` it does not."""
    if _OF_ONE_BATCH.search(line):
        return
    line = _WRAPPING.sub(" ", LOG_PREFIX.sub("", line))
    line = _QUALIFIER.sub(lambda match: " ".join(filter(split_of, words_of(match[0]))), line)
    line = re.sub(r"(?i)(?<=top)[- ](?=\d+\b(?!\.))", "@", line)
    groups: list[tuple[str, list[str]]] = []
    end = 0
    for match in VALUE.finditer(line):
        gap, end = line[end : match.start()], match.end()
        if re.search("[A-Za-z]", gap):
            groups.append((gap, [match[0]]))
        elif groups and not re.search(r"±|\+/?-|[(\[]", gap):  # those would give its spread
            groups[-1][1].append(match[0])
    heading: list[str] = []
    for label, numbers in groups:
        if named := [
            word for word in re.findall(r"(?<![\w/])[A-Za-z]+(?![\w/])", label) if split_of(word.lower())
        ]:
            heading = [named[-1].lower()]
        parts = _parts(label, len(numbers))
        for part, number in zip(parts, numbers, strict=False):
            words = words_of(part)
            yield (words if any(map(split_of, words)) else [*heading, *words]), number


def _parts(label: str, count: int) -> Sequence[str]:
    """The label of each number, as in `mse,ci: 0.2 0.8`. There are none where that is unclear."""
    last = re.split(r"[;|]|[.,] ", label.strip(" ,;|│:=\t"))[-1]
    if count == 1:
        return [last]
    parts = re.split(r"[,/]", re.split(r"[;|]", label.strip(" ,;|:=\t"))[-1])
    return parts if len(parts) == count else []
