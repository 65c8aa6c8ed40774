"""A report as LaTeX tables to paste into a paper. They need the booktabs package."""

from collections.abc import Iterator
from dataclasses import replace
from types import MappingProxyType

from gnnswap.analysis.summary import Analysis
from gnnswap.report.document import across_section, legend, task_sections
from gnnswap.report.layout import Column, Section, Table
from gnnswap.text import one_line

_ESCAPES = MappingProxyType(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        # Braced, or at the start of a row they would be read as arguments of the rule or line end before.
        **{character: f"{{{character}}}" for character in "[]*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": "'",
        "±": r"$\pm$",
    }
)


def to_latex(report: Analysis) -> str:
    parts = [(each, legend([found])) for found in report.tasks for each in task_sections(report, found)]
    parts += [(across_section(across), legend(across.tasks)) for across in report.across]
    floats = ["\n".join(_float(page, key)) for section, key in parts for page in _pages(section)]
    return "\n\n".join([r"% Needs \usepackage{booktabs}", *floats]) + "\n"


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
    """Single seeds and the other details are left to the other formats: a paper has no room for them."""
    yield r"\begin{table}[htbp]"
    yield r"\centering\footnotesize\setlength{\tabcolsep}{3pt}"
    yield rf"\caption{{{_text(section.title)}: {_text(section.subtitle)}.}}"
    for table in section.tables:
        if table.caption:
            yield rf"{_text(table.caption)}\par\smallskip"
        yield from _tabular(table)
        yield r"\par\smallskip"
    yield r"\begin{minipage}{\linewidth}"
    for text in (*section.notes, " ".join(section.advice)):
        yield rf"{_text(text)}\par"
    if any(table.details for table in section.tables):
        yield rf"\smallskip {_text(key)}"
    yield r"\end{minipage}"
    yield r"\end{table}"


def _tabular(table: Table) -> Iterator[str]:
    yield rf"\begin{{tabular}}{{{''.join(map(_alignment, table.columns))}}}"
    yield r"\toprule"
    yield " & ".join(_text(column.title) for column in table.columns) + r" \\"
    for index, row in enumerate(table.rows):
        if index in (0, table.apart_from):
            yield r"\midrule"
        yield " & ".join(map(_cell, table.columns, row)) + r" \\"
    yield r"\bottomrule"
    yield r"\end{tabular}"


def _alignment(column: Column) -> str:
    return "r" if column.numeric else r"p{0.4\linewidth}" if column.wraps else "l"


def _cell(column: Column, text: str) -> str:
    return _text(text).replace("-", "$-$") if column.numeric else _text(text)


def _text(text: str) -> str:
    return "".join(_ESCAPES.get(character, character) for character in one_line(text)).replace("--", "-{}-")
