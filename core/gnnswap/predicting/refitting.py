"""`refit` from start to end: plan, train on all the graphs, keep."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from gnnswap.errors import GnnswapError, InputError
from gnnswap.execute.engine import Engine
from gnnswap.plan.request import PlanContext
from gnnswap.plan.spec import RESULTS_VERSIONS, RunSpec
from gnnswap.plugins.registry import Registry
from gnnswap.predicting.ensemble import BEST, Evidence, check_replaceable, keep
from gnnswap.predicting.held_out import HeldOut
from gnnswap.predicting.models import Models
from gnnswap.results.record import LOG, Record
from gnnswap.results.store import Store, safe_name
from gnnswap.text import counted

_LONG_SECONDS = 600


def default_folder(models: Models) -> Path:
    first = models.runs[0]
    assert first.path
    if not models.manifest:
        return Path("runs", safe_name(f"refit-{first.dataset}-{first.layer}"))
    folder = first.path.parent
    name = folder.resolve().name
    return folder.resolve().with_name("refit" if name == BEST else f"{name}-refit")


def refit(engine: Engine, models: Models, train_size: int | None, out: Path) -> None:
    """Train each model's recipe again, and keep the new models in `out` with the old ones' evidence."""
    runs = models.runs
    specs = _refit_specs(models, train_size)
    check_replaceable(out, specs[0])
    held_out = HeldOut.of(runs)
    specs = engine.plan(_restaged, specs, models.import_roots)
    engine.say(_forecast(runs, train_size or runs[0].data.graphs or 0))
    outcomes = engine.run(specs, Store(out.resolve().parent).refits())
    for record in (outcome.record for outcome in outcomes):
        if not record.ok:
            log = f" See {record.path / LOG}" if record.path else ""
            raise GnnswapError(f"The refit of {record} failed, so nothing is kept. {record.error}{log}")
    refits = [_with_files(each.record, each.spec.files) for each in outcomes]
    keep(refits, out, Evidence.of(held_out, refits), runs)


def _with_files(record: Record, files: tuple[str, ...]) -> Record:
    """A stored refit that is reused names the plugin files where they were then, and they may have moved."""
    return replace(record, files=files) if len(files) == len(record.files) else record


def _refit_specs(models: Models, train_size: int | None) -> list[RunSpec]:
    if models.is_refit:
        raise InputError("This is a refit already. Name the runs or the ensemble that it was made from.")
    graphs, most = models.runs[0].data.graphs or 0, max(run.split.train or 0 for run in models.runs)
    if train_size is not None and not most <= train_size <= graphs:
        raise InputError(
            f"--train-size must be from {most:,} to {graphs:,}, the size of the data. The held-out scores "
            f"are those of training on {most:,} graphs, and would flatter a model with fewer."
        )
    specs: list[RunSpec] = []
    for run in models.runs:
        if run.kind == "student":
            raise InputError(f"{run.path} is a student, which cannot be refitted. Name its teacher's run.")
        spec = run.spec.as_trained()
        recipe = {**spec.recipe, "train_size": 1.0 if train_size in (None, graphs) else train_size}
        # Runs that differ only in their split would now be one model.
        taken = {each.seed for each in specs if (each.plugin, each.layer) == (spec.plugin, spec.layer)}
        seed = max(taken) + 1 if spec.seed in taken else spec.seed
        specs.append(
            replace(spec, kind="refit", task_type="refit", recipe=recipe, seed=seed, changed_from=None)
        )
    return specs


def _restaged(context: PlanContext, specs: Sequence[RunSpec], import_roots: Sequence[str]) -> list[RunSpec]:
    """In a worker: the specs with their data loaded again, for the machine that will run them."""
    from gnnswap.model.training_data import training_data

    sys.path[:0] = import_roots
    planned = []
    for spec in specs:
        registry, origin = Registry(spec.files), spec.provenance
        info = registry.host(spec.plugin).info
        if (origin.results_version, origin.plugin_results_version) != (
            RESULTS_VERSIONS["regression"],
            info.results_version,
        ):
            raise InputError(
                f"{spec} was trained by another release, in which its recipe gave another model. Its scores "
                "would not describe a refit. Train it again with `gnnswap run` or `gnnswap select`."
            )
        machine = context.machine(info.memory_mb)
        origin = replace(
            origin,
            results_version=RESULTS_VERSIONS["refit"],
            versions=machine.versions,
            device=machine.device,
        )
        planned.append(replace(spec, provenance=origin, modules=registry.modules, memory_mb=info.memory_mb))
    staged = training_data(specs[0], context.settings).write(context.folder)
    return [replace(spec, staged_data=staged) for spec in planned]


def _forecast(runs: Sequence[Record], graphs: int) -> str:
    before = max(run.split.train or 0 for run in runs)
    text = f"Training {counted(len(runs), 'model')} on {graphs:,} graphs. The runs had {before:,}."
    seconds = sum((run.cost.train_seconds or 0) * graphs / (run.split.train or graphs) for run in runs)
    if seconds < _LONG_SECONDS:
        return text
    total = timedelta(seconds=round(seconds))
    return f"{text} At their pace that takes {total} in all. --train-size sets a limit."
