"""Running specs in front of the user: progress as they go, and results at the end."""

import json
from collections.abc import Sequence
from contextlib import closing
from statistics import fmean

import click

from gnnswap.cli.progress import RunProgress
from gnnswap.cli.terminal import print_table
from gnnswap.runs.engine import Outcome, Runner, execute
from gnnswap.runs.spec import RunSpec
from gnnswap.runs.store import Store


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


def print_outcomes(outcomes: Sequence[Outcome], as_json: bool) -> None:
    """Ends the command, with status 1 if a run failed."""
    if as_json:
        for outcome in outcomes:
            click.echo(json.dumps({**outcome.record, "path": outcome.path and str(outcome.path)}))
    elif len(outcomes) == 1 and outcomes[0].ok:
        _print_one(outcomes[0])
    else:
        _print_comparison(outcomes)
    click.get_current_context().exit(0 if all(outcome.ok for outcome in outcomes) else 1)


def _print_one(outcome: Outcome) -> None:
    record = outcome.record
    ours, theirs = record["metrics"], record["upstream_metrics"]

    def shown(values: dict[str, float | None], name: str) -> str:
        return "" if name not in values else "undefined" if values[name] is None else f"{values[name]:.5f}"

    print_table(
        ["metric", "on unseen graphs", "by the upstream's protocol" if theirs else ""],
        [[name, shown(ours, name), shown(theirs, name)] for name in {**ours, **theirs}],
        f"{outcome.spec}: {record['target']} ({record['data']['labels']} labels), "
        f"{record['swap']['replaced']} layers replaced",
    )
    click.echo(f"Stored in {outcome.path}")


def _print_comparison(outcomes: Sequence[Outcome]) -> None:
    groups: dict[tuple[str, str, str], list[Outcome]] = {}
    for outcome in outcomes:
        groups.setdefault((outcome.spec.plugin, outcome.spec.dataset, outcome.spec.layer), []).append(outcome)
    rows = []
    for names, group in groups.items():
        taus = [tau for o in group if (tau := o.record["metrics"].get("kendall_tau")) is not None]
        rows.append([*names, f"{len(taus)}/{len(group)}", f"{fmean(taus):.4f}" if taus else ""])
    print_table(["plugin", "data set", "layer", "runs", "kendall_tau"], rows)
