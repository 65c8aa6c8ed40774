"""The kinds of run by name, and the two things that a worker does with one."""

import json
import sys
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING

from gnnswap.errors import InputError
from gnnswap.kinds.custom import Custom
from gnnswap.kinds.kind import RunKind, Worker
from gnnswap.kinds.reference import ReferenceRun
from gnnswap.kinds.refit import Refit
from gnnswap.kinds.regression import Regression
from gnnswap.kinds.script.kind import ScriptRun
from gnnswap.kinds.student.kind import StudentRun
from gnnswap.kinds.trial import Trial
from gnnswap.machine import find_devices
from gnnswap.plan.spec import Kind, RunSpec
from gnnswap.plugins.sources import loaded_local_modules
from gnnswap.results.reading import read_model_record
from gnnswap.results.record import Measured, Record
from gnnswap.settings import Settings

if TYPE_CHECKING:
    from gnnswap.model.predictor import Predictor

KINDS: Mapping[Kind, type[RunKind]] = MappingProxyType(
    {
        "regression": Regression,
        "custom": Custom,
        "student": StudentRun,
        "script": ScriptRun,
        "reference": ReferenceRun,
        "trial": Trial,
        "refit": Refit,
    }
)


def run_in_worker(spec: RunSpec, worker: Worker) -> Measured:
    sys.path[:0] = worker.import_roots
    if worker.device != "cpu":
        from gnnswap.model.gpu_turns import gpu_turns

        gpu_turns()
    before = loaded_local_modules() if spec.files else {}
    measured = KINDS[spec.kind]().run(spec, worker)
    if spec.files and spec.kind != "script":
        _refuse_unhashed(spec, loaded_local_modules().keys() - before.keys())
    # A plugin's notes can hold anything. As JSON they cannot make the driver import torch.
    return replace(measured, training=json.loads(json.dumps(measured.training, allow_nan=False)))


def _refuse_unhashed(spec: RunSpec, imported: Iterable[Path]) -> None:
    """An edit to such a module would leave the run's hash as it is, and so go unnoticed."""
    from gnnswap.plugins.registry import Registry

    registry, scratch = Registry(spec.files), Path(tempfile.gettempdir()).resolve()
    installed = {
        file
        for plugin in registry.plugins
        if plugin not in registry.files.values()
        for file in plugin.sources
    }
    for file in sorted(
        set(imported) - installed - {Path(name).resolve() for name in (*spec.files, *spec.modules)}
    ):
        if not file.is_relative_to(scratch):  # which holds the checkout's copy, and code that PyG generates
            raise InputError(
                f"The run imported {file}, which could not be found beforehand and so is not in its hash. "
                "Change sys.path, and call import_module, at the top of the plugin's file."
            )


def reopen(folder: Path, device: str | None, settings: Settings) -> tuple[RunSpec, "Predictor"]:
    """A stored run's spec and model. This changes the working directory, so resolve other paths first."""
    record = read_model_record(folder.resolve())
    return record.spec, open_predictor(record, device, settings)


def open_predictor(record: Record, device: str | None, settings: Settings) -> "Predictor":
    """The model of a record with an absolute path. This changes the working directory too."""
    from gnnswap.model.predictor import Predictor

    assert record.path and record.path.is_absolute()
    host = KINDS[record.kind]().open_host(record.spec, find_devices(device or "cpu", 0)[0], settings)
    return Predictor.load(host, record.path)
