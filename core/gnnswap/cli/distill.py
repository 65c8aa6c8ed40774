"""`gnnswap distill`"""

import dataclasses
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import fmean

import click

from gnnswap.cli import parameters
from gnnswap.cli.sweep import print_outcomes, sweep
from gnnswap.cli.terminal import note, print_table
from gnnswap.distilling.specs import OPTIONS, is_student, student_specs
from gnnswap.errors import InputError
from gnnswap.options import parse_numbers, parse_pairs, resolve_options
from gnnswap.runs.devices import device_slots
from gnnswap.runs.engine import Outcome
from gnnswap.runs.launcher import Launcher
from gnnswap.runs.local import run_here
from gnnswap.runs.progress import Progress
from gnnswap.runs.record import LOG, finished_spec, one_run, read_record
from gnnswap.runs.spec import RunSpec
from gnnswap.runs.store import Store
from gnnswap.settings import Settings

_WORKER = "gnnswap.distilling.worker"
_MEMORY_MB = 2000


@click.command(
    epilog="Options for --set: " + "; ".join(f"{o.name}={o.default} ({o.help})" for o in OPTIONS) + "."
)
@click.argument("run", type=click.Path(True, False, resolve_path=True, path_type=Path))
@click.option("--seeds", help="Such as 0-4. Teachers that are missing are trained first. [default: RUN's]")
@click.option("--set", "pairs", multiple=True, metavar="KEY=VALUE", help="A student's option. Repeats.")
@parameters.jobs_option
@click.option("--out", type=parameters.FOLDER, help="Where results go. [default: where RUN is stored]")
@parameters.force_option
@click.option("--json", "as_json", is_flag=True, help="Print each run's record on one line.")
@parameters.with_settings
def distill(
    run: Path,
    seeds: str | None,
    pairs: tuple[str, ...],
    jobs: int | None,
    out: Path | None,
    force: bool,
    as_json: bool,
    settings: Settings,
) -> None:
    """Turn the model in the result folder RUN into a student that passes no messages.

    The distilled student and an undistilled one are stored as ordinary runs, on the teacher's device.
    """
    run = one_run(run)
    first = finished_spec(run)
    if is_student(first):
        raise InputError(f"{run} is a student already. Name its teacher's run.")
    options = resolve_options(OPTIONS, parse_pairs(pairs), "student")
    if not (options["gamma"] or options["delta"]):
        raise InputError("With gamma=0 and delta=0 nothing is distilled. Raise one of them.")
    in_a_store = len(run.parents) > 3 and Store(run.parents[3]).path(first) == run
    store = Store(out or (run.parents[3] if in_a_store else Path("runs")))
    numbers = parse_numbers(seeds) if seeds else (first.seed,)
    with Launcher() as launcher:
        staged = launcher.call(f"{_WORKER}:stage_again", first, settings, launcher.folder)
        devices = launcher.call("gnnswap.runs.devices:find_devices", first.provenance["device"], _MEMORY_MB)
        slots = device_slots(devices, jobs, first.provenance["threads"], _MEMORY_MB)
        others = [dataclasses.replace(first, seed=n, staged_data=staged) for n in numbers if n != first.seed]
        runners = [partial(run_here, launcher, device, settings) for device in slots]
        teachers = sweep(others, runners, store, force=False)
        if first.seed in numbers:
            teachers.insert(0, Outcome(dataclasses.replace(first, staged_data=staged), read_record(run), run))
        folders = {teacher.spec.seed: teacher.path for teacher in teachers if teacher.ok}

        def teach(device: str, spec: RunSpec, folder: Path, progress: Progress) -> None:
            arguments = (spec, folders[spec.seed], device, settings, folder)
            launcher.call(f"{_WORKER}:train_student", *arguments, log=folder / LOG, on_progress=progress)

        specs = [spec for teacher in teachers if teacher.ok for spec in student_specs(teacher.spec, options)]
        students = sweep(specs, [partial(teach, device) for device in slots], store, force)
    if as_json or not all(outcome.ok for outcome in (*teachers, *students)):
        print_outcomes([*teachers, *students], as_json)
    _print_comparison(teachers, students[0::2], students[1::2])
    note(f"For intervals and verdicts: gnnswap report {store.root} --baseline {students[1].spec.layer}")


def _print_comparison(
    teachers: Sequence[Outcome], distilled: Sequence[Outcome], plain: Sequence[Outcome]
) -> None:
    def mean(outcomes: Sequence[Outcome], section: str, name: str) -> str:
        values = [outcome.record[section][name] for outcome in outcomes]
        return "undefined" if None in values else f"{fmean(values):.4g}"

    latency = "latency_ms_per_graph"
    # The teacher is timed again beside its student, as its own record may come from another machine.
    rows = [
        ("teacher", teachers, mean(distilled, "training", f"teacher_{latency}")),
        ("distilled student", distilled, mean(distilled, "cost", latency)),
        ("undistilled student", plain, mean(plain, "cost", latency)),
    ]
    spec, shown = teachers[0].spec, ("kendall_tau", "mae", "rmse")
    print_table(
        ["model", *shown, "parameters", "ms per graph"],
        [
            [
                name,
                *(mean(runs, "metrics", m) for m in shown),
                f"{runs[0].record['swap']['total_parameters']:,}",
                ms,
            ]
            for name, runs, ms in rows
        ],
        f"{spec.plugin} {spec.dataset} {spec.layer}: {spec.target} ({spec.data.labels} labels), "
        f"mean over seeds {', '.join(str(teacher.spec.seed) for teacher in teachers)}",
    )
    floor = mean(plain, "training", "rmse_floor")
    click.echo(f"A student sees only which nodes a graph has, so its RMSE cannot fall below {floor}.")
    for outcome in distilled:
        note(f"Stored in {outcome.path}")
