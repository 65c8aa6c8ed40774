"""Python objects as the rows of a file: SMILES, `Data`, dicts and data frames."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from gnnswap.data.user.faults import Fault, attempt
from gnnswap.data.user.graph_columns import GraphColumn, spelt_row
from gnnswap.data.user.records import record_row
from gnnswap.data.user.rows import FileRows, GraphRow, at, column_names, shown
from gnnswap.errors import InputError

_PLACE = "the input, item"


def object_rows(graphs: object, column: GraphColumn) -> FileRows:
    if isinstance(graphs, pd.DataFrame):
        return FileRows(_PLACE, _frame_rows(graphs, column))
    if _is_data(graphs) and hasattr(graphs, "to_data_list"):
        graphs = graphs.to_data_list()
    elif isinstance(graphs, str | Mapping) or _is_data(graphs):
        graphs = [graphs]
    if isinstance(graphs, bytes) or not (isinstance(graphs, Iterable) or hasattr(graphs, "__getitem__")):
        raise InputError(
            f"predict takes SMILES, Data objects, a DataFrame or a file, not {type(graphs).__name__}."
        )
    items = enumerate(iter(graphs))
    return FileRows(_PLACE, (attempt(number, {}, _row, number, item, column) for number, item in items))


def _frame_rows(frame: pd.DataFrame, column: GraphColumn) -> Iterator[GraphRow | Fault]:
    with at("the DataFrame, row", 0):
        names = column_names(map(str, frame.columns))
        if column.among(names) is None and (column.named or "nodes" not in names):
            raise InputError(f"The DataFrame does not have {column.wanted}")
    for number, cells in enumerate(frame.itertuples(index=False, name=None)):
        yield record_row(number, dict(zip(names, map(_plain, cells), strict=True)), column)


def _row(number: int, item: Any, column: GraphColumn) -> GraphRow | Fault:
    if _is_data(item):
        from gnnswap.data.user.data_lists import data_row  # it needs torch, which the caller has imported

        batch = item.get("batch")
        if hasattr(batch, "unique") and len(batch.unique()) > 1:
            return Fault(number, "it is a batch of several graphs. Give each as a Data of its own.")
        return data_row(number, item)
    if isinstance(item, Mapping):
        names = column_names(map(str, item))
        return record_row(number, dict(zip(names, map(_plain, item.values()), strict=True)), column)
    if (text := _plain(item)) is None or isinstance(text, str):
        kind = "arch" if text and text.lstrip().startswith("|") else "smiles"
        return spelt_row(number, {kind: text}, kind)
    return Fault(number, f"{shown(item)} is not a SMILES, a Data or a dict.")


def _is_data(item: object) -> bool:
    """No object is one until PyG has been imported."""
    module = sys.modules.get("torch_geometric.data")
    return module is not None and isinstance(item, module.Data)


def _plain(value: Any) -> Any:
    """`value` as JSON would have it."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [_plain(inner) for inner in value]
    if isinstance(value, Mapping):
        return {key: _plain(inner) for key, inner in value.items()}
    return None if pd.isna(value) is True else value
