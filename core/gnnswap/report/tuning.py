"""The table of a tuned task: what each layer chose, what that took, and what it gained."""

from collections.abc import Callable

from gnnswap.analysis.choices import own_tuning, summary, tuned_runs
from gnnswap.analysis.drop_in import DropIn
from gnnswap.analysis.findings import Findings
from gnnswap.report.layout import Column, Table
from gnnswap.report.numbers import figures


def tuning_table(found: Findings) -> Table | None:
    """`None` unless some layer finished a tuned run."""
    layers = found.task.layers
    names = [name for name in found.rows if own_tuning(layers[name][0])]
    if not any(tuned_runs(layers[name]) for name in names):
        return None
    with_margin = found.precision.with_margin

    def paired(title: str, cell: Callable[[DropIn], str]) -> Column:
        return Column(title, tuple(cell(each) if (each := found.drop_ins.get(n)) else "" for n in names))

    columns = (
        Column("layer", tuple(names), numeric=False),
        paired("pairs", lambda each: str(each.gain.n if each.gain else 0)),
        paired("drop-in", lambda each: _untuned(found, each)),
        paired("tuned", lambda each: found.precision.plain(each.tuned.mean) if each.tuned else "no score"),
        paired("gain", lambda each: with_margin(each.gain, "+")),
        Column("tuning s", tuple(figures(found.rows[name].costs.tuning_seconds) for name in names)),
        Column("values chosen", tuple(summary(layers[name]) for name in names), numeric=False, wraps=True),
    )
    caption = "Tuning, and its gain over drop-in use" if found.drop_ins else "Tuning"
    return Table(tuple(column for column in columns if any(column.cells)), caption=caption)


def gain_column(found: Findings) -> Column:
    """For the task's main table, where the tuning table is not shown."""
    gains = [each.gain if (each := found.drop_ins.get(name)) else None for name in found.rows]
    cells = (found.precision.with_margin(gain, "+") for gain in (*gains, *(None for _ in found.no_gnn)))
    return Column("tuning gain", tuple(cells))


def chosen_notes(found: Findings) -> list[str]:
    """Likewise in place of the tuning table."""
    chosen = {name: summary(found.task.layers[name]) for name in found.rows}
    return [f"Values chosen for {name}: {values}." for name, values in chosen.items() if values]


def _untuned(found: Findings, drop_in: DropIn) -> str:
    if drop_in.score is None:
        return "no score"
    lost = f" (lost {drop_in.row.lost})" if drop_in.row.lost else ""
    return found.precision.plain(drop_in.score.mean) + lost
