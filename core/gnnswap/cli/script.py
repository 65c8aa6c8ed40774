"""`gnnswap exec`"""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import click

from gnnswap.analysis.choices import chosen, summary
from gnnswap.cli import parameters
from gnnswap.cli.outcomes import print_records
from gnnswap.errors import GnnswapError, InputError
from gnnswap.execute.engine import Engine
from gnnswap.kinds.script.candidates import filled, plan_search
from gnnswap.kinds.script.choosing import candidates
from gnnswap.kinds.script.command import ScriptCommand
from gnnswap.kinds.script.found import find_scores
from gnnswap.kinds.script.kind import stored_runs
from gnnswap.kinds.script.printed import parse_metrics
from gnnswap.kinds.script.world import changes
from gnnswap.plan.spec import ScriptOptions
from gnnswap.plan.tuning import Tuning
from gnnswap.results.record import Record
from gnnswap.results.store import Store
from gnnswap.search.scripts import run_searches
from gnnswap.terminal import note, print_table
from gnnswap.text import listed


@click.command("exec", context_settings={"allow_interspersed_args": False})
@parameters.once("--swap", metavar="CLASS", help="GCNConv, or a path such as models.MyConv. [default: found]")
@click.option(
    "--layer", "layers", multiple=True, required=True, metavar="NAME[:K=V,...]", help="Or `all`. Repeats."
)
@parameters.seeds_option("Such as 0-4,7. They replace the script's own. [default: 0]")
@click.option(
    "--metric",
    "metrics",
    multiple=True,
    metavar="NAME[:min|:max][=REGEX]",
    help="A score that the script prints, logs or writes; its last value counts. Repeats. [default: found]",
)
@click.option(
    "--search",
    multiple=True,
    metavar="NAME=A,B|NAME=LOW..HIGH",
    help="Tune: try these values in place of {NAME} in the script's arguments. Repeats.",
)
@parameters.once("--tune", type=int, metavar="N", help="Try N candidates. [default: every combination]")
@parameters.once("--tune-on", metavar="NAME", help="The --metric to choose by: a validation score.")
@click.option(
    "--accept-crash", is_flag=True, help="Keep the last score of a script that fails after training."
)
@click.option("--trust-pickles", is_flag=True, help="Let torch.load build any object, which can run code.")
@click.option("--plugin", "plugins", multiple=True, metavar="FILE.py", help="Adds your layers. Repeats.")
@click.option("--threads", type=click.IntRange(1, 256), default=1, show_default=True, help="Of one run.")
@parameters.out_option
@parameters.force_option
@parameters.json_option
@click.argument("command", nargs=-1, required=True, metavar="-- SCRIPT.py [ARGS]...")
@parameters.with_engine(jobs=1)
def exec_script(
    swap: str | None,
    layers: tuple[str, ...],
    seeds: tuple[int, ...],
    metrics: tuple[str, ...],
    search: tuple[str, ...],
    tune: int | None,
    tune_on: str | None,
    accept_crash: bool,
    trust_pickles: bool,
    plugins: tuple[str, ...],
    engine: Engine,
    threads: int,
    out: Path,
    force: bool,
    as_json: bool,
    command: tuple[str, ...],
) -> None:
    """Run a script, a notebook or `-m MODULE`, unedited, with each layer and seed.

    It runs in this directory, and changes nothing here: what it writes goes to its result folder.
    """
    call, store = ScriptCommand.parse(command), Store(out)
    options = ScriptOptions(Path.cwd(), metrics, accept_crash, trust_pickles, found_swap=swap is None)
    parse_metrics(metrics)
    tuning = plan_search(call, tune, search, tune_on, metrics)
    with engine:
        from gnnswap.kinds.script import planning  # imported while the engine's server starts

        if swap is None:
            swap = _find_swap(engine, store, call, tuning, trust_pickles)
        specs = engine.plan(
            planning.plan_script, call, swap, options, layers, seeds or (0,), plugins, threads
        )
        if tuning:
            records = run_searches(
                engine, engine.plan(planning.plan_candidates, call, tuning, specs), store, force
            )
        else:
            records = [outcome.record for outcome in engine.run(specs, store, force)]
    finished = [record for record in records if record.ok]
    _print_notes(finished)
    if tuning and finished:
        _print_tuning_warnings(finished)
    if finished and not metrics:
        _print_scores(finished)
    outdated = ((run.path, next(changes(run.script), None)) for run in stored_runs(store, call) if run.ok)
    if differing := [(path, change) for path, change in outdated if change]:
        note(
            f"Warning: {len(differing)} stored results of this script, such as {differing[0][0]}, saw "
            f"another {differing[0][1]}. They are not compared with these."
        )
    if as_json:
        print_records(records, as_json)
    if finished:
        _print_means(finished)
        note(f"Stored in {store.root}. `gnnswap report` says which differences are larger than chance.")
    click.get_current_context().exit(0 if len(finished) == len(records) else 1)


def _find_swap(
    engine: Engine, store: Store, call: ScriptCommand, tuning: Tuning | None, trust_pickles: bool
) -> str:
    """A candidate whose values make the script fail leaves the finding to the next."""
    from gnnswap.kinds.script.planning import detect_swap

    calls = [filled(call, tuning, each.values) for each in tuning.candidates] if tuning else [call]
    places = [(store, call), *((store.trials(), each) for each in calls if tuning)]
    current = (run for place in places for run in stored_runs(*place) if not any(changes(run.script)))
    if swap := next((run.recipe["swap"] for run in current if run.script.found_swap), None):
        note(f"The script's layer is {swap}.")
        return swap
    failures = []
    for each in calls:
        try:
            swap, others = engine.plan(detect_swap, each, trust_pickles)
        except InputError:
            raise
        except GnnswapError as failure:
            failures.append(failure)
            continue
        staying = f" It also calls {listed(others)}, which will not be replaced." if others else ""
        note(f"The script's layer is {swap}.{staying}")
        return swap
    raise failures[0]


def _print_tuning_warnings(records: Sequence[Record]) -> None:
    from gnnswap.analysis.summary import analyse  # imported late, as it needs scipy

    for found in analyse(records).tasks:
        for caveat in found.caveats:
            if caveat.kind in ("at_edge", "chosen_by_score", "unequal_choices"):
                note(f"Warning: {caveat.text}")


def _print_notes(records: Sequence[Record]) -> None:
    if repairs := dict.fromkeys(repair for record in records for repair in record.script.repairs):
        note(f"Repairs: {', '.join(repairs)}.")
    places: dict[str, dict[str, None]] = defaultdict(dict)
    for departure in (text for record in records for text in record.departures):
        parts = re.fullmatch(r"(.*) \((\S+:\d+)\)\.", departure)
        places[parts[1] if parts else departure].update({parts[2]: None} if parts else {})
    for text, where in places.items():
        note(f"Note: {text} ({', '.join(where)})." if where else f"Note: {text}")
    starts = defaultdict(set)
    for record in records:
        starts[record.seed, repr(chosen(record))].add(record.script.pairing)
    if unpaired := dict.fromkeys(str(seed) for (seed, _), seen in starts.items() if len(seen) > 1):
        note(
            f"Warning: at seed {', '.join(unpaired)} the layers did not start from the same graphs and "
            "random state. The script has a source of chance that gnnswap does not control."
        )


def _print_scores(records: Sequence[Record]) -> None:
    example = next((record for record in records if record.metrics), records[0])
    assert example.path
    scores = find_scores(example.path)
    for name in example.metrics:
        if score := scores.pop(name, None):
            note(f"Score {name}: {score}")
    if example.metrics and scores:
        note(f"For another, with no new training, add --metric and one of: {', '.join(list(scores)[:12])}.")
    elif scores:
        lines = candidates(scores.values()).rstrip()
        note(f"Which score is the result? Add one of these and run again. Nothing is trained twice.\n{lines}")
    elif not example.metrics:
        note("No score was found. Add one such as --metric 'mae=Test MAE: (.+)'. Nothing is trained twice.")


def _print_means(records: Sequence[Record]) -> None:
    by_layer = defaultdict(list)
    for record in records:
        by_layer[record.layer].append(record)
    higher = {name: value for record in records for name, value in record.higher_is_better.items()}

    def mean(runs: Sequence[Record], name: str) -> str:
        values = [value for run in runs if (value := run.metrics.get(name)) is not None]
        return f"{fmean(values):.5g}" if len(values) == len(runs) else "not in every run"

    headings = [f"{name} ({'higher' if up else 'lower'} is better)" for name, up in higher.items()]
    tuned = records[0].tuning is not None
    rows = [
        [
            layer,
            len(runs),
            runs[0].swap.replaced,
            *(mean(runs, name) for name in higher),
            *[summary(runs)] * tuned,
        ]
        for layer, runs in by_layer.items()
    ]
    print_table(["layer", "seeds", "replaced", *headings, *["values chosen"] * tuned], rows)
