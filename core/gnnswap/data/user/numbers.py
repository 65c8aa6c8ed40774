"""A column of labels as numbers, whichever decimal mark its author's spreadsheet uses."""

import math
import re
from collections.abc import Callable, Sequence

import numpy as np

from gnnswap.data.user.rows import is_blank, shown
from gnnswap.errors import InputError

_OTHER_MARK = {".": ",", ",": "."}
_GAPS = " \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}"
_SPELLINGS = {
    mark: re.compile(
        rf"[+-]?((\d+|[1-9]\d?\d?([{other}{_GAPS}]\d\d\d)+)([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d+)?"
    )
    for mark, other in _OTHER_MARK.items()
}


def is_number(value: object) -> bool:
    return any(_read(value, mark) is not None for mark in _SPELLINGS)


def has_decimal_comma(value: object) -> bool:
    return _read(value, ".") is None and _read(value, ",") is not None


def read_labels(
    cells: Sequence[object], name: str, where: Callable[[int], str], semicolons: bool, commas_seen: bool
) -> np.ndarray:
    """One finite number a cell. `commas_seen` says that some column of the file has decimal commas."""
    point, comma = ([_read(cell, mark) for cell in cells] for mark in ".,")
    for index, (cell, *readings) in enumerate(zip(cells, point, comma, strict=True)):
        if is_blank(cell):
            raise InputError(f"{where(index)}: the label {name} is missing. Fill it in, or remove the graph.")
        if not any(number is not None and math.isfinite(number) for number in readings):
            raise InputError(
                f"{where(index)}: the label {name} is {shown(cell)}, not a finite number. "
                "Write it like -1234.5, or remove the graph."
            )
    if None in point and None in comma:
        first, second = sorted((point.index(None), comma.index(None)))
        raise InputError(
            f"{where(second)}: the label {name} is {shown(cells[second])}, but {where(first)} has "
            f"{shown(cells[first])}. Use one decimal mark throughout."
        )
    if None in comma or point == comma:
        return np.array(point, np.float64)
    if None in point:
        return np.array(comma, np.float64)

    # Each mark in the column stands before three digits, so it may as well separate thousands.
    index = next(index for index in range(len(cells)) if point[index] != comma[index])
    marks = {mark for cell in cells for mark in _OTHER_MARK if mark in str(cell)}
    some_whole = any(first == second for first, second in zip(point, comma, strict=True))
    if marks == {"."} and not commas_seen and not (semicolons and some_whole):
        return np.array(point, np.float64)
    if marks == {","} and semicolons:  # spreadsheets turn to semicolons where the comma is the decimal mark
        return np.array(comma, np.float64)
    raise InputError(
        f"{where(index)}: the label {name} is {shown(cells[index])}, which could be {point[index]:g} or "
        f"{comma[index]:g}. Save the column with no thousands separator, or with a fourth decimal."
    )


def _read(value: object, mark: str) -> float | None:
    if isinstance(value, float):
        return value
    if isinstance(value, bool) or not isinstance(value, str | int):
        return None
    text = str(value).strip().replace("\N{MINUS SIGN}", "-")
    if not _SPELLINGS[mark].fullmatch(text):
        return None
    return float(re.sub(f"[{_OTHER_MARK[mark]}{_GAPS}]", "", text).replace(mark, "."))
