"""Bringing a finished run back to life, in a process of its own."""

from pathlib import Path

from gnnswap.data.graphs import Dataset
from gnnswap.distilling.specs import is_student
from gnnswap.distilling.student import student_host
from gnnswap.errors import InputError
from gnnswap.plugins.registry import Registry
from gnnswap.runs.devices import claim, find_devices
from gnnswap.runs.host import open_host
from gnnswap.runs.predictor import Predictor
from gnnswap.runs.record import finished_spec
from gnnswap.runs.spec import RunSpec
from gnnswap.runs.staging import load_dataset
from gnnswap.settings import Settings


def reopen(folder: Path, device: str | None, settings: Settings) -> tuple[RunSpec, Predictor]:
    """The run's spec and trained model. It changes the working directory, so resolve other paths first."""
    folder = folder.resolve()
    spec = finished_spec(folder)
    device = find_devices(device or "cpu", 0)[0]
    host = (
        student_host(spec, claim(device), settings) if is_student(spec) else open_host(spec, device, settings)
    )
    return spec, Predictor.load(host, folder)


def training_data(spec: RunSpec, settings: Settings) -> Dataset:
    """The data set that a run was trained on, provided that it has not changed since."""
    registry, file = Registry(spec.files), spec.data_file
    info = registry.dataset(file.path, file.options) if file else registry.dataset(spec.dataset)
    dataset = load_dataset(info, (spec.target, spec.train_target), settings)
    if dataset.checksum() != spec.provenance["data_checksum"]:
        raise InputError(f"The data set {spec.dataset} has changed since this run was trained.")
    return dataset
