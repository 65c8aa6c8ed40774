"""CSV files, as programs and spreadsheets save them."""

import csv
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from gnnswap.data.user.graph_columns import GraphColumn
from gnnswap.data.user.rows import FileRows
from gnnswap.data.user.tables import Header, Line, first_naming, note_title, table_rows
from gnnswap.data.user.text_files import Text, read_text
from gnnswap.errors import InputError

SEPARATORS = ",;\t"


def read_sheet(path: Path, column: GraphColumn) -> FileRows:
    if rows := delimited_rows(read_text(path), column, SEPARATORS):
        return rows
    raise InputError(f"{path} has no header row with {column.wanted}")


def delimited_rows(text: Text, column: GraphColumn, separators: str) -> FileRows | None:
    """`None` if the text has no header."""
    if not (found := _find_header(text, column, separators)):
        return None
    row, separator = found
    header = Header.of(row, place := f"{text.path}, line", column)
    if any(line.strip(f"{separators} \n") for line in islice(text.lines(), header.line - 1)):
        note_title(place, header)
    rows = islice(_records(text, separator, True, header.line - 1), 1, None)
    return FileRows(place, table_rows(rows, header, separator), separator)


def _find_header(text: Text, column: GraphColumn, separators: str) -> tuple[Line, str] | None:
    """The first row that names a graph column. It also shows which separator the file uses."""
    for names in column.choices:
        found = []
        for separator in separators:
            with suppress(_Unreadable):  # under the wrong separator, a quote can run on to the end
                if row := first_naming(_records(text, separator, False), names):
                    found.append((row, separator))
        if found:  # the earliest, then the one with most cells
            return min(found, key=lambda each: (each[0][0], -len(each[0][1])))
    return None


class _Unreadable(InputError):
    pass


def _records(text: Text, separator: str, strict: bool, skip: int = 0) -> Iterator[Line]:
    """The rows that hold anything, each with the line that it starts on."""
    lines = islice(text.lines(), skip, None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    start = skip + 1
    try:
        for cells in reader:
            if any(cells := [cell.strip() for cell in cells]):
                yield start, cells
            start = skip + reader.line_num + 1
    except csv.Error as error:
        why = f"it is not valid CSV ({error}). Check its quotes."
        raise _Unreadable(f"{text.path}, line {start}: {why}") from None
