"""Bringing a finished run back to life, in a process of its own."""

import csv
from pathlib import Path

from gnnswap.data.graphs import Dataset
from gnnswap.distilling.specs import is_student
from gnnswap.distilling.student import student_host
from gnnswap.errors import InputError
from gnnswap.plugins.context import Prepared
from gnnswap.plugins.registry import Registry
from gnnswap.runs.devices import claim, find_devices
from gnnswap.runs.host import Host, open_host
from gnnswap.runs.predictor import Predictor
from gnnswap.runs.record import PREDICTIONS, finished_spec
from gnnswap.runs.spec import RunSpec
from gnnswap.runs.staging import load_dataset
from gnnswap.settings import Settings
from gnnswap.text import spreadsheet_text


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


def prepare_again(folder: Path, host: Host, dataset: Dataset) -> Prepared:
    """The split is made anew from the seed. Were it another, "held out" would include training graphs."""
    data = host.load_data(dataset)
    try:
        with (folder / PREDICTIONS).open(encoding="utf-8", newline="") as stream:
            scored = [row["id"] for row in csv.DictReader(stream)]
    except (OSError, KeyError, ValueError, csv.Error) as error:
        raise InputError(f"{folder / PREDICTIONS} cannot be read: {error!r}") from error
    if scored != list(map(spreadsheet_text, dataset.ids[data.split.test].tolist())):
        raise InputError(f"The split of {folder} cannot be made again. Train it anew with --force.")
    return data
