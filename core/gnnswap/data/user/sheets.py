"""CSV files, as programs and spreadsheets save them, with a graph in the `arch` or `smiles` column."""

import csv
import logging
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from gnnswap.data.user.cells import parse_arch
from gnnswap.data.user.limits import read_lines
from gnnswap.data.user.molecules import parse_smiles
from gnnswap.data.user.rows import BadRow, FileRows, GraphRow, at, column_names, folded, shown
from gnnswap.errors import InputError
from gnnswap.text import terminal_text

_SEPARATORS = ",;\t"
_HEADER_WITHIN = 100
_GRAPH_COLUMNS = ("arch", "smiles")


@dataclass(frozen=True)
class Header:
    line: int
    separator: str
    names: tuple[str, ...]
    graph_column: str


def read_sheet(path: Path) -> FileRows:
    header = _find_header(path, place := f"{path}, line")
    return FileRows(place, _rows(path, place, header), header.separator)


def _find_header(path: Path, place: str) -> Header:
    """The first row that names a graph column. It also shows which separator the file uses."""
    found: list[tuple[int, int, int, str, list[str]]] = []
    for separator in _SEPARATORS:
        try:
            for line, cells in islice(_records(path, place, separator, False), _HEADER_WITHIN):
                if any(folded(cell) in _GRAPH_COLUMNS for cell in cells):
                    found.append((line, -len(cells), len(found), separator, cells))
                    break
        except _Unreadable:  # under the wrong separator, a quote can run on to the end of the file
            continue
    if not found:
        raise InputError(f"{path} has no header row with a column named arch or smiles. Rename yours.")
    line, _, _, separator, cells = min(found)  # the earliest, then the one with most cells
    with at(place, line):
        names = column_names(cells)
        graph_column, *others = (name for name in names if name in _GRAPH_COLUMNS)
        if others:
            raise BadRow("it has both an arch and a smiles column. Rename the one that is not the graph.")
    return Header(line, separator, tuple(names), graph_column)


def _rows(path: Path, place: str, header: Header) -> Iterator[GraphRow]:
    parse = parse_arch if header.graph_column == "arch" else parse_smiles
    if any(line.strip(f"{_SEPARATORS} \n") for line in islice(read_lines(path), header.line - 1)):
        note = f"{place} {header.line} is the header; the lines above it are not read."
        logging.getLogger(__name__).warning(terminal_text(note))
    for line, cells in islice(_records(path, place, header.separator, True, header.line - 1), 1, None):
        with at(place, line):
            values = _by_column(cells, header)
            if not values[header.graph_column]:
                raise BadRow(f"it has no {header.graph_column}. Fill it in, or remove the row.")
            graph = parse(values[header.graph_column])
        yield GraphRow(line, graph, values)


class _Unreadable(InputError):
    pass


def _records(
    path: Path, place: str, separator: str, strict: bool, skip: int = 0
) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold anything, each with the line that it starts on."""
    lines = islice(read_lines(path), skip, None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    start = skip + 1
    try:
        for cells in reader:
            if any(cells := [cell.strip() for cell in cells]):
                yield start, cells
            start = skip + reader.line_num + 1
    except csv.Error as error:
        raise _Unreadable(f"{place} {start}: it is not valid CSV ({error}). Check its quotes.") from None


def _by_column(cells: list[str], header: Header) -> dict[str, str]:
    names = header.names
    if lacking := [name for name in names[len(cells) :] if name]:
        raise BadRow(
            f"the row {shown(header.separator.join(cells))} has {len(cells)} of the header's {len(names)} "
            f"cells, so {shown(lacking[0])} is missing. Complete the row, or remove it."
        )
    # A first column with no name is a data frame's index.
    for position, cell in enumerate(cells[1:], 1):
        if cell and not (position < len(names) and names[position]):
            raise BadRow(
                f"cell {position + 1}, {shown(cell)}, is under no column name. "
                f"Name its column, or put quotes around the value that holds a {header.separator!r}."
            )
    return {name: cell for name, cell in zip(names, cells, strict=False) if name}
