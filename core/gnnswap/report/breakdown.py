"""A task's scores by graph size or by group, as a section of a report."""

from collections.abc import Iterator

from gnnswap.analysis.breakdown import Breakdown, Row
from gnnswap.analysis.findings import Findings
from gnnswap.analysis.scores import Metric
from gnnswap.report.layout import Column, Section, Table
from gnnswap.report.numbers import figures
from gnnswap.results.breakdown import FEWEST_GRAPHS
from gnnswap.results.record import ERRORS
from gnnswap.text import listed

_DESCRIPTIVE = "This breakdown is descriptive. It has no test, so a gap within a row may be chance."
_MOST_COLUMNS = 8
_LARGEST_PLAIN = 1e5
"""A part's score is stored to five figures, so a larger one in full would end in digits that mean nothing."""


def breakdown_section(found: Findings, breakdown: Breakdown) -> Section:
    rows = breakdown.rows
    names = (row.name if row.role == "part" else f"({row.name})" for row in rows)
    columns = (
        Column("nodes" if breakdown.by == "size" else "group", tuple(names), numeric=False),
        Column("graphs", tuple(_count(row.graphs) for row in rows)),
        Column("seeds", tuple(str(row.seeds) for row in rows)),
        *(
            Column(layer, tuple(_cell(row, layer, found.metric) for row in rows))
            for layer in breakdown.layers
        ),
    )
    table = Table(columns, apart_from=sum(row.role in ("part", "pooled") for row in rows))
    return Section(
        f"{found.task.name}, by {breakdown.by}",
        f"{found.metric}; means over seeds",
        (table,),
        tuple(_notes(found, breakdown)),
        (_DESCRIPTIVE,),
        _MOST_COLUMNS,
    )


def _count(mean: float) -> str:
    return f"{round(mean, 1):g}" if mean < FEWEST_GRAPHS else f"{mean:,.0f}"


def _cell(row: Row, layer: str, metric: Metric) -> str:
    if (mean := row.means.get(layer)) is None:
        return "n/a"
    return _score(mean.score, metric) + (f" ({mean.seeds}/{row.seeds})" if mean.seeds < row.seeds else "")


def _score(value: float, metric: Metric) -> str:
    """Where higher is better, the best is 1. Errors get figures instead, as parts can lie decades apart."""
    if metric.higher_is_better and abs(value) < _LARGEST_PLAIN:
        return f"{value:z.3f}"
    return f"{value:.2e}" if value and not 1e-4 <= abs(value) < _LARGEST_PLAIN else figures(value, 3)


def _notes(found: Findings, breakdown: Breakdown) -> Iterator[str]:
    rows, metric = breakdown.rows, found.metric.name
    yield "graphs is the mean number that a run scored, and seeds counts those that gave a score there."
    if any(layer not in row.means for row in rows for layer in breakdown.layers):
        yield f"n/a: no run of the layer scored {FEWEST_GRAPHS} graphs there, or its {metric} is undefined."
    if any(mean.seeds < row.seeds for row in rows for mean in row.means.values()):
        yield "A score with a fraction after it is from fewer seeds than its row, so is not like for like."
    for row in rows:
        if row.role == "within" and row.groups:
            yield (
                f"The mean within groups gives equal weight to each group, named here or not, that has "
                f"{FEWEST_GRAPHS} or more scored graphs and a defined score. An average run has "
                f"{_count(row.groups)} of them."
            )
    if metric not in ERRORS or metric == "r2":
        yield f"{metric} depends on which graphs are compared, so the rows do not average to the last one."
    if metric not in ERRORS:
        yield "Where a model predicts one value for a whole part, it gets the score of a random order."
    if breakdown.lacking:
        yield (
            f"Runs of {listed(breakdown.lacking)} that were stored without a breakdown are left out. "
            "To add them, repeat the command with --force."
        )
