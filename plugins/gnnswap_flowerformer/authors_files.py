"""The preprocessed benchmarks that FlowerFormer's authors share, as data sets for every plugin."""

import dataclasses
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

import gnnswap
from gnnswap import DataFile, Dataset, DatasetInfo, Graph, InputError, Settings, Target
from gnnswap_flowerformer.structure import CELLS, masks_and_closures

_ORIGIN = "https://drive.google.com/drive/folders/1ilYaJOXej2s_83dccNCZu9s0A1OE2RWj"
_FIELDS = ("x", "edge_index", "y", "edge_masks", "dag_rr_edge_index")


def load(file: DataFile, prefixes: Sequence[str], targets: Sequence[str], settings: Settings) -> Dataset:
    """A list of `Data` or of pairs. The one-hot columns have no names, so they become op0, op1..."""
    path = gnnswap.obtain(file, settings)
    entries = [item if isinstance(item, list | tuple) else [item] for item in gnnswap.read_data_list(path)]
    for position, cells in enumerate(entries):
        if len(cells) != len(prefixes) or not all(_is_cell(cell, entries[0][0]) for cell in cells):
            raise InputError(
                f"{path} is not FlowerFormer's file: entry {position} should be {len(prefixes)} PyG Data "
                f"with {', '.join(_FIELDS)}, x one-hot and y one number. Get it from {_ORIGIN}."
            )
    width = entries[0][0].x.shape[1] if entries else 0
    dataset = Dataset.from_graphs(
        (_joined(str(position), cells, prefixes) for position, cells in enumerate(entries)),
        {targets[0]: [cells[0].y.item() for cells in entries]},
        vocabulary=[f"{prefix}op{code}" for prefix in prefixes for code in range(width)],
    )
    return dataclasses.replace(dataset, columns=_conventions(entries))


def _is_cell(cell: Any, first: Any) -> bool:
    if not all(hasattr(getattr(cell, name, None), "shape") for name in _FIELDS):
        return False
    x = cell.x.numpy()
    one_hot = x.ndim == 2 and ((x == 0) | (x == 1)).all() and (x.sum(1) == 1).all()
    return one_hot and x.shape[1:] == first.x.shape[1:] and cell.y.numel() == 1


def _joined(name: str, cells: Sequence[Any], prefixes: Sequence[str]) -> Graph:
    labels: list[str] = []
    edges = []
    for cell, prefix in zip(cells, prefixes, strict=True):
        edges.append(cell.edge_index.numpy().T + len(labels))
        labels += [f"{prefix}op{code}" for code in cell.x.numpy().argmax(1)]
    return Graph(name, np.concatenate(edges), labels)


def _conventions(entries: Sequence[Sequence[Any]]) -> dict[str, np.ndarray]:
    """The code that made the files is unpublished, so their masks and closures are compared with ours."""
    cells = [cell for entry in entries for cell in entry]
    loops = any(source == target for source, target in cells[0].dag_rr_edge_index.T.tolist())
    graphs = Dataset.from_graphs(_joined(str(position), [cell], [""]) for position, cell in enumerate(cells))
    other = [
        not np.array_equal(masks, cell.edge_masks.numpy())
        or sorted(cell.dag_rr_edge_index.T.tolist()) != closure.T.tolist()
        for cell, (masks, closure) in zip(cells, masks_and_closures(graphs, loops), strict=True)
    ]
    return {
        "closure_loops": np.full(len(entries), loops),
        "other_structure": np.reshape(other, (len(entries), -1)).sum(1) > 0,
    }


def _info(
    name: str, benchmark: str, summary: str, graphs: int, target: Target, cells: int = 1
) -> DatasetInfo:
    file = DataFile(f"flowerformer/{benchmark}.pt", origin=_ORIGIN)
    prefixes = tuple(f"{cell}/" for cell in CELLS) if cells == 2 else ("",)
    return DatasetInfo(
        name,
        summary,
        partial(load, file, prefixes),
        (target,),
        graphs,
        f"FlowerFormer's {benchmark}.pt",
        (file,),
    )


DATASETS = (
    _info(
        "nb101-flowerformer", "nb101", "FlowerFormer's subset of NAS-Bench-101", 14_580, Target("accuracy")
    ),
    _info(
        "nb301", "nb301", "NAS-Bench-301's trained two-cell genotypes", 56_968, Target("accuracy"), cells=2
    ),
    _info(
        "nbasr-flowerformer", "nbasr", "NAS-Bench-ASR as FlowerFormer encodes it", 8_242, Target("per", False)
    ),
)
