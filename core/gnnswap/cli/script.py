"""`gnnswap exec`"""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import click

from gnnswap.cli import parameters
from gnnswap.cli.outcomes import print_records
from gnnswap.errors import InputError
from gnnswap.execute.engine import Engine
from gnnswap.kinds.script.command import ScriptCommand
from gnnswap.kinds.script.kind import outdated_results
from gnnswap.kinds.script.printed import parse_metrics
from gnnswap.results.record import Record
from gnnswap.results.store import Store
from gnnswap.terminal import note, print_table


@click.command("exec", context_settings={"allow_interspersed_args": False})
@parameters.once(
    "--swap", required=True, metavar="CLASS", help="GCNConv, or a dotted path such as models.MyConv."
)
@click.option(
    "--layer", "layers", multiple=True, required=True, metavar="NAME[:K=V,...]", help="Or `all`. Repeats."
)
@parameters.seeds_option("Such as 0-4,7. They replace the script's own. [default: 0]")
@click.option(
    "--metric",
    "metrics",
    multiple=True,
    metavar="NAME[:min|:max]=REGEX",
    help="A number that the script prints; the last match counts. Repeats.",
)
@click.option("--plugin", "plugins", multiple=True, metavar="FILE.py", help="Adds your layers. Repeats.")
@click.option("--threads", type=click.IntRange(1, 256), default=1, show_default=True, help="Of one run.")
@parameters.out_option
@parameters.force_option
@parameters.json_option
@click.argument("command", nargs=-1, required=True, metavar="-- SCRIPT.py [ARGS]...")
@parameters.with_engine(jobs=1)
def exec_script(
    swap: str,
    layers: tuple[str, ...],
    seeds: tuple[int, ...],
    metrics: tuple[str, ...],
    plugins: tuple[str, ...],
    engine: Engine,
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
    call = ScriptCommand(Path(script).absolute(), tuple(arguments), swap, parse_metrics(metrics))
    numbers, store = seeds or (0,), Store(out)
    with engine:
        from gnnswap.kinds.script.planning import plan_script  # imported while the engine's server starts

        specs = engine.plan(plan_script, call, layers, numbers, plugins, threads)
        records = [outcome.record for outcome in engine.run(specs, store, force)]
    finished = [record for record in records if record.ok]
    _print_notes(finished, call)
    if outdated := list(outdated_results(store, specs[0])):
        note(
            f"Warning: {len(outdated)} stored results of this script, such as {outdated[0]}, read files that "
            "have changed since. Run them again or remove them before `gnnswap report`."
        )
    if as_json:
        print_records(records, as_json)
    if finished:
        _print_means(finished, call)
        note(f"Stored in {store.root}. `gnnswap report` says which differences are larger than chance.")
    click.get_current_context().exit(0 if len(finished) == len(records) else 1)


def _print_notes(records: Sequence[Record], call: ScriptCommand) -> None:
    for departure in dict.fromkeys(text for record in records for text in record.departures):
        note(f"Note: {departure}")
    starts = defaultdict(set)
    for record in records:
        starts[record.seed].add(record.script.pairing)
    if unpaired := [str(seed) for seed, seen in starts.items() if len(seen) > 1]:
        note(
            f"Warning: at seed {', '.join(unpaired)} the layers did not start from the same graphs and "
            "random state. The script has a source of chance that gnnswap does not control, or reads a file "
            "that an earlier run left. If that was a cache, run again with --force."
        )
    if not call.metrics:
        note("Note: with no --metric, the swap is audited and the output kept, but nothing can be compared.")


def _print_means(records: Sequence[Record], call: ScriptCommand) -> None:
    by_layer = defaultdict(list)
    for record in records:
        by_layer[record.layer].append(record)
    headings = [f"{m.name} ({'higher' if m.higher_is_better else 'lower'} is better)" for m in call.metrics]
    rows = [
        [
            layer,
            len(runs),
            runs[0].swap.replaced,
            *(f"{fmean(run.metrics[m.name] or 0 for run in runs):.5g}" for m in call.metrics),
        ]
        for layer, runs in by_layer.items()
    ]
    print_table(["layer", "seeds", "replaced", *headings], rows)
