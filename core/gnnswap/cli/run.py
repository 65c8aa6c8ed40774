"""`gnnswap run`"""

from pathlib import Path

import click

from gnnswap.cli import parameters
from gnnswap.cli.sweep import print_outcomes, sweep
from gnnswap.cli.terminal import note
from gnnswap.data.info import FileOptions
from gnnswap.options import parse_numbers, parse_pairs
from gnnswap.runs.launcher import Launcher
from gnnswap.runs.local import local_runners, plan_runs
from gnnswap.runs.spec import Request
from gnnswap.runs.store import Store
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
@click.option("--target", help="The label that is scored.")
@click.option("--train-target", help="The label that is trained on. [default: by the plugin's protocol]")
@click.option("--lower-is-better", is_flag=True, help="For a file: its target is a cost or an error.")
@click.option("--split-column", metavar="NAME", help="For a file: holds train, validation or test.")
@click.option("--group-column", metavar="NAME", help="For a file: graphs of a group stay on one side.")
@click.option("--train-size", metavar="N|FRACTION", help="Training graphs, or their share of the pool.")
@click.option("--epochs", metavar="N")
@click.option("--set", "pairs", multiple=True, metavar="KEY=VALUE", help="See `list options`. Repeats.")
@parameters.device_option
@parameters.jobs_option
@parameters.out_option
@parameters.force_option
@click.option("--json", "as_json", is_flag=True, help="Print each run's record on one line.")
@parameters.with_settings
def run(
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
    device: str | None,
    jobs: int | None,
    out: Path,
    force: bool,
    as_json: bool,
    settings: Settings,
) -> None:
    """Train every combination of plugins, data sets, layers and seeds, each in a process of its own.

    Finished runs are not repeated, so an interrupted command carries on where it stopped.
    """
    if not layers:
        raise click.UsageError("Name a --layer, such as `--layer gen` or `--layer all`.")
    flags = [
        f"{key}={value}"
        for key, value in (("epochs", epochs), ("train_size", train_size))
        if value is not None
    ]
    overrides = parse_pairs([*pairs, *flags])
    file_options = FileOptions(lower_is_better, split_column, group_column)
    request = Request(
        plugins, layers, datasets, parse_numbers(seeds), target, train_target, overrides, file_options
    )
    with Launcher() as launcher:
        plan = plan_runs(launcher, [request], device, settings)
        for reason in plan.skipped:
            note(f"Skipped: {reason}")
        outcomes = sweep(plan.specs, local_runners(launcher, plan, jobs, settings), Store(out), force)
    print_outcomes(outcomes, as_json)
