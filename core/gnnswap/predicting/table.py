"""Predictions as rows, and their order from best to worst."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from heapq import nsmallest
from typing import NamedTuple

from gnnswap.data.user.faults import Fault


class Row(NamedTuple):
    names: tuple[str, ...]
    prediction: float | None
    """In label units."""
    sd: float | None
    low: float | None
    high: float | None
    trained_on: bool | None
    """Only for a named data set."""
    note: str
    """Why there is no prediction."""


@dataclass(frozen=True)
class Table:
    """Consecutive rows of the input, with their predictions."""

    columns: tuple[str, ...]
    """The headings of each row's `names`. All the tables of an input have the same."""
    rows: Sequence[Row]
    faults: Sequence[Fault]
    place: str


def ordered(
    rows: Iterable[Row], higher_is_better: bool, best_first: bool, top: int | None
) -> Iterator[tuple[int, Row]]:
    """Each row with its position in the input. Blank predictions sort last, and ties keep their order."""
    sign = -1 if higher_is_better else 1

    def badness(numbered: tuple[int, Row]) -> float:
        prediction = numbered[1].prediction
        return math.inf if prediction is None else sign * prediction

    if top is not None:
        return iter(nsmallest(top, enumerate(rows), badness))
    return iter(sorted(enumerate(rows), key=badness)) if best_first else enumerate(rows)
