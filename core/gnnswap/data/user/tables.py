"""What CSV files and workbooks share: a header under any title, then a graph a row."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from gnnswap.data.user.faults import Fault
from gnnswap.data.user.graph_columns import GraphColumn, spelt_row
from gnnswap.data.user.rows import GraphRow, at, column_names, folded, is_blank, shown
from gnnswap.text import terminal_text

HEADER_WITHIN = 100
Line = tuple[int, Sequence[object]]
"""A row that holds anything: its number and its cells."""


@dataclass(frozen=True)
class Header:
    line: int
    names: tuple[str, ...]
    graph_column: str

    @classmethod
    def of(cls, row: Line, place: str, column: GraphColumn) -> "Header":
        with at(place, row[0]):
            names = column_names(map(str, row[1]))
            return cls(row[0], tuple(names), column.among(names) or "")


def first_naming(rows: Iterable[Line], names: Sequence[str]) -> Line | None:
    """The first of the top rows that has one of `names` in a cell."""
    for line, cells in islice(rows, HEADER_WITHIN):
        if any(folded(" ".join(str(cell).split())) in names for cell in cells):
            return line, cells
    return None


def note_title(place: str, header: Header) -> None:
    note = f"{place} {header.line} is the header; the lines above it are not read."
    logging.getLogger(__name__).warning(terminal_text(note))


def table_rows(rows: Iterable[Line], header: Header, separator: str = "") -> Iterator[GraphRow | Fault]:
    for line, cells in rows:
        values = {name: cell for name, cell in zip(header.names, cells, strict=False) if name}
        why = _misfit(cells, header.names, separator)
        yield Fault(line, why, values) if why else spelt_row(line, values, header.graph_column)


def _misfit(cells: Sequence[object], names: Sequence[str], separator: str) -> str | None:
    if lacking := [name for name in names[len(cells) :] if name]:
        return (
            f"the row {shown(separator.join(map(str, cells)))} has {len(cells)} of the header's {len(names)} "
            f"cells, so {shown(lacking[0])} is missing. Complete the row, or remove it."
        )
    # A first column with no name is a data frame's index.
    for position, cell in enumerate(cells[1:], 1):
        if not is_blank(cell) and not (position < len(names) and names[position]):
            quoting = f", or put quotes around the value that holds a {separator!r}" if separator else ""
            return f"cell {position + 1}, {shown(cell)}, is under no column name. Name its column{quoting}."
    return None
