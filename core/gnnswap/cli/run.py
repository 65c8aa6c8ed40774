"""`gnnswap run`"""

import json
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from gnnswap.cli import parameters
from gnnswap.cli.sweep import print_outcomes, sweep
from gnnswap.cli.terminal import note, print_table
from gnnswap.data.info import FileOptions
from gnnswap.options import parse_numbers, parse_pairs
from gnnswap.runs.dispatch import planned
from gnnswap.runs.spec import Plan, Request
from gnnswap.runs.store import PackedStore, Store
from gnnswap.runs.study import read_study, save_comparisons
from gnnswap.settings import Settings


@click.command()
@parameters.plugins_option
@click.option(
    "--layer", "layers", multiple=True, metavar="NAME[:K=V,...]", help="A layer, or `all`. Repeats."
)
@click.option(
    "--dataset", "datasets", multiple=True, metavar="NAME|FILE", help="Repeats. [default: the plugin's]"
)
@click.option("--seeds", default="0", show_default=True, help="Such as 0-4,7.")
@click.option("--target", help="The label that is scored, or an equation of labels.")
@click.option("--train-target", help="The label that is trained on. [default: by the plugin's protocol]")
@click.option("--lower-is-better", is_flag=True, help="For a file: its target is a cost or an error.")
@click.option("--split-column", metavar="NAME", help="For a file: holds train, validation or test.")
@click.option("--group-column", metavar="NAME", help="For a file: graphs of a group stay on one side.")
@click.option("--train-size", metavar="N|FRACTION", help="Training graphs, or their share of the pool.")
@click.option("--epochs", metavar="N", help="Passes over the training set.")
@click.option("--set", "pairs", multiple=True, metavar="KEY=VALUE", help="See `list options`. Repeats.")
@click.option(
    "--match-params", is_flag=True, help="Size each layer to the parameter count of the upstream's."
)
@click.option("--fast", is_flag=True, help="Also use the speed patches whose rounding can grow past parity.")
@click.option(
    "--study", type=click.Path(path_type=Path), help="A TOML file that stands for the options above."
)
@parameters.device_option
@parameters.jobs_option
@click.option("--scheduler", metavar="ADDRESS", help="Send the runs to this Dask scheduler's workers.")
@parameters.out_option
@parameters.force_option
@click.option("--dry-run", is_flag=True, help="List what would run and what is already done.")
@click.option("--json", "as_json", is_flag=True, help="Print each run's record on one line.")
@parameters.with_settings
def run(
    study: Path | None,
    device: str | None,
    jobs: int | None,
    scheduler: str | None,
    out: Path,
    force: bool,
    dry_run: bool,
    as_json: bool,
    settings: Settings,
    **what: Any,
) -> None:
    """Train every combination of plugins, data sets, layers and seeds, each in a process of its own.

    The default plugin is pyg. Finished runs are not repeated, so an interrupted command carries on.
    """
    context = click.get_current_context()
    for option in context.command.params:
        if (
            study
            and option.name in what
            and context.get_parameter_source(option.name) != ParameterSource.DEFAULT
        ):
            raise click.UsageError(f"--study says what to run, so {option.opts[0]} belongs in the file.")
    requests = read_study(study) if study else [_request(**what)]
    store = PackedStore(out)
    with planned(requests, settings, device, jobs, scheduler, note) as (plan, runners):
        if dry_run:
            _print_plan(plan, store, force, as_json)
            return
        store.create()
        save_comparisons(plan.comparisons, store.root)
        outcomes = sweep(plan.specs, runners, store, force)
    print_outcomes(outcomes, as_json, plan.comparisons)


def _request(
    plugins: tuple[str, ...],
    layers: tuple[str, ...],
    datasets: tuple[str, ...],
    seeds: str,
    target: str | None,
    train_target: str | None,
    lower_is_better: bool,
    split_column: str | None,
    group_column: str | None,
    train_size: str | None,
    epochs: str | None,
    pairs: tuple[str, ...],
    match_params: bool,
    fast: bool,
) -> Request:
    if not layers:
        raise click.UsageError("Name a --layer, such as `--layer gen` or `--layer all`, or a --study.")
    flags = {
        "epochs": epochs,
        "train_size": train_size,
        "match_params": match_params or None,
        "fast": fast or None,
    }
    overrides = parse_pairs(
        [*pairs, *(f"{key}={value}" for key, value in flags.items() if value is not None)]
    )
    file_options = FileOptions(lower_is_better, split_column, group_column)
    return Request(
        plugins, layers, datasets, parse_numbers(seeds), target, train_target, overrides, file_options
    )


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
