"""What both the command line and notebooks call.

Modules that need numpy, scipy or pandas are imported on use, so that a command's workers start at once.
"""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gnnswap.data.info import FILE_OPTIONS_ONLY, FileOptions
from gnnswap.errors import InputError
from gnnswap.execute.engine import Engine, Outcome
from gnnswap.kinds.student.planning import restage, student_specs
from gnnswap.layers.info import UPSTREAM
from gnnswap.options import Value
from gnnswap.plan.quick import needs_torch, plan_in_worker
from gnnswap.plan.request import Plan, Request
from gnnswap.plan.study import checked_file_options, read_study, study_requests
from gnnswap.results.breakdown import By
from gnnswap.results.comparisons import Pair, read_comparisons, save_comparisons
from gnnswap.results.reading import read_results
from gnnswap.results.record import Record
from gnnswap.results.store import Store
from gnnswap.search.budget import CANDIDATES, DEFAULT_BUDGET, Limits
from gnnswap.search.tuning import run_specs
from gnnswap.settings import Settings
from gnnswap.terminal import note

if TYPE_CHECKING:
    from pandas import DataFrame

    from gnnswap.analysis.summary import Analysis
    from gnnswap.data.graphs import Dataset
    from gnnswap.search.answer import Selection


def load_dataset(name: str | Path, target: str | None = None, **options: Any) -> Dataset:
    """A named data set or a file, with one target: by default its first.

    `options` are a study's keys about a file, such as `features=["temperature"]` or `skip_faulty=True`.
    """
    from gnnswap.plan import staging
    from gnnswap.plugins.registry import Registry

    given = {key: value for key, value in options.items() if value is not None}
    file_options = checked_file_options(given, "load_dataset")
    info = Registry().dataset(str(name), file_options)
    if file_options != FileOptions() and not info.path:
        raise InputError(FILE_OPTIONS_ONLY)
    chosen = info.target(target or info.default_target())
    dataset = staging.load_dataset(info, (chosen.name,), Settings.from_environment())
    for text in dataset.notes:
        note(f"{info.name}: {text}")
    return dataset


def run_study(
    study: str | Path | Mapping[str, Any],
    out: str | Path = "runs",
    *,
    device: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
) -> DataFrame:
    """Run a study file, or a dict with the same keys. Gives a row for each of its runs, failed ones too."""
    from gnnswap.report.frames import frame_of

    requests = (
        study_requests(study, "the study", Path()) if isinstance(study, Mapping) else read_study(Path(study))
    )
    store = Store(Path(out), use_table=True)
    with Engine(Settings.from_environment(), device, jobs, scheduler) as engine:
        return frame_of(run_plan(engine, plan_runs(engine, requests), store, force))


def select(
    dataset: str | Path | None = None,
    *,
    plugin: str | Path | None = None,
    layers: Sequence[str] = ("all",),
    budget: str | float | None = DEFAULT_BUDGET,
    max_latency: float | None = None,
    out: str | Path | None = None,
    device: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    **keys: Any,
) -> Selection:
    """As `gnnswap select`. `budget` may be in seconds. `keys` are a study file's, such as `metric`."""
    limits = Limits.of(budget, max_latency)
    named = {key: [str(name)] for key, name in (("datasets", dataset), ("plugins", plugin)) if name}
    requests = study_requests({"tune": CANDIDATES, **keys, **named, "layers": layers}, "select", Path())
    if len(requests) > 1 or not requests[0].search or "seeds" in keys:
        raise InputError("select takes one task with `tune` above 0, and chooses its own seeds.")
    engine = Engine(Settings.from_environment(), device, jobs, scheduler)
    return run_selection(engine, requests[0], limits, Path(out) if out else None)


def run_selection(engine: Engine, request: Request, limits: Limits, out: Path | None) -> Selection:
    """Opens and closes `engine`, as the CPU time of its workers is known only when they have ended."""
    before = sum(os.times()[:4])
    request = replace(
        request, layers=(UPSTREAM, *request.layers), overrides={"split_seed": 0, **request.overrides}
    )
    if str(request.overrides["split_seed"]).strip() == "-1":
        raise InputError("select works on one split, so split_seed must be 0 or more.")
    with engine:
        from gnnswap.search.selecting import select_from  # imported while the engine's server starts

        selection = select_from(engine, request, plan_runs(engine, [request]).specs, limits, out)
    return replace(selection, cpu_seconds=selection.cpu_seconds + sum(os.times()[:4]) - before)


def load_results(folder: str | os.PathLike[str] = "runs") -> DataFrame:
    """A row for each run under `folder`, failed ones too. A file that cannot be read gives a warning.

    Metrics are columns under their own names, and recipe options are `recipe.<name>`. `record` holds the
    whole of result.json as text.
    """
    from gnnswap.report.frames import frame_of

    problems: list[str] = []
    frame = frame_of(read_results(Path(folder).expanduser(), problems))
    _warn(problems)
    return frame


def compare(
    results_or_folder: DataFrame | str | os.PathLike[str] = "runs",
    metric: str | None = None,
    baseline: str = UPSTREAM,
    comparisons: Sequence[Pair] | None = None,
    by: By | None = None,
) -> DataFrame:
    """The rows of `gnnswap report --format csv`, for a folder or for any rows of `load_results`.

    Only a frame's `record` column is read, so edits to its other columns change nothing. `comparisons` are
    (layer, against) pairs declared beforehand; a folder's own are used by default. `by` is size or group.
    """
    from gnnswap.analysis.summary import analyse, broken_down
    from gnnswap.report.frames import comparison_frame, records_of

    if isinstance(results_or_folder, str | os.PathLike):
        analysis = analyse_folder(Path(results_or_folder).expanduser(), metric, baseline, comparisons)
    else:
        analysis = analyse(records_of(results_or_folder), metric, baseline, comparisons or ())
    analysis = broken_down(analysis, by) if by else analysis
    _warn(analysis.skipped)
    return comparison_frame(analysis)


def analyse_folder(
    place: Path, metric: str | None = None, baseline: str = UPSTREAM, pairs: Sequence[Pair] | None = None
) -> Analysis:
    """Analyse a folder or a packed table. `pairs` default to those that its study declared."""
    from gnnswap.analysis.summary import analyse

    problems: list[str] = []
    records = read_results(place, problems)
    try:
        pairs = read_comparisons(place.parent if place.is_file() else place) if pairs is None else pairs
    except InputError as error:
        problems.append(str(error))
    return analyse(records, metric, baseline, pairs or (), problems)


def plan_runs(engine: Engine, requests: Sequence[Request]) -> Plan:
    plan = engine.plan(plan_in_worker, requests, needs_torch=any(map(needs_torch, requests)))
    for reason in plan.skipped:
        note(f"Skipped: {reason}")
    for dataset, text in dict.fromkeys(
        (spec.dataset, text) for spec in plan.specs for text in spec.data.notes
    ):
        note(f"{dataset}: {text}")
    return plan


def run_plan(engine: Engine, plan: Plan, store: Store, force: bool) -> list[Record]:
    store.create()
    save_comparisons(plan.comparisons, store.root)
    return [outcome.record for outcome in run_specs(engine, plan.specs, store, force)]


def distill(
    engine: Engine,
    first: Record,
    seeds: Sequence[int],
    options: Mapping[str, Value],
    store: Store,
    force: bool,
) -> tuple[list[Record], list[Record]]:
    """The teacher at each seed, trained if it is missing; then a distilled and a plain student of each."""
    spec = engine.plan(restage, first.spec)
    others = run_specs(engine, [replace(spec, seed=seed) for seed in seeds if seed != first.seed], store)
    teachers = [Outcome(spec, first), *others] if first.seed in seeds else others
    specs = [s for t in teachers if t.record.ok for s in student_specs(t.spec, t.record.path, options)]
    return [each.record for each in teachers], [each.record for each in engine.run(specs, store, force)]


def _warn(problems: Iterable[str]) -> None:
    for problem in problems:
        warnings.warn(f"Skipped: {problem}", stacklevel=3)
