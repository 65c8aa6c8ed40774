"""`gnnswap distill`"""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean

import click

from gnnswap import api
from gnnswap.cli import parameters
from gnnswap.cli.outcomes import print_records
from gnnswap.errors import InputError
from gnnswap.execute.engine import Engine
from gnnswap.kinds.student.planning import OPTIONS
from gnnswap.options import parse_pairs, resolve_options
from gnnswap.results.reading import one_run, read_model_record
from gnnswap.results.record import Record
from gnnswap.results.store import Store
from gnnswap.terminal import note, print_table


@click.command(
    epilog="Options for --set: " + "; ".join(f"{o.name}={o.default} ({o.help})" for o in OPTIONS) + "."
)
@click.argument("run", type=click.Path(True, False, resolve_path=True, path_type=Path))
@parameters.seeds_option("Such as 0-4. Teachers that are missing are trained first. [default: RUN's]")
@click.option("--set", "pairs", multiple=True, metavar="KEY=VALUE", help="A student's option. Repeats.")
@click.option("--out", type=parameters.FOLDER, help="Where results go. [default: where RUN is stored]")
@parameters.force_option
@parameters.json_option
@parameters.with_settings
@parameters.with_engine(device=False)
def distill(
    run: Path,
    seeds: tuple[int, ...],
    pairs: tuple[str, ...],
    out: Path | None,
    force: bool,
    as_json: bool,
    engine: Engine,
) -> None:
    """Turn the model in the result folder RUN into a student that passes no messages.

    The distilled student and an undistilled one are stored as ordinary runs, on the teacher's device.
    """
    run = one_run(run)
    first = read_model_record(run)
    if first.kind == "student":
        raise InputError(f"{run} is a student already. Name its teacher's run.")
    options = resolve_options(OPTIONS, parse_pairs(pairs), "student")
    if not (options["gamma"] or options["delta"]):
        raise InputError("With gamma=0 and delta=0 nothing is distilled. Raise one of them.")
    in_a_store = len(run.parents) > 3 and Store(run.parents[3]).path(first.spec) == run
    store = Store(out or (run.parents[3] if in_a_store else Path("runs")))
    numbers = seeds or (first.seed,)
    with engine:
        teachers, students = api.distill(engine, first, numbers, options, store, force)
    if as_json or not all(record.ok for record in (*teachers, *students)):
        print_records([*teachers, *students], as_json)
    _print_comparison(teachers, students[0::2], students[1::2])
    note(f"For intervals and verdicts: gnnswap report {store.root} --baseline {students[1].layer}")


def _print_comparison(
    teachers: Sequence[Record], distilled: Sequence[Record], plain: Sequence[Record]
) -> None:
    # The teacher is timed again beside its student, as its own record may come from another machine.
    rows = [
        ("teacher", teachers, _mean(run.training["teacher_latency_ms_per_graph"] for run in distilled)),
        ("distilled student", distilled, _mean(run.cost.latency_ms_per_graph for run in distilled)),
        ("undistilled student", plain, _mean(run.cost.latency_ms_per_graph for run in plain)),
    ]
    first, shown = teachers[0], ("kendall_tau", "mae", "rmse")
    print_table(
        ["model", *shown, "parameters", "ms per graph"],
        [
            [
                name,
                *(_mean(r.metrics[m] for r in runs) for m in shown),
                f"{runs[0].swap.total_parameters:,}",
                ms,
            ]
            for name, runs, ms in rows
        ],
        f"{first.plugin} {first.dataset} {first.layer}: {first.target} ({first.data.labels} labels), "
        f"mean over seeds {', '.join(str(teacher.seed) for teacher in teachers)}",
    )
    floor = _mean(run.training["rmse_floor"] for run in plain)
    click.echo(f"A student sees only which nodes a graph has, so its RMSE cannot fall below {floor}.")
    for record in distilled:
        note(f"Stored in {record.path}")


def _mean(values: Iterable[float | None]) -> str:
    numbers = [math.nan if value is None else value for value in values]
    return f"{fmean(numbers):.4g}".replace("nan", "undefined")
