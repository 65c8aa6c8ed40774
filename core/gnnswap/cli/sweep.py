"""Running specs in front of the user: progress as they go, and results at the end."""

import json
from collections.abc import Sequence
from contextlib import closing
from typing import TYPE_CHECKING

import click

from gnnswap.cli.progress import RunProgress
from gnnswap.cli.report import print_report, terminal_width
from gnnswap.cli.terminal import print_table
from gnnswap.runs.engine import Outcome, Runner, execute
from gnnswap.runs.spec import RunSpec
from gnnswap.runs.store import Store
from gnnswap.runs.table import TABLE
from gnnswap.text import terminal_text

if TYPE_CHECKING:
    from gnnswap.report.findings import Findings


def sweep(specs: Sequence[RunSpec], runners: Sequence[Runner], store: Store, force: bool) -> list[Outcome]:
    """The outcomes, in the order of `specs`."""
    outcomes = {}
    with (
        RunProgress(len(specs)) as progress,
        closing(execute(specs, runners, store, force, progress.update)) as arriving,
    ):
        for outcome in arriving:
            progress.finish(outcome)
            outcomes[outcome.spec.key] = outcome
    return [outcomes[spec.key] for spec in specs]


def print_outcomes(
    outcomes: Sequence[Outcome], as_json: bool, comparisons: Sequence[tuple[str, str]] = ()
) -> None:
    """Ends the command, with status 1 if a run failed. `comparisons` were declared beforehand."""
    if as_json:
        for outcome in outcomes:
            click.echo(json.dumps({**outcome.record, "path": outcome.path and str(outcome.path)}))
    else:
        # Imported here, so that the first run does not wait for scipy.
        from gnnswap.report.results import to_result
        from gnnswap.report.summary import summarise

        report = summarise([to_result(each.record, each.path) for each in outcomes], pairs=comparisons)
        if len(outcomes) == 1 and outcomes[0].ok:
            _print_one(outcomes[0], report.tasks[0])
        else:
            print_report(report)
    click.get_current_context().exit(0 if all(outcome.ok for outcome in outcomes) else 1)


def _print_one(outcome: Outcome, found: "Findings") -> None:
    from gnnswap.report.terminal import paragraph

    record = outcome.record
    ours, theirs = record["metrics"], record["upstream_metrics"]
    columns = {
        "on unseen graphs" if record["kind"] == "regression" else "value": ours,
        **({"by the upstream's protocol": theirs} if theirs else {}),
        **{f"{name} (no GNN)": scores for name, scores in record["context"].items()},
    }

    def shown(values: dict[str, float | None], name: str) -> str:
        return "" if name not in values else "undefined" if values[name] is None else f"{values[name]:.5f}"

    print_table(
        ["metric", *columns],
        [[name, *(shown(values, name) for values in columns.values())] for name in {**ours, **theirs}],
        f"{outcome.spec}: {record['target']} ({record['data']['labels']} labels), "
        f"{record['swap']['replaced']} layers replaced",
    )
    for mark in found.marks:
        click.echo(paragraph(mark.text, terminal_width(), indent="    "))
    packed = f"This is its row of {TABLE}. For a model, add --force."
    click.echo(terminal_text(f"Stored in {outcome.path}") if outcome.path else packed)
