"""Printing the results of the runs that a command has just done."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from gnnswap.cli.report import print_report, terminal_width
from gnnswap.results.comparisons import Pair
from gnnswap.results.packed import TABLE
from gnnswap.results.record import Record, Scores
from gnnswap.terminal import print_table
from gnnswap.text import terminal_text

if TYPE_CHECKING:
    from gnnswap.analysis.findings import Findings


def print_records(records: Sequence[Record], as_json: bool, comparisons: Sequence[Pair] = ()) -> None:
    """Print the results and end the command, with status 1 if a run failed."""
    if as_json:
        for record in records:
            click.echo(json.dumps({**record.document, "path": record.path and str(record.path)}))
    else:
        from gnnswap.analysis.summary import analyse  # imported late, so that no run waits for scipy

        analysis = analyse(records, pairs=comparisons)
        if len(records) == 1 and records[0].ok:
            _print_one(records[0], analysis.tasks[0])
        else:
            print_report(analysis)
    click.get_current_context().exit(0 if all(record.ok for record in records) else 1)


def _print_one(record: Record, found: "Findings") -> None:
    from gnnswap.analysis.choices import summary, tuned_runs
    from gnnswap.analysis.protocol import describe_recipe, describe_split
    from gnnswap.report.numbers import figures
    from gnnswap.report.terminal import paragraph

    ours, theirs = record.metrics, record.upstream_metrics
    columns = {
        "on unseen graphs" if record.task_type == "regression" else "value": ours,
        **({"on validation graphs": record.validation_metrics} if record.validation_metrics else {}),
        **({"by the upstream's protocol": theirs} if theirs else {}),
        **{f"{name} (no GNN)": scores for name, scores in record.context.items()},
    }

    def shown(values: Scores, name: str) -> str:
        return "" if name not in values else "undefined" if values[name] is None else f"{values[name]:z.5f}"

    print_table(
        ["metric", *columns],
        [[name, *(shown(values, name) for values in columns.values())] for name in {**ours, **theirs}],
        f"{record}: {record.target} ({record.data.labels} labels), {record.swap.replaced} layers replaced",
    )
    units = [f"Predictions and errors are in the units of {record.train_target}."]
    if record.validation_metrics:
        units.append(f"Validation scores are against {record.train_target}.")
    seconds = found.rows[next(iter(found.rows))].costs.tuning_seconds
    took = f" Its candidates trained for {figures(seconds)} s in all." if seconds else ""
    notes = [
        describe_recipe(found.task),
        *([f"Values chosen: {summary([record])}.{took}"] if tuned_runs([record]) else []),
        describe_split(found.task),
        *(units if record.target != record.train_target else []),
    ]
    for text in (*notes, *(caveat.text for caveat in found.caveats)):
        click.echo(paragraph(text, terminal_width(), indent="    "))
    packed = f"This is its row of {TABLE}. For a model, add --force."
    click.echo(terminal_text(f"Stored in {record.path}") if record.path else packed)
