"""A report as LaTeX to paste into a paper."""

from collections.abc import Iterator
from dataclasses import replace

from gnnswap.analysis.summary import Analysis
from gnnswap.report import tex
from gnnswap.report.document import across_section, legend, task_section, task_sections
from gnnswap.report.layout import Column, Section, Table
from gnnswap.report.paper_table import paper_tables

_PACKAGES = r"% Needs \usepackage{amssymb,booktabs,graphicx}"


def to_latex(report: Analysis, details: bool = False) -> str:
    """The table of layers against tasks, then any breakdowns. `details` adds a table for each task."""
    parts = []
    for found in report.tasks:
        own, *breakdowns = task_sections(report, found)
        parts += [(own, legend([found]))] * details + [(each, "") for each in breakdowns]
    parts += [(across_section(across), "") for across in report.across if details]
    floats = [*paper_tables(report.tasks)] if report.tasks else []
    floats += ["\n".join(_float(page, key)) for section, key in parts for page in _pages(section)]
    macros = [tex.LETTER_DEFINITION] if any(tex.LETTER in each for each in floats) else []
    return "\n\n".join([_PACKAGES, *macros, *floats, "\n".join(_comments(report))]) + "\n"


def _comments(report: Analysis) -> Iterator[str]:
    """What the report says in words, for the author to draw on."""
    for section in (*map(across_section, report.across), *map(task_section, report.tasks)):
        yield tex.comment(section.title)
        yield from (tex.comment(f"  {text}") for text in (*section.advice, *section.notes))


def _pages(section: Section) -> Iterator[Section]:
    """A table that is too wide goes on in further floats, under the same row names."""
    if not (step := section.most_columns):
        yield section
        return
    for table in section.tables:
        names, *rest = table.columns
        for start in range(0, len(rest), step):
            part = replace(table, columns=(names, *rest[start : start + step]))
            yield replace(section, title=section.title + (", continued" if start else ""), tables=(part,))


def _float(section: Section, key: str) -> Iterator[str]:
    """Single seeds are left to the other formats: a paper has no room for them."""
    yield r"\begin{table*}[tp]"
    yield r"\centering\footnotesize\setlength{\tabcolsep}{3pt}"
    yield rf"\caption[Layers compared]{{{tex.escaped(f'{section.title}: {section.subtitle}.')}}}\smallskip"
    for table in section.tables:
        if table.caption:
            yield rf"{tex.escaped(table.caption)}\par\smallskip"
        yield from tex.tabular("".join(map(_alignment, table.columns)), _lines(table))
    yield from tex.notes(map(tex.escaped, (" ".join(section.advice), *section.notes, key)))
    yield r"\end{table*}"


def _lines(table: Table) -> Iterator[str]:
    yield tex.row(tex.escaped(column.title) for column in table.columns)
    for index, row in enumerate(table.rows):
        if index in (0, table.apart_from):
            yield r"\midrule"
        yield tex.row(map(_cell, table.columns, row))


def _alignment(column: Column) -> str:
    return "r" if column.numeric else r"p{0.4\linewidth}" if column.wraps else "l"


def _cell(column: Column, text: str) -> str:
    return tex.number(text) if column.numeric else tex.escaped(text)
