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
from gnnswap.plan.spec import DataSummary
from gnnswap.pointers import resolve
from gnnswap.settings import Settings


@dataclass(frozen=True)
class Staged:
    dataset: Dataset
    summary: DataSummary
    checksum: str
    path: Path


def load_dataset(info: DatasetInfo, targets: tuple[str, ...], settings: Settings) -> Dataset:
    """The data set with only these targets, so that a plugin cannot train on another by mistake."""
    for package in info.requires:
        if importlib.util.find_spec(package) is None:
            raise Unavailable(f"Data set {info.name} needs an optional package: pip install {package}")
    equations = {name: info.equation(name) for name in targets}
    terms: list[str] = []
    for name, equation in equations.items():
        terms += [term.name for term in equation.terms] if equation else [name]
    dataset: Dataset = resolve(info.load)(tuple(dict.fromkeys(terms)), settings)
    stored = {name: _checked(info, dataset, name, dataset.target(name)) for name in terms}
    labels = {
        name: _checked(info, dataset, name, equation.evaluate(stored)) if equation else stored[name]
        for name, equation in equations.items()
    }
    return dataclasses.replace(dataset, targets=labels)


def _checked(info: DatasetInfo, dataset: Dataset, name: str, labels: np.ndarray) -> np.ndarray:
    if labels.shape != (len(dataset),):
        raise InputError(f"{info.name} has {len(dataset):,} graphs but {labels.size:,} values of {name}.")
    if not np.isfinite(labels).all():
        raise InputError(
            f"{info.name}: {dataset.where(int(np.isfinite(labels).argmin()))} has no finite {name}."
        )
    return labels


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
    return Staged(dataset, summary, checksum, write_staged(dataset, checksum, folder))


def write_staged(dataset: Dataset, checksum: str, folder: Path) -> Path:
    path = folder / f"{checksum}.pickle"
    if not path.exists():
        with path.open("wb") as stream:
            pickle.dump(dataset, stream, pickle.HIGHEST_PROTOCOL)
            pickle.dump(fingerprints(dataset), stream, pickle.HIGHEST_PROTOCOL)
    return path


def read_staged(path: Path | None) -> tuple[Dataset, np.ndarray]:
    """The data set and its graphs' fingerprints. Unpickling is safe, as the folder is private."""
    assert path is not None
    with path.open("rb") as stream:
        return pickle.load(stream), pickle.load(stream)
