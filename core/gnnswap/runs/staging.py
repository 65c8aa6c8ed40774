"""Loading a data set once for a command, for all of its runs to read."""

import dataclasses
import importlib.util
import pickle
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gnnswap.data.graphs import Dataset
from gnnswap.data.info import DatasetInfo
from gnnswap.data.structure import fingerprints, is_chains
from gnnswap.errors import InputError, Unavailable
from gnnswap.pointers import resolve
from gnnswap.runs.spec import DataSummary
from gnnswap.settings import Settings


@dataclass(frozen=True)
class Staged:
    dataset: Dataset
    summary: DataSummary
    checksum: str
    path: Path


def load_dataset(info: DatasetInfo, targets: tuple[str, ...], settings: Settings) -> Dataset:
    """The data set with these targets and no other, so that none can stand in for another."""
    for package in info.requires:
        if importlib.util.find_spec(package) is None:
            raise Unavailable(f"Data set {info.name} needs an optional package: pip install {package}")
    names = tuple(dict.fromkeys(info.target(name).name for name in targets))
    dataset: Dataset = resolve(info.load)(names, settings)
    for name in names:
        labels = dataset.target(name)
        if labels.shape != (len(dataset),):
            raise InputError(f"{info.name} has {len(dataset):,} graphs but {labels.size:,} values of {name}.")
        if not np.isfinite(labels).all():
            raise InputError(
                f"{info.name}: graph {dataset.ids[~np.isfinite(labels)][0]} has no finite {name}."
            )
    return dataclasses.replace(dataset, targets={name: dataset.targets[name] for name in names})


def stage(info: DatasetInfo, target: str, train_target: str, settings: Settings, folder: Path) -> Staged:
    dataset = load_dataset(info, (target, train_target), settings)
    summary = DataSummary(
        family=info.family,
        graphs=len(dataset),
        mean_nodes=float(dataset.node_counts.mean()),
        mean_edges=float(dataset.edge_counts.mean()),
        chains=is_chains(dataset),
        labels=info.target(target).labels,
        higher_is_better=info.target(target).higher_is_better,
        train_higher_is_better=info.target(train_target).higher_is_better,
    )
    checksum = dataset.checksum()
    path = folder / f"{checksum}.pickle"
    if not path.exists():
        with path.open("wb") as stream:
            pickle.dump((dataset, fingerprints(dataset)), stream, pickle.HIGHEST_PROTOCOL)
    return Staged(dataset, summary, checksum, path)


def read_staged(path: Path | None) -> tuple[Dataset, np.ndarray]:
    """The data set and its graphs' fingerprints. Only `stage` writes this file, in a private folder."""
    assert path is not None
    with path.open("rb") as stream:
        return pickle.load(stream)
