"""Labels as numbers, with any unit, and whichever decimal mark its author's spreadsheet uses."""

import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from gnnswap.data.user.faults import BadRow
from gnnswap.data.user.rows import is_blank, shown
from gnnswap.errors import InputError

_NO_VALUE = ("na", "n/a", "#n/a", "<na>", "nan", "null", "none")
_OTHER_MARK = {".": ",", ",": "."}
_GAPS = " \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}"
_SPELLINGS = {
    mark: re.compile(
        rf"[+-]?((\d+|[1-9]\d?\d?([{other}{_GAPS}]\d\d\d)+)([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d+)?"
    )
    for mark, other in _OTHER_MARK.items()
}
_WITH_UNIT = re.compile(r"([$€£]?)\s*([^$€£]*?\d[.,]?)\s*((?:[%‰°]|[^\W\d_])[^,;()]{0,15})?")
_LIKE_A_NUMBER = re.compile(
    r"[\s<>≤≥~≈=$€£(\[]*[-+\N{MINUS SIGN}]?[.,]?\d[\d.,]*(?:[^\W\d_]{0,8}$|[\s%°±)\]*]|[-/][\d.,]+$)"
)


@dataclass(frozen=True)
class NotALabel:
    """Stands in a label's place, where the file has something that can never be a graph's label."""

    why: str


def could_be_labels(cells: Sequence[object]) -> bool:
    """Whether a column has a number, or mostly values such as `12 ms`, `>5` or `3 ± 1`."""
    given = [cell for cell in cells if not is_blank(cell)]
    if any(map(is_number, given)):
        return True
    alike = sum(
        bool(_LIKE_A_NUMBER.match(str(cell))) or is_number(split_unit(cell)[0])
        for cell in given
        if isinstance(cell, str)
    )
    return 2 * alike >= len(given) > 0


def is_missing(cell: object) -> bool:
    """Blank, or one of the ways in which programs write that there is no value."""
    return is_blank(cell) or (isinstance(cell, str | float) and str(cell).strip().lower() in _NO_VALUE)


def is_finite(cell: object, largest: float = sys.float_info.max) -> bool:
    """Whether it is a number, with or without a unit, and no further from zero than `largest`."""
    readings = (_read(split_unit(cell)[0], mark) for mark in _SPELLINGS)
    return any(number is not None and abs(number) <= largest for number in readings)


def check_label(cell: object, name: str) -> None:
    if not is_finite(cell):
        raise BadRow(
            f"the label {name} is {shown(cell)}, not a finite number. Write it like -1234.5, or leave it out."
        )


def is_number(value: object) -> bool:
    return any(_read(value, mark) is not None for mark in _SPELLINGS)


def has_decimal_comma(value: object) -> bool:
    return _read(value, ".") is None and _read(value, ",") is not None


def read_numbers(
    cells: Sequence[object], what: str, where: Callable[[int], str], semicolons: bool, commas_seen: bool
) -> np.ndarray:
    """For cells that pass `is_finite`. `commas_seen` says that some column has decimal commas."""
    numbers = _without_unit(cells, what, where)
    point, comma = ([_read(cell, mark) for cell in numbers] for mark in ".,")
    if None in point and None in comma:
        first, second = sorted((point.index(None), comma.index(None)))
        raise InputError(
            f"{where(second)}: {what} is {shown(cells[second])}, but {where(first)} has "
            f"{shown(cells[first])}. Use one decimal mark throughout."
        )
    if None in comma or point == comma:
        return np.array(point, np.float64)
    if None in point:
        return np.array(comma, np.float64)

    # Each mark in the column stands before three digits, so it may as well separate thousands.
    index = next(index for index in range(len(cells)) if point[index] != comma[index])
    marks = {mark for cell in numbers for mark in _OTHER_MARK if mark in str(cell)}
    some_whole = any(first == second for first, second in zip(point, comma, strict=True))
    if marks == {"."} and not commas_seen and not (semicolons and some_whole):
        return np.array(point, np.float64)
    if marks == {","} and semicolons:  # spreadsheets turn to semicolons where the comma is the decimal mark
        return np.array(comma, np.float64)
    raise InputError(
        f"{where(index)}: {what} is {shown(cells[index])}, which could be {point[index]:g} or "
        f"{comma[index]:g}. Save the column with no thousands separator, or with a fourth decimal."
    )


def split_unit(cell: object) -> tuple[object, str]:
    """`12.5 ms` as `12.5` and `ms`. Anything else has no unit."""
    parts = (
        isinstance(cell, str)
        and len(cell) < 80
        and not is_number(cell)
        and _WITH_UNIT.fullmatch(cell.strip())
    )
    return (parts[2], parts[1] + (parts[3] or "")) if parts and is_number(parts[2]) else (cell, "")


def _without_unit(cells: Sequence[object], what: str, where: Callable[[int], str]) -> Sequence[object]:
    """A unit is dropped only if every number has it: 0.5 beside 50% could mean either."""
    numbers, units = zip(*map(split_unit, cells), strict=True)
    first_with = {unit: index for index, unit in reversed([*enumerate(units)]) if is_number(numbers[index])}
    if len(first_with) > 1:
        first, second = sorted(first_with.values())[:2]
        raise InputError(
            f"{where(second)}: {what} is {shown(cells[second])}, but {where(first)} has "
            f"{shown(cells[first])}. Convert the whole column to one unit."
        )
    return numbers


def _read(value: object, mark: str) -> float | None:
    if isinstance(value, float):
        return value
    if isinstance(value, bool) or not isinstance(value, str | int):
        return None
    text = str(value).strip().replace("\N{MINUS SIGN}", "-")
    if not _SPELLINGS[mark].fullmatch(text):
        return None
    return float(re.sub(f"[{_OTHER_MARK[mark]}{_GAPS}]", "", text).replace(mark, "."))
