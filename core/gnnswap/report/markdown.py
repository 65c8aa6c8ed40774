"""A report as GitHub-flavoured Markdown."""

import re
from collections.abc import Iterable, Iterator

from gnnswap.analysis.summary import Analysis
from gnnswap.report.document import legend, sections
from gnnswap.report.layout import Section, Table
from gnnswap.text import one_line

# An underscore inside a word starts nothing, and is left readable. The last three would start a bare link.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
_BLOCK_START = re.compile(r"^ *(\d*)([-+.)=])")


def to_markdown(report: Analysis) -> str:
    blocks = [block for section in sections(report) for block in _blocks(section)]
    return "\n\n".join([*blocks, _text(legend(report.tasks))]) + "\n"


def _blocks(section: Section) -> Iterator[str]:
    yield f"## {_text(section.title)}"
    if section.advice:
        yield _paragraph(" ".join(section.advice)) if section.tables else _bullets(section.advice)
    if section.subtitle:
        yield _paragraph(section.subtitle)
    for table in (part for whole in section.tables for part in whole.parts()):
        if table.caption:
            yield f"{_paragraph(table.caption)}:"
        yield _table(table)
    if section.notes:
        yield _bullets(section.notes)


def _bullets(texts: Iterable[str]) -> str:
    return "\n".join(f"- {_paragraph(text)}" for text in texts)


def _table(table: Table) -> str:
    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    header = line(_text(column.title) for column in table.columns)
    rule = line("--:" if column.numeric else ":--" for column in table.columns)
    return "\n".join([header, rule, *(line(map(_text, row)) for row in table.rows)])


def _paragraph(text: str) -> str:
    return _BLOCK_START.sub(r"\1\\\2", _text(text).lstrip())


def _text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", one_line(text))
