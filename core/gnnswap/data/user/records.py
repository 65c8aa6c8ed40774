"""A graph as named values, which is how JSON and Parquet hold one."""

from typing import Any

import numpy as np

from gnnswap.data.graphs import Graph
from gnnswap.data.user.faults import BadRow, Fault, attempt
from gnnswap.data.user.graph_columns import GraphColumn, spelt_row
from gnnswap.data.user.matrices import matrix
from gnnswap.data.user.node_link import is_node_link, node_link_row
from gnnswap.data.user.rows import GraphRow, as_name, shown

EXAMPLE = '{"nodes": ["a", "b"], "edges": [[0, 1]], "y": 0.9}'


def record_row(number: int, record: dict[str, Any], column: GraphColumn) -> GraphRow | Fault:
    own = record.get("graph")
    return attempt(
        number, own | record if isinstance(own, dict) else record, _any_row, number, record, column
    )


def _any_row(number: int, record: dict[str, Any], column: GraphColumn) -> GraphRow | Fault:
    if column.named or not isinstance(record.get("nodes"), list):
        if name := column.among(record):
            return spelt_row(number, record, name)
        if column.named or not record.keys() & {"nodes", "edges"}:
            other = "" if column.named else 'lists under "nodes" and "edges", or '
            raise BadRow(f"it needs {other}{column.wanted}")
    return node_link_row(number, record) if is_node_link(record) else _row(number, dict(record))


def _row(number: int, record: dict[str, Any]) -> GraphRow:
    for key in ("nodes", "edges"):
        if not isinstance(record.get(key), list):
            raise BadRow(f'it needs a list under "{key}", as in {EXAMPLE}')
    nodes, edges = record.pop("nodes"), record.pop("edges")
    features, edge_features = record.pop("node_features", None), record.pop("edge_features", None)
    labels: list[str] = []
    if nodes and isinstance(nodes[0], list):
        if features is not None:
            raise BadRow('both "nodes" and "node_features" hold features. Put labels in "nodes".')
        features = matrix(nodes, "nodes")
    else:
        labels = [_label(node) for node in nodes]
        features = None if features is None else matrix(features, "node_features")
    if edge_features is not None:
        edge_features = matrix(edge_features, "edge_features")
    unused = tuple(key for key, value in record.items() if isinstance(value, list | dict))
    return GraphRow(number, Graph("", _edges(edges), labels, features, edge_features), record, unused)


def _label(node: object) -> str:
    if isinstance(node, float) and not node.is_integer():
        raise BadRow(f"the node {node} is no label. For a feature, give each node a list: [[{node}], ...].")
    return as_name(node, "a node label")


def _edges(edges: list[Any]) -> np.ndarray:
    for edge in edges:
        if not isinstance(edge, list) or len(edge) != 2:
            raise BadRow(f"the edge {shown(edge)} is not a pair. Write [[source, target], ...].")
    return matrix(edges, "edges").reshape(-1, 2)
