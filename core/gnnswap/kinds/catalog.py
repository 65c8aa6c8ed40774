"""The kinds of run by name, and the two things that a worker does with one."""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING

from gnnswap.kinds.custom import Custom
from gnnswap.kinds.kind import RunKind, Worker
from gnnswap.kinds.reference import ReferenceRun
from gnnswap.kinds.regression import Regression
from gnnswap.kinds.script.kind import ScriptRun
from gnnswap.kinds.student.kind import StudentRun
from gnnswap.machine import find_devices
from gnnswap.plan.spec import Kind, RunSpec
from gnnswap.results.reading import read_model_record
from gnnswap.results.record import Measured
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
    }
)


def run_in_worker(spec: RunSpec, worker: Worker) -> Measured:
    measured = KINDS[spec.kind]().run(spec, worker)
    # A plugin's notes can hold anything. As JSON they cannot make the driver import torch.
    return replace(measured, training=json.loads(json.dumps(measured.training, allow_nan=False)))


def reopen(folder: Path, device: str | None, settings: Settings) -> tuple[RunSpec, "Predictor"]:
    """A stored run's spec and model. This changes the working directory, so resolve other paths first."""
    from gnnswap.model.predictor import Predictor

    folder = folder.resolve()
    spec = read_model_record(folder).spec
    host = KINDS[spec.kind]().open_host(spec, find_devices(device or "cpu", 0)[0], settings)
    return spec, Predictor.load(host, folder)
