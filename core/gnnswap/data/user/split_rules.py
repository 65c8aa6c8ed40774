"""`--split-by`: splits that follow from the graphs themselves."""

import dataclasses

import numpy as np

from gnnswap.data.graphs import Dataset
from gnnswap.data.user.molecules import scaffold
from gnnswap.errors import InputError

_TEST_SHARE = 0.2


def by_scaffold(graphs: Dataset, file: str) -> Dataset:
    if "smiles" not in graphs.columns:
        raise InputError(f"--split-by scaffold is for molecules, and {file} has no SMILES.")
    groups = np.array([scaffold(text) for text in graphs.columns["smiles"]], object)
    note = f"The split keeps each of {len(set(groups)):,} scaffolds on one side."
    return dataclasses.replace(
        graphs, columns={**graphs.columns, "group": groups}, notes=(*graphs.notes, note)
    )


def by_size(graphs: Dataset, file: str) -> Dataset:
    """Test on about the largest fifth. Graphs of one size, and so duplicates, stay on one side."""
    sizes, counts = np.unique(graphs.node_counts, return_counts=True)
    at_least = np.cumsum(counts[::-1])[::-1]
    possible = (at_least >= 2) & (at_least <= len(graphs) - 2)
    if not possible.any():
        raise InputError(f"{file}: --split-by size needs 2 graphs that are larger than 2 others.")
    cut = sizes[possible][np.abs(at_least[possible] - _TEST_SHARE * len(graphs)).argmin()]
    split = np.where(graphs.node_counts >= cut, "test", "train")
    note = f"The test graphs are those with at least {cut:,} nodes, and training takes smaller ones."
    return dataclasses.replace(
        graphs, columns={**graphs.columns, "split": split}, notes=(*graphs.notes, note)
    )
