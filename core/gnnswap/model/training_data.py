"""Loading the data set of a stored run again, and making its split again."""

import csv
from pathlib import Path

from gnnswap.data.graphs import Dataset
from gnnswap.data.sameness import keep_together
from gnnswap.data.structure import fingerprints
from gnnswap.data.user import molecules
from gnnswap.data.user.integers import as_numbers
from gnnswap.errors import InputError
from gnnswap.model.host import Host
from gnnswap.plan.spec import RunSpec
from gnnswap.plan.staging import Staged, load_dataset
from gnnswap.plugins.context import Prepared
from gnnswap.plugins.registry import Registry
from gnnswap.results.record import PREDICTIONS
from gnnswap.settings import Settings
from gnnswap.text import spreadsheet_text


def training_data(spec: RunSpec, settings: Settings) -> Staged:
    """The data set that a run was trained on, provided that it has not changed since."""
    registry, file = Registry(spec.files), spec.data_file
    info = registry.dataset(file.path, file.options) if file else registry.dataset(spec.dataset)
    dataset = load_dataset(info, (spec.target, spec.train_target), settings)
    if dataset.checksum() != spec.provenance.data_checksum:
        dataset = _as_in_format_1(dataset, spec.data.family)
        if dataset.checksum() != spec.provenance.data_checksum:
            raise InputError(f"The data set {spec.dataset} has changed since this run was trained.")
    return Staged.of(dataset, spec.data.family, join_twins=bool(file) and spec.provenance.results_version > 1)


def _as_in_format_1(dataset: Dataset, family: str) -> Dataset:
    """Integer features were numbers then, and stereoisomers were copies of one graph."""
    if family != molecules.FAMILY:
        return as_numbers(dataset)
    flat = molecules.without_stereo(dataset)
    return flat if "split" in flat.columns else keep_together(flat, fingerprints(flat))


def prepare_again(folder: Path, host: Host, dataset: Dataset) -> Prepared:
    """Redo the run's split from its seed. A different split is refused: it would score training graphs."""
    data = host.load_data(dataset)
    try:
        with (folder / PREDICTIONS).open(encoding="utf-8", newline="") as stream:
            scored = [row["id"] for row in csv.DictReader(stream)]
    except (OSError, KeyError, ValueError, csv.Error) as error:
        raise InputError(f"{folder / PREDICTIONS} cannot be read: {error!r}") from error
    if scored != list(map(spreadsheet_text, dataset.ids[data.split.test].tolist())):
        raise InputError(f"The split of {folder} cannot be made again. Train it anew with --force.")
    return data
