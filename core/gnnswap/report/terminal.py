"""A report for a terminal of a given width.

Tables are laid out here because rich squeezes columns that do not fit, where these move to a second table,
and because it takes seconds over the thousands of rows of a large report.
"""

import itertools
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import replace

import click
from rich.cells import cell_len, chop_cells

from gnnswap.analysis.summary import Analysis
from gnnswap.report.document import legend, sections
from gnnswap.report.layout import Column, Section, Table
from gnnswap.text import listed, one_line

_GAP = "  "
_WIDEST_PROSE = 100
_NARROWEST_WRAPPED = 24
_MORE = "For single seeds, p values and the other tables, use `gnnswap report --details`."


def to_terminal(report: Analysis, width: int, details: bool = False) -> str:
    """Titles are bold. `click.echo` drops that where the output is no terminal."""
    blocks = [block for section in sections(report, details) for block in _blocks(section, width)]
    closing = [legend(report.tasks, details), *([] if details else [_MORE])]
    return "\n\n".join([*blocks, "\n".join(paragraph(text, width) for text in closing)]) + "\n"


def paragraph(text: str, width: int, indent: str = "") -> str:
    width = min(width, _WIDEST_PROSE)
    return textwrap.fill(one_line(text), width, subsequent_indent=indent, break_on_hyphens=False)


def _blocks(section: Section, width: int) -> Iterator[str]:
    answer = (paragraph(f"- {sentence}", width, "  ") for sentence in section.advice)
    yield "\n".join([click.style(paragraph(section.title, width), bold=True), *answer])
    notes = list(section.notes)
    for index, whole in enumerate(section.tables):
        table, left_out = _narrowed(whole, width)
        notes += [f"The terminal is too narrow for {listed(left_out)}."] if left_out else []
        captions = filter(None, ["" if index else section.subtitle, table.caption])
        yield "\n".join([*(paragraph(text, width) for text in captions), "\n\n".join(_fitted(table, width))])
    if notes:
        yield "\n".join(paragraph(note, width, "    ") for note in notes)


def _narrowed(table: Table, width: int) -> tuple[Table, list[str]]:
    """Without the spare columns that would start a second table, and their titles."""
    kept = len(table.columns)
    sizes = [min(_natural(table.columns[0]), width // 3), *map(_natural, table.columns[1:])]
    while table.columns[kept - 1].spare and sum(sizes[:kept]) + len(_GAP) * (kept - 1) > width:
        kept -= 1
    return replace(table, columns=table.columns[:kept]), [column.title for column in table.columns[kept:]]


def _fitted(table: Table, width: int) -> Iterator[str]:
    """As many columns as fit side by side, then the rest under the same row names."""
    names, *rest = (
        replace(column, title=one_line(column.title), cells=tuple(map(one_line, column.cells)))
        for column in (*table.columns, *table.details)
    )
    first = (names, min(_natural(names), width // 3))
    all_fit = first[1] + sum(len(_GAP) + _natural(column) for column in rest) <= width
    details_from = None if all_fit else len(table.columns) - 1
    shown, wrapped = [first], False
    for index, column in enumerate(rest):
        wanted = min(_natural(column), max(width - first[1] - len(_GAP), 1))
        room = width - sum(size + len(_GAP) for _, size in shown)
        needed = min(wanted, _NARROWEST_WRAPPED) if column.wraps else wanted
        if len(shown) > 1 and (needed > room or (index == details_from and not wrapped)):
            yield _laid_out(shown, table.apart_from)
            shown, wrapped, room = [first], True, wanted
        shown.append((column, min(wanted, max(room, 1))))
    yield _laid_out(shown, table.apart_from)


def _natural(column: Column) -> int:
    return max(1, *map(cell_len, (column.title, *column.cells)))


def _laid_out(columns: Sequence[tuple[Column, int]], apart_from: int | None) -> str:
    def lines(cells: Sequence[str]) -> Iterator[str]:
        folded = [_folded(cell, size) for cell, (_, size) in zip(cells, columns, strict=True)]
        for pieces in itertools.zip_longest(*folded, fillvalue=""):
            padded = []
            for piece, (column, size) in zip(pieces, columns, strict=True):
                space = " " * (size - cell_len(piece))
                padded.append(space + piece if column.numeric else piece + space)
            yield _GAP.join(padded).rstrip()

    length = sum(size + len(_GAP) for _, size in columns) - len(_GAP)
    text = [*lines([column.title for column, _ in columns]), "-" * length]
    for index, row in enumerate(zip(*(column.cells for column, _ in columns), strict=True)):
        if index == apart_from:
            text.append(("- " * length)[:length].rstrip())
        text += lines(row)
    return "\n".join(text)


def _folded(cell: str, size: int) -> list[str]:
    if cell_len(cell) <= size:
        return [cell]
    lines = textwrap.wrap(cell, size, break_on_hyphens=False)
    return [piece for line in lines for piece in ([line] if line.isascii() else chop_cells(line, size))]
