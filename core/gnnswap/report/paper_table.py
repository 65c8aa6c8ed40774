"""The LaTeX table for a paper: a row for each layer and a column for each task."""

import math
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gnnswap.analysis.findings import Findings
from gnnswap.analysis.scores import ScoreRow
from gnnswap.analysis.statistics import Estimate
from gnnswap.analysis.tasks import STAND_IN_LABELS
from gnnswap.analysis.verdicts import Verdict
from gnnswap.report import tex
from gnnswap.report.marks import Mark, lacks_seeds, layer_order, marks_when_adjusted, verdict_of
from gnnswap.report.names import dataset_title, layer_title, metric_title, no_gnn_title
from gnnswap.report.paper_notes import caption, table_notes
from gnnswap.text import one_line

LABEL = "tab:gnnswap"
_SIGNS = {Verdict.BETTER: r"\blacktriangle", Verdict.WORSE: r"\blacktriangledown", Verdict.NONE: r"\circ"}
_COLUMN, _PAGE = 54, 114
"""Digits that fit in one column of a two-column article, and across both, at footnote size."""
_TURNED_PAGE = 150
"""The same at script size, shrunk a little."""
_MOST_TASKS = 16
_NAME_WIDTH, _HEADING_WIDTH, _TURNED_HEADING_WIDTH = 26, 16, 31


@dataclass(frozen=True)
class _Column:
    found: Findings
    number: int
    plugin: str
    dataset: str
    variant: str
    metric: str
    """These four are its heading. A part that does not set tasks apart is empty."""

    def width(self, intervals: bool) -> int:
        scores = [row.score for row in (*self.found.rows.values(), *self.found.no_gnn) if row.score]
        precision = self.found.precision
        cells = [precision.with_margin(s) if intervals else precision.plain(s.mean) for s in scores]
        widest = max(map(len, cells), default=len("failed")) + 2
        return max(widest + 2, _HEADING_WIDTH + 1) if intervals else widest + 1


def paper_tables(tasks: Sequence[Findings]) -> Iterator[str]:
    """One table. Tasks that cannot be read on one page go on in further ones."""
    columns = _columns(tasks)
    names = min(max(len(layer_title(name, tasks)) for name in layer_order(tasks)), _NAME_WIDTH)
    names = max(names, len(no_gnn_title("ridge")))
    if (width := names + sum(column.width(True) for column in columns)) <= _PAGE:
        yield "\n".join(_table(columns, tasks, 1, wide=width > _COLUMN, turned=False))
        return
    fitting = (_TURNED_PAGE - names) // max(column.width(False) for column in columns)
    pages = math.ceil(len(columns) / max(min(fitting, _MOST_TASKS), 1))
    step = math.ceil(len(columns) / pages)
    for page, start in enumerate(range(0, len(columns), step), start=1):
        yield "\n".join(_table(columns[start : start + step], tasks, page, wide=True, turned=True))


def _columns(tasks: Sequence[Findings]) -> list[_Column]:
    plugins = {found.task.setting["plugin"] for found in tasks}
    targets = {(found.task.setting["dataset"], found.task.setting["target"]) for found in tasks}
    some_tuned, mixed = any(f.task.tuning for f in tasks), len({found.metric for found in tasks}) > 1
    columns = []
    for number, found in enumerate(tasks, start=1):
        plugin, dataset, target = (found.task.setting[key] for key in ("plugin", "dataset", "target"))
        labels = found.task.example.data.labels
        title = " / ".join(filter(None, (plugin, dataset, target)))
        details = found.task.name.removeprefix(title).replace(f" ({labels} labels)", "").removeprefix(", ")
        variant = [
            target if sum(name == dataset for name, _ in targets) > 1 else "",
            f"{labels} labels" if labels in STAND_IN_LABELS else "",
            "drop-in" if some_tuned and not found.task.tuning else "",
            details.strip(),
        ]
        heading = (
            plugin if len(plugins) > 1 else "",
            dataset_title(found),
            ", ".join(filter(None, variant)),
            _metric(found) if mixed else "",
        )
        columns.append(_Column(found, number, *heading))
    return columns


def _metric(found: Findings) -> str:
    return f"{metric_title(found.metric)} {'↑' if found.metric.higher_is_better else '↓'}"


def _table(
    columns: Sequence[_Column], everything: Sequence[Findings], page: int, wide: bool, turned: bool
) -> Iterator[str]:
    tasks, alone = [column.found for column in columns], len(everything) == 1
    environment = "table*" if wide else "table"
    size, gap = ("scriptsize", 1.5) if turned else ("footnotesize", 4)
    difference = alone and any(each.difference for each in tasks[0].versus.values())
    yield rf"\begin{{{environment}}}[tp]"
    yield rf"\centering\{size}\setlength{{\tabcolsep}}{{{gap}pt}}"
    yield rf"\caption[Layers compared]{{{caption(tasks, alone, intervals=not turned, continued=page > 1)}}}"
    yield rf"\label{{{LABEL}{f'-{page}' if page > 1 else ''}}}\smallskip"
    if alone:
        headings = [_spanning(tex.escaped(_metric(tasks[0]))), *[_spanning("Difference")] * difference]
        header = [tex.row(["Layer", *headings])]
    else:
        header = [
            tex.row(["", *(_spanning(_heading(column, turned)) for column in columns)]),
            tex.row(["Layer", *(_spanning(f"({column.number})") for column in columns)]),
        ]
    layers = [name for name in layer_order(everything) if any(name in found.rows for found in tasks)]
    body = _body(tasks, layers, intervals=not turned, difference=difference)
    yield from tex.tabular("l" + "r@{}l" * (len(columns) + difference), [*header, r"\midrule", *body])
    yield from tex.notes(table_notes({column.number: column.found for column in columns}, alone))
    yield rf"\end{{{environment}}}"


def _body(tasks: Sequence[Findings], layers: Sequence[str], intervals: bool, difference: bool) -> list[str]:
    lines, first = [], tasks[0]
    for name in layers:
        scored = [found for found in tasks if name in found.rows and found.rows[name].score]
        marks = [set(marks_when_adjusted(name, [found])) for found in scored]
        always = sorted(set.intersection(*marks)) if marks else []
        cells = [_layer_cell(found, name, always, intervals) for found in tasks]
        if difference:
            cells.append(_gap(first, first.versus[name].difference if name in first.versus else None))
        title = _stacked(textwrap.wrap(one_line(layer_title(name, tasks)), _NAME_WIDTH), "l")
        lines.append(tex.row([title + _raised(_letters(always)), *cells]))
    models = sorted({row.name for found in tasks for row in found.no_gnn if row.score})
    lines += [r"\midrule"] * bool(models)
    for name in models:
        rows = [next((row for row in found.no_gnn if row.name == name), None) for found in tasks]
        cells = [_no_gnn_cell(found, row, intervals) for found, row in zip(tasks, rows, strict=True)]
        if difference:
            gap = first.no_gnn_gap(rows[0]) if rows[0] else None
            cells.append(_gap(first, gap.difference if gap else None))
        lines.append(tex.row([tex.escaped(no_gnn_title(name)), *cells]))
    seeds = [*(_spanning(_seeds(found)) for found in tasks), *[_spanning("")] * difference]
    return [*lines, r"\midrule", tex.row(["Seeds", *seeds])]


def _layer_cell(found: Findings, name: str, on_the_name: Sequence[Mark], intervals: bool) -> str:
    if (row := found.rows.get(name)) is None:
        return _spanning("--")
    if row.score is None:
        return _spanning("failed" if row.failed else "undef.")
    mean, margin = _score(found, row, _leads(found, row), intervals)
    if found.lead and found.lead.best == name:
        mean = rf"\underline{{{mean}}}"
    verdict = verdict_of(found, name)
    marks = _letters([mark for mark in marks_when_adjusted(name, [found]) if mark not in on_the_name])
    sign = _SIGNS.get(verdict, "") if verdict else ""
    return f"{mean} & {margin}{_raised(sign + marks)}"


def _no_gnn_cell(found: Findings, row: ScoreRow | None, intervals: bool) -> str:
    if row is None or row.score is None:
        return _spanning("--" if row is None else "undef.")
    ahead = _merit(found, row) >= max(_merit(found, each) for each in (*found.rows.values(), *found.no_gnn))
    return " & ".join(_score(found, row, ahead, intervals))


def _score(found: Findings, row: ScoreRow, bold: bool, intervals: bool) -> tuple[str, str]:
    """An adjusted mean is in italics and has no margin, as the margin is that of the plain mean."""
    assert row.score
    mean, adjusted = tex.number(_shown_mean(found, row)), lacks_seeds(found, row)
    mean = rf"\textit{{{mean}}}" if adjusted else mean
    return rf"\textbf{{{mean}}}" if bold else mean, _margin(found, row.score) * (intervals and not adjusted)


def _shown_mean(found: Findings, row: ScoreRow) -> str:
    assert row.score and row.adjusted_mean is not None
    return found.precision.plain(row.adjusted_mean if lacks_seeds(found, row) else row.score.mean)


def _leads(found: Findings, row: ScoreRow) -> bool:
    rivals = [_merit(found, each) for each in found.rows.values() if each.score]
    return len(rivals) > 1 and _merit(found, row) == max(rivals)


def _merit(found: Findings, row: ScoreRow) -> float:
    """Of the figure as printed, so that equal figures look alike."""
    return found.metric.merit(float(_shown_mean(found, row))) if row.score else -math.inf


def _gap(found: Findings, difference: Estimate | None) -> str:
    if difference is None:
        return _spanning("")
    return f"{tex.number(found.precision.plain(difference.mean, '+'))} & {_margin(found, difference)}"


def _margin(found: Findings, score: Estimate) -> str:
    return "" if score.margin is None else rf"\,$\pm$\,{tex.number(found.precision.plain(score.margin))}"


def _seeds(found: Findings) -> str:
    counts = [len(row.scores) for row in found.rows.values() if row.scores] or [0]
    return "--".join(map(str, sorted({min(counts), max(counts)})))


def _heading(column: _Column, turned: bool) -> str:
    if not turned:
        parts = (column.plugin, column.dataset, column.variant, column.metric)
        return _stacked([line for part in parts for line in _lines(part, _HEADING_WIDTH, 4)], "c")
    # Three lines are as wide as a score. The notes have each task's whole name.
    source = " / ".join(filter(None, (column.plugin, column.dataset)))
    lines = [*_lines(source, _TURNED_HEADING_WIDTH, 2), *filter(None, [column.metric])]
    lines += _lines(column.variant, _TURNED_HEADING_WIDTH, max(3 - len(lines), 1))
    return rf"\rotatebox{{90}}{{{_stacked(lines, 'l')}}}"


def _lines(text: str, width: int, most: int) -> list[str]:
    lines = textwrap.wrap(one_line(text), width)
    return lines if len(lines) <= most else [*lines[: most - 1], lines[most - 1] + "…"]


def _stacked(lines: Sequence[str], alignment: str) -> str:
    if len(lines) < 2:
        return "".join(map(tex.escaped, lines))
    stack = r"\\".join(map(tex.escaped, lines))
    return rf"\begin{{tabular}}[b]{{@{{}}{alignment}@{{}}}}{stack}\end{{tabular}}"


def _spanning(content: str) -> str:
    """A score takes two columns, so that its marks do not push its digits out of line."""
    return rf"\multicolumn{{2}}{{c}}{{{content}}}"


def _letters(marks: Sequence[Mark]) -> str:
    return rf"\mathrm{{{''.join(mark.letter for mark in marks)}}}" if marks else ""


def _raised(symbols: str) -> str:
    return f"$^{{{symbols}}}$" if symbols else ""
