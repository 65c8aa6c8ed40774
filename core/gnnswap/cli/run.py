"""`gnnswap run`"""

import itertools
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from gnnswap.api import plan_runs, run_plan
from gnnswap.cli import parameters
from gnnswap.cli.outcomes import print_records
from gnnswap.cli.requests import request_of, shared_options
from gnnswap.execute.engine import Engine
from gnnswap.plan.request import Plan, Request
from gnnswap.plan.study import read_study
from gnnswap.results.store import Store
from gnnswap.terminal import note, print_table

_REPEATED = ("target", "train_size", "epochs")


@click.command()
@parameters.plugins_option
@click.option(
    "--layer", "layers", multiple=True, metavar="NAME[:K=V,...]", help="A layer, or `all`. Repeats."
)
@click.option(
    "--dataset", "datasets", multiple=True, metavar="NAME|FILE", help="Repeats. [default: the plugin's]"
)
@parameters.seeds_option("Such as 0-4,7. [default: 0]")
@click.option("--target", multiple=True, help="The label that is scored, or an equation of labels. Repeats.")
@click.option(
    "--train-size",
    multiple=True,
    metavar="N|FRACTION",
    help="Training graphs, or their share of the pool. Repeats.",
)
@click.option("--epochs", multiple=True, metavar="N", help="Passes over the training set. Repeats.")
@parameters.once(
    "--tune", type=int, metavar="N", help="Try N recipes on validation graphs, and train the best of them."
)
@shared_options
@parameters.once(
    "--study", type=click.Path(path_type=Path), help="A TOML file that stands for the options above."
)
@parameters.out_option
@parameters.force_option
@click.option("--dry-run", is_flag=True, help="List what would run and what is already done.")
@parameters.json_option
@parameters.with_settings
@parameters.with_engine()
def run(
    study: Path | None, out: Path, force: bool, dry_run: bool, as_json: bool, engine: Engine, **what: Any
) -> None:
    """Train every combination of plugins, data sets, layers and seeds, each in a process of its own.

    The default plugin is pyg. Finished runs are not repeated, so an interrupted command carries on.
    """
    context = click.get_current_context()
    for option in context.command.params:
        given = option.name in what and context.get_parameter_source(option.name) != ParameterSource.DEFAULT
        if study and given:
            raise click.UsageError(f"--study says what to run, so {option.opts[0]} belongs in the file.")
    requests = read_study(study) if study else _requests(what)
    store = Store(out, use_table=True)
    with engine:
        plan = plan_runs(engine, requests)
        if dry_run:
            _print_plan(plan, store, force, as_json)
            return
        records = run_plan(engine, plan, store, force)
    print_records(records, as_json, plan.comparisons)


def _requests(given: Mapping[str, Any]) -> list[Request]:
    """One for each combination of the values of the options that repeat."""
    if not given["layers"]:
        raise click.UsageError("Name a --layer, such as `--layer gen` or `--layer all`, or a --study.")
    combinations = itertools.product(*(given[name] or [None] for name in _REPEATED))
    return [request_of({**given, **dict(zip(_REPEATED, values, strict=True))}) for values in combinations]


def _print_plan(plan: Plan, store: Store, force: bool, as_json: bool) -> None:
    rows = [
        {
            **{name: getattr(spec, name) for name in ("plugin", "dataset", "target", "layer", "seed")},
            "train_size": spec.recipe["train_size"],
            "status": "done" if store.finished(spec) and not force else "to run",
            "path": str(store.path(spec)),
        }
        for spec in plan.specs
    ]
    if as_json:
        click.echo("\n".join(map(json.dumps, rows)))
    else:
        print_table(list(rows[0])[:-1], [list(row.values())[:-1] for row in rows])
    done = sum(row["status"] == "done" for row in rows)
    note(f"{len(rows) - done} to run, {done} already done.")
