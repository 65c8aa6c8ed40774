"""Integer feature columns, as OGB and MoleculeNet store atoms and bonds, read as categories."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from gnnswap.data.columns import Column, blocks, total_width
from gnnswap.data.graphs import Dataset
from gnnswap.data.user import limits
from gnnswap.text import counted

_EXACT = 2**24
"""From here on, single precision rounds different integers to one value."""


def with_categories(graphs: Dataset, of_nodes: bool, of_edges: bool) -> Dataset:
    """For training: the values that these graphs have become the categories."""
    nodes = _columns(graphs.features, "x") if of_nodes else ()
    edges = _columns(graphs.edge_features, "edge_attr") if of_edges else ()
    notes = [_note(columns, name) for columns, name in ((nodes, "x"), (edges, "edge_attr")) if columns]
    return replace(one_hot(graphs, nodes, edges), notes=(*graphs.notes, *notes))


def one_hot(graphs: Dataset, nodes: tuple[Column, ...], edges: tuple[Column, ...]) -> Dataset:
    """With no columns, the features stay as they are."""
    limits.check_values(
        graphs.place, len(graphs.codes) * total_width(nodes) + len(graphs.edges) * total_width(edges)
    )
    return replace(
        graphs,
        features=_expanded(graphs.features, nodes),
        edge_features=_expanded(graphs.edge_features, edges),
        node_columns=nodes,
        edge_columns=edges,
    )


def as_numbers(graphs: Dataset) -> Dataset:
    """The inverse of `one_hot`, for graphs with no conditions."""
    return replace(
        graphs,
        features=_collapsed(graphs.features, graphs.node_columns),
        edge_features=_collapsed(graphs.edge_features, graphs.edge_columns),
        node_columns=(),
        edge_columns=(),
    )


def unseen_integers(
    features: np.ndarray, ptr: np.ndarray, columns: Sequence[Column]
) -> Iterator[tuple[int, str]]:
    """The graphs with a category that no training graph had, each with the reason."""
    for column, values in zip(columns, features.T, strict=False):
        if column.categories:
            rows = np.flatnonzero(~np.isin(values, _values(column.trained)))
            owners, first = np.unique(np.searchsorted(ptr, rows, side="right") - 1, return_index=True)
            for owner, value in zip(owners.tolist(), values[rows[first]].tolist(), strict=True):
                why = f"the value {value:.8g} in {column.name} is unseen in training"
                yield owner, f"{why}, so the model cannot score this graph. Train on some that have it."


def _columns(features: np.ndarray, name: str) -> tuple[Column, ...]:
    columns = []
    for position, values in enumerate(map(np.unique, features.T)):
        few = 0 < len(values) <= limits.INTEGER_CATEGORIES and np.abs(values).max() < _EXACT
        categories = tuple(str(int(value)) for value in values) if few else ()
        columns.append(Column(f"column {position} of {name}", categories))
    return tuple(columns)


def _note(columns: Sequence[Column], name: str) -> str:
    numbers = sum(not column.categories for column in columns)
    rest = f", apart from {counted(numbers, 'column')} with very many or very large values" if numbers else ""
    return f"The integer columns of {name} are categories{rest}. If they are amounts, save {name} as floats."


def _values(categories: Sequence[str]) -> np.ndarray:
    return np.array(list(map(int, categories)), np.float32)


def _expanded(features: np.ndarray, columns: Sequence[Column]) -> np.ndarray:
    parts = [
        values[:, None] == _values(column.categories) if column.categories else values[:, None]
        for column, values in zip(columns, features.T, strict=False)
    ]
    return np.hstack(parts, dtype=np.float32) if columns else features


def _collapsed(features: np.ndarray, columns: Sequence[Column]) -> np.ndarray:
    parts = [
        _values(column.categories)[block.argmax(axis=1)] if column.categories else block[:, 0]
        for column, block in blocks(columns, features)
    ]
    return np.column_stack(parts) if columns else features
