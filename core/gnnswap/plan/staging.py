"""Loading a data set once for a command, for all of its runs to read."""

import dataclasses
import importlib.util
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gnnswap.data.graphs import Dataset
from gnnswap.data.info import DatasetInfo
from gnnswap.data.sameness import assign_blocks, identities, keep_together, named_groups
from gnnswap.data.structure import is_chains
from gnnswap.data.user.notes import file_notes
from gnnswap.errors import InputError, Unavailable
from gnnswap.plan import mapped
from gnnswap.plan.spec import DataSummary
from gnnswap.pointers import resolve
from gnnswap.settings import Settings


@dataclass(frozen=True)
class Staged:
    """A data set, ready for all the runs of a command."""

    dataset: Dataset
    same: np.ndarray
    """Equal for graphs that stand for the same thing."""
    blocks: np.ndarray
    groups: np.ndarray | None
    """The name of each graph's group, if the groups mean something to a reader."""

    @classmethod
    def of(cls, dataset: Dataset, family: str, join_twins: bool) -> "Staged":
        same = identities(dataset, family)
        groups = named_groups(dataset, same)
        if join_twins and "split" not in dataset.columns:
            dataset = keep_together(dataset, same)
        return cls(dataset, same, assign_blocks(dataset, same), groups)

    def write(self, folder: Path) -> Path:
        with tempfile.NamedTemporaryFile(suffix=".pickle", dir=folder, delete=False) as stream:
            mapped.dump(self, stream)
        return Path(stream.name)


def read_staged(path: Path | None) -> Staged:
    """Unpickling is safe, as only `Staged.write` makes the file, in a private folder."""
    assert path is not None
    with path.open("rb") as stream:
        return mapped.load(stream)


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


def summarise(info: DatasetInfo, dataset: Dataset, target: str, train_target: str) -> DataSummary:
    return DataSummary(
        family=info.family,
        graphs=len(dataset),
        mean_nodes=float(dataset.node_counts.mean()),
        mean_edges=float(dataset.edge_counts.mean()),
        chains=is_chains(dataset),
        labels=info.target(target).labels,
        higher_is_better=info.target(target).higher_is_better,
        train_higher_is_better=info.target(train_target).higher_is_better,
        notes=tuple(file_notes(info, dataset)) if info.path else dataset.notes,
    )
