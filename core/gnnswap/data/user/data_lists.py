"""A `.pt` file that holds a list of PyG `Data`, or an `InMemoryDataset`."""

import math
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch_geometric.data import Data

from gnnswap.data.graphs import Graph
from gnnswap.data.pyg_pickle import read_data_list
from gnnswap.data.user import limits
from gnnswap.data.user.faults import BadRow, Fault, attempt
from gnnswap.data.user.graph_columns import GraphColumn
from gnnswap.data.user.numbers import NotALabel
from gnnswap.data.user.packing import check_node_count
from gnnswap.data.user.rows import FileRows, GraphRow, column_names, shown
from gnnswap.errors import InputError


def read_pt(path: Path, column: GraphColumn) -> FileRows:
    if column.named:
        raise InputError(f"{path} holds its graphs as tensors, so --molecule-column does not apply to it.")
    return FileRows(f"{path}, item", _rows(path))


def _rows(path: Path) -> Iterator[GraphRow | Fault]:
    limits.check_archive(path)
    items = read_data_list(path)
    # Tensors can share their storage, so a small file can hold a huge number of values.
    if len(items) > limits.LINES or sum(map(_size, items)) > limits.VALUES:
        raise InputError(f"{path} is over the limit of {limits.LINES:,} graphs or {limits.VALUES:,} numbers.")
    not_a_label = _why_y_is_no_label([data for data in items if isinstance(data, Data)])
    for position, data in enumerate(items):
        if isinstance(data, Data):
            yield attempt(position, {"id": data.get("id")}, _row, position, data, not_a_label)
        else:
            yield Fault(position, "it is a list, not a Data. Save one flat list.")


def data_row(position: int, data: Data) -> GraphRow | Fault:
    """For a graph that is only to be scored, whose label does not matter."""
    return attempt(position, {"id": data.get("id")}, _row, position, data, NotALabel("It is not read."))


def _why_y_is_no_label(items: list[Data]) -> NotALabel | None:
    labelled = [(data, data.y.shape) for data in items if _is_array(data.get("y"))]
    sizes = {math.prod(shape) for _, shape in labelled}
    remedy = "gnnswap predicts a number for each whole graph. Give several labels the shape [1, labels]."
    for part in ("node", "edge"):
        rows = [(shape[0] if shape else 1, _count(data, part)) for data, shape in labelled]
        if all(has == wanted for has, wanted in rows) and any(has > 1 for has, _ in rows):
            return NotALabel(f"y has a value for each {part}, but {remedy}")
    return (
        NotALabel(f"y has more values in some graphs than in others, but {remedy}")
        if len(sizes) > 1
        else None
    )


def _count(data: Data, part: str) -> object:
    values, axis = (data.get("x"), 0) if part == "node" else (data.get("edge_index"), -1)
    return values.shape[axis] if _is_array(values) and values.ndim else data.to_dict().get(f"num_{part}s")


def _size(data: object) -> int:
    if not isinstance(data, Data):
        return 0
    attributes = data.to_dict()
    count = attributes.get("num_nodes")
    sizes = (np.prod(value.shape, dtype=float) for value in attributes.values() if _is_array(value))
    return int(sum(sizes)) + (max(count, 0) if isinstance(count, int) else 0)


def _row(position: int, data: Data, not_a_label: NotALabel | None) -> GraphRow:
    given = data.to_dict()
    attributes = dict(zip(column_names(map(str, given)), given.values(), strict=True))
    x, count, edge_index = (attributes.pop(name, None) for name in ("x", "num_nodes", "edge_index"))
    labels, features = _nodes(x, count)
    if edge_index is None:
        raise BadRow("it has no edge_index. For a graph with no edges, give one of shape [2, 0].")
    edges = _array(edge_index, "edge_index")
    if edges.size and (edges.ndim != 2 or len(edges) != 2):
        raise BadRow(f"edge_index has shape {list(edges.shape)}, not [2, edges].")
    name = next((name for name in ("edge_attr", "edge_weight") if attributes.get(name) is not None), None)
    edge_features = _columns(_array(attributes.pop(name), name), name) if name else None
    integers = (_has_integers(features), name == "edge_attr" and _has_integers(edge_features))

    values: dict[str, object] = {}
    for name, value in attributes.items():
        if name == "y" and not_a_label:
            values[name] = not_a_label
        elif isinstance(value, np.generic) or (_is_array(value) and np.prod(value.shape) == 1):
            values[name] = value.item()
        elif name == "y" and _is_array(value):
            values.update(_several_labels(_array(value, name)))
        elif name == "y" and isinstance(value, list) and len(value) == 1:
            values[name] = value[0]
        elif isinstance(value, str | int | float):
            values[name] = value
    unused = tuple(name for name in attributes if name not in values and f"{name}0" not in values)
    graph = Graph("", edges.T.reshape(-1, 2), labels, features, edge_features)
    return GraphRow(position, graph, values, unused, integers=integers)


def _has_integers(features: np.ndarray | None) -> bool:
    return features is not None and features.dtype.kind in "iu"


def _nodes(x: Any, count: Any) -> tuple[list[str], np.ndarray | None]:
    """One whole number a node is a label, as in PyG's ZINC; anything else is features."""
    if x is None:
        if not isinstance(count, int):
            raise BadRow("it has neither x nor num_nodes, so its nodes cannot be counted.")
        check_node_count(count)
        return ["node"] * count, None
    matrix = _columns(_array(x, "x"), "x")
    check_node_count(len(matrix))
    if count is not None and not (isinstance(count, int) and count == len(matrix)):
        raise BadRow(f"num_nodes is {shown(count)}, but x has {len(matrix)} rows.")
    if _has_integers(matrix) and matrix.shape[1] == 1:
        return [str(code) for code in matrix[:, 0].tolist()], None
    return [], matrix


def _several_labels(y: np.ndarray) -> dict[str, object]:
    if y.size > limits.COLUMNS:
        raise BadRow(f"y has {y.size:,} values; the limit is {limits.COLUMNS:,}.")
    return {f"y{position}": label for position, label in enumerate(y.ravel().tolist())}


def _is_array(value: object) -> bool:
    return isinstance(value, torch.Tensor | np.ndarray)


def _array(value: Any, name: str) -> np.ndarray:
    if isinstance(value, torch.Tensor):
        with suppress(TypeError, RuntimeError):  # sparse, quantised and meta tensors
            value = (value.double() if value.is_floating_point() else value).numpy(force=True)
    if not isinstance(value, np.ndarray) or value.dtype.kind not in "biuf":
        raise BadRow(f"{name} must be a dense tensor of real numbers.")
    return value


def _columns(values: np.ndarray, name: str) -> np.ndarray:
    if values.ndim not in (1, 2):
        raise BadRow(f"{name} has shape {list(values.shape)}; it must have one or two dimensions.")
    return values if values.ndim == 2 else values[:, None]
