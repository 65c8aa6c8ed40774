"""JSON Lines: a graph a line."""

import json
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from gnnswap.data.graphs import Graph
from gnnswap.data.user import limits
from gnnswap.data.user.limits import read_lines
from gnnswap.data.user.rows import BadRow, FileRows, GraphRow, as_name, at, column_names, shown

_EXAMPLE = '{"nodes": ["a", "b"], "edges": [[0, 1]], "y": 0.9}'
_TOO_DEEP = f"it nests lists or objects deeper than the limit of {limits.NESTING}."


def read_jsonl(path: Path) -> FileRows:
    return FileRows(place := f"{path}, line", _rows(path, place))


def _rows(path: Path, place: str) -> Iterator[GraphRow]:
    for number, line in enumerate(read_lines(path), 1):
        if line.strip():
            with at(place, number):
                row = _row(number, _record(line))
            yield row


class _Pairs(tuple[tuple[str, Any], ...]):
    """A JSON object with its repeated keys, of which a dict would keep only the last."""


def _record(line: str) -> dict[str, Any]:
    try:
        pairs = json.loads(line.rstrip(), object_pairs_hook=_Pairs)
    except RecursionError:
        raise BadRow(_TOO_DEEP) from None
    except json.JSONDecodeError as error:
        raise BadRow(
            f"it is not valid JSON: {error.msg}, at column {error.colno} of {shown(line.strip())}.\n"
            f"Write one whole object a line, with no comments, enclosing array or last comma: {_EXAMPLE}"
        ) from None
    except ValueError:
        raise BadRow("it has a number with thousands of digits.") from None
    if not isinstance(pairs, _Pairs):
        raise BadRow(f"it is not a JSON object. Write one a line, with no enclosing array: {_EXAMPLE}")
    return dict(zip(column_names(key for key, _ in pairs), (value for _, value in pairs), strict=True))


def _row(number: int, record: dict[str, Any]) -> GraphRow:
    for key in ("nodes", "edges"):
        if not isinstance(record.get(key), list):
            raise BadRow(f'it needs a list under "{key}", as in {_EXAMPLE}')
    nodes, edges = record.pop("nodes"), record.pop("edges")
    features, edge_features = record.pop("node_features", None), record.pop("edge_features", None)
    labels: list[str] = []
    if nodes and isinstance(nodes[0], list):
        if features is not None:
            raise BadRow('both "nodes" and "node_features" hold features. Put labels in "nodes".')
        features = _matrix(nodes, "nodes")
    else:
        labels = [_label(node) for node in nodes]
        features = None if features is None else _matrix(features, "node_features")
    if edge_features is not None:
        edge_features = _matrix(edge_features, "edge_features")
    unused = tuple(key for key, value in record.items() if isinstance(value, list | _Pairs))
    _check_nesting([record[key] for key in unused])
    return GraphRow(number, Graph("", _edges(edges), labels, features, edge_features), record, unused)


def _label(node: object) -> str:
    if isinstance(node, float) and not node.is_integer():
        raise BadRow(f"the node {node} is no label. For a feature, give each node a list: [[{node}], ...].")
    return as_name(node, "a node label")


def _edges(edges: list[Any]) -> np.ndarray:
    for edge in edges:
        if not isinstance(edge, list) or len(edge) != 2:
            raise BadRow(f"the edge {shown(edge)} is not a pair. Write [[source, target], ...].")
    return _matrix(edges, "edges").reshape(-1, 2)


def _matrix(rows: object, key: str) -> np.ndarray:
    if not isinstance(rows, list) or not all(isinstance(row, list) for row in rows):
        raise BadRow(f'each item of "{key}" must be a list of numbers, as in [[0.5, 1], [2, 0]].')
    for position, row in enumerate(rows):
        if len(row) != len(rows[0]):
            raise BadRow(
                f'"{key}" is ragged: item 0 has {len(rows[0])} numbers, item {position} has {len(row)}.'
            )
    if not set(map(type, chain.from_iterable(rows))) <= {int, float}:
        wrong = next(value for value in chain.from_iterable(rows) if type(value) not in (int, float))
        raise BadRow(f'"{key}" holds {shown(wrong)}, which is not a number. Write numbers with no quotes.')
    try:
        return np.array(rows, np.float64).reshape(len(rows), len(rows[0]) if rows else 0)
    except OverflowError:
        raise BadRow(f'"{key}" holds a number that is too large.') from None


def _check_nesting(level: list[Any]) -> None:
    for _ in range(limits.NESTING - 1):
        if not level:
            return
        inner = ([value for _, value in item] if isinstance(item, _Pairs) else item for item in level)
        level = [item for item in chain.from_iterable(inner) if isinstance(item, list | _Pairs)]
    if level:
        raise BadRow(_TOO_DEEP)
