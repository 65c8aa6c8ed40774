"""`gnnswap exec`"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import fmean

import click

from gnnswap.cli import parameters
from gnnswap.cli.sweep import print_outcomes, sweep
from gnnswap.cli.terminal import note, print_table
from gnnswap.errors import InputError
from gnnswap.options import parse_numbers
from gnnswap.runs.devices import device_slots
from gnnswap.runs.engine import Outcome
from gnnswap.runs.launcher import Launcher
from gnnswap.scripts.job import Job
from gnnswap.scripts.printed import parse_metrics
from gnnswap.scripts.runners import ScriptRunner, ScriptStore
from gnnswap.settings import Settings


@click.command("exec", context_settings={"allow_interspersed_args": False})
@click.option(
    "--swap", required=True, metavar="CLASS", help="GCNConv, or a dotted path such as models.MyConv."
)
@click.option(
    "--layer", "layers", multiple=True, required=True, metavar="NAME[:K=V,...]", help="Or `all`. Repeats."
)
@click.option("--seeds", default="0", show_default=True, help="Such as 0-4,7. They replace the script's own.")
@click.option(
    "--metric",
    "metrics",
    multiple=True,
    metavar="NAME[:min|:max]=REGEX",
    help="A number that the script prints; the last match counts. Repeats.",
)
@click.option("--plugin", "plugins", multiple=True, metavar="FILE.py", help="Adds your layers. Repeats.")
@parameters.device_option
@click.option("--jobs", type=click.IntRange(1), default=1, show_default=True, help="Runs at once.")
@click.option("--threads", type=click.IntRange(1, 256), default=1, show_default=True, help="Of one run.")
@parameters.out_option
@parameters.force_option
@click.option("--json", "as_json", is_flag=True, help="Print each run's record on one line.")
@click.argument("command", nargs=-1, required=True, metavar="-- SCRIPT.py [ARGS]...")
def exec_script(
    swap: str,
    layers: tuple[str, ...],
    seeds: str,
    metrics: tuple[str, ...],
    plugins: tuple[str, ...],
    device: str | None,
    jobs: int,
    threads: int,
    out: Path,
    force: bool,
    as_json: bool,
    command: tuple[str, ...],
) -> None:
    """Run a PyG script, unedited, once for each layer and seed, with one class of layer replaced.

    It runs in this directory, and writes whatever it would write under `python SCRIPT.py`.
    """
    script, *arguments = command[1:] if command[1:] and re.fullmatch(r"python[\d.]*", command[0]) else command
    if not Path(script).is_file():
        raise InputError(f"There is no script {script}. Give its path after `--`, then its own arguments.")
    lock = (
        Settings.from_environment().cache / "exec" / f"{hashlib.sha256(bytes(Path.cwd())).hexdigest()}.lock"
    )
    job = Job(Path(script).absolute(), tuple(arguments), swap, parse_metrics(metrics), threads, lock)
    numbers, store = parse_numbers(seeds), ScriptStore(out)
    with Launcher() as launcher:
        plan = launcher.call("gnnswap.scripts.planning:make_plan", job, layers, numbers, plugins, device)
        runner = ScriptRunner(launcher, job)
        slots = device_slots(plan.devices, jobs, threads, plan.memory_mb)
        outcomes = sweep(plan.specs, [partial(runner.run, slot) for slot in slots], store, force)
    finished = [outcome for outcome in outcomes if outcome.ok]
    _print_notes(finished, job)
    if outdated := list(store.outdated(plan.specs[0])):
        note(
            f"Warning: {len(outdated)} stored results of this script, such as {outdated[0]}, read files that "
            "have changed since. Run them again or remove them before `gnnswap report`."
        )
    if as_json:
        print_outcomes(outcomes, as_json)
    if finished:
        _print_means(finished, job)
        note(f"Stored in {store.root}. `gnnswap report` says which differences are larger than seed noise.")
    click.get_current_context().exit(0 if len(finished) == len(outcomes) else 1)


def _print_notes(outcomes: Sequence[Outcome], job: Job) -> None:
    for departure in dict.fromkeys(text for outcome in outcomes for text in outcome.record["departures"]):
        note(f"Note: {departure}")
    starts = defaultdict(set)
    for outcome in outcomes:
        starts[outcome.spec.seed].add(outcome.record["training"]["pairing"])
    if unpaired := [str(seed) for seed, seen in starts.items() if len(seen) > 1]:
        note(
            f"Warning: at seed {', '.join(unpaired)} the layers did not start from the same graphs and "
            "random state. The script has a source of chance that gnnswap does not control, or reads a file "
            "that an earlier run left. If that was a cache, run again with --force."
        )
    if not job.metrics:
        note("Note: with no --metric, the swap is audited and the output kept, but nothing can be compared.")


def _print_means(outcomes: Sequence[Outcome], job: Job) -> None:
    by_layer = defaultdict(list)
    for outcome in outcomes:
        by_layer[outcome.spec.layer].append(outcome.record)
    headings = [f"{m.name} ({'higher' if m.higher_is_better else 'lower'} is better)" for m in job.metrics]
    rows = [
        [
            layer,
            len(records),
            records[0]["swap"]["replaced"],
            *(f"{fmean(record['metrics'][m.name] for record in records):.5g}" for m in job.metrics),
        ]
        for layer, records in by_layer.items()
    ]
    print_table(["layer", "seeds", "replaced", *headings], rows)
