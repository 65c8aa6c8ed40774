"""Excel workbooks. Cells are read as they were last computed; no formula is evaluated."""

import warnings
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

import openpyxl

from gnnswap.data.user import limits
from gnnswap.data.user.graph_columns import GraphColumn
from gnnswap.data.user.rows import FileRows
from gnnswap.data.user.tables import HEADER_WITHIN, Header, Line, first_naming, note_title, table_rows
from gnnswap.errors import InputError
from gnnswap.text import listed


def read_workbook(path: Path, column: GraphColumn) -> FileRows:
    limits.check_archive(path)
    try:
        # The warnings are about styles and other parts that hold no data.
        with (
            warnings.catch_warnings(action="ignore"),
            closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book,
        ):
            sheet, row = _sheet_with_header(book, path, column)
            rows = list(_rows(sheet, path, len(row[1])))
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on the errors of its zip and XML readers
        raise InputError(f"Cannot read {path}: it is damaged, locked or not a workbook.") from error
    header = Header.of(row, place := f"{path}, row", column)
    if rows[0][0] < header.line:
        note_title(place, header)
    return FileRows(place, table_rows((row for row in rows if row[0] > header.line), header))


def _sheet_with_header(book: Any, path: Path, column: GraphColumn) -> tuple[Any, Line]:
    visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    tops = [(sheet, list(islice(_rows(sheet, path), HEADER_WITHIN))) for sheet in visible]
    for names in column.choices:
        found = [(sheet, row) for sheet, top in tops if (row := first_naming(top, names))]
        if len(found) > 1:
            titles = listed(repr(sheet.title) for sheet, _ in found)
            raise InputError(f"{path} has graphs in the sheets {titles}. Hide all but the one to read.")
        if found:
            return found[0]
    raise InputError(f"{path} has no header row with {column.wanted}")


def _rows(sheet: Any, path: Path, width: int = 0) -> Iterator[Line]:
    """The rows that hold anything. Empty cells at a row's end are not stored, so `width` restores them."""
    sheet.reset_dimensions()  # some programs declare too few rows
    size = 0
    for number, stored in enumerate(sheet.iter_rows(values_only=True), 1):
        limits.check_lines(path, number)
        limits.check_unpacked(path, size := size + 8 * max(len(stored), width))
        cells = [_plain(cell) for cell in stored]
        if any(cell != "" for cell in cells):
            yield number, cells + [""] * (width - len(cells))


def _plain(cell: object) -> object:
    if cell is None:
        return ""
    return cell if type(cell) in (int, float) else str(cell).strip()
