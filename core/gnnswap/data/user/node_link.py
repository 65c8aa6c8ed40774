"""Graphs as `networkx.node_link_data` writes them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gnnswap.data.graphs import Graph
from gnnswap.data.user.faults import BadRow
from gnnswap.data.user.matrices import matrix
from gnnswap.data.user.rows import GraphRow, as_name, column_names, shown
from gnnswap.text import listed

_STRUCTURE = ("directed", "multigraph", "graph", "nodes", "edges", "links")
_Attributes = Sequence[Mapping[str, Any]]


def is_node_link(record: Mapping[str, Any]) -> bool:
    nodes = record.get("nodes")
    return isinstance(nodes, list) and bool(nodes) and isinstance(nodes[0], dict)


def node_link_row(number: int, record: dict[str, Any]) -> GraphRow:
    network = _network(record)
    position = {node: index for index, node in enumerate(network)}
    nodes = [attributes for _, attributes in network.nodes(data=True)]
    arcs = list(network.to_directed(as_view=True).edges(data=True))
    links = [attributes for _, _, attributes in arcs]

    label = _label_attribute(nodes)
    node_names, edge_names = [name for name in _numeric(nodes) if name != label], _numeric(links)
    labels = [as_name(node.get(label), f"each node's {label}") for node in nodes] if label else []
    graph = Graph(
        "",
        np.array([(position[source], position[target]) for source, target, _ in arcs], int).reshape(-1, 2),
        labels or ([] if node_names else ["node"] * len(nodes)),
        _features(nodes, node_names, "node"),
        _features(links, edge_names, "edge"),
    )
    given = [*network.graph.items(), *(pair for pair in record.items() if pair[0] not in _STRUCTURE)]
    values = dict(zip(column_names(key for key, _ in given), (value for _, value in given), strict=True))
    unused = (
        *(f"node {name}" for name in _names(nodes) if name not in (label, *node_names)),
        *(f"edge {name}" for name in _names(links) if name not in edge_names),
        *(name for name, value in values.items() if isinstance(value, list | dict)),
    )
    sources = (", ".join([label, *node_names] if label else node_names), ", ".join(edge_names))
    return GraphRow(number, graph, values, unused, attributes=sources)


def _network(record: dict[str, Any]) -> Any:
    import networkx

    if not isinstance(record.get("directed"), bool):
        raise BadRow('it does not say whether its edges are directed. Add "directed": true or false.')
    keys = [key for key in ("edges", "links") if isinstance(record.get(key), list)]
    if len(keys) != 1:
        raise BadRow('it needs one list of edges, under "edges" or under "links".')
    try:
        network = networkx.node_link_graph({**record, "graph": dict(record.get("graph", {}))}, edges=keys[0])
        declared = networkx.node_link_graph({"nodes": record["nodes"], "edges": []}, edges="edges")
    except (KeyError, TypeError, AttributeError, ValueError):
        raise BadRow(
            'write each node like {"id": 0} and each edge like {"source": 0, "target": 1}.'
        ) from None
    # networkx would merge the first kind of node, and invent the second.
    if len(declared) < len(record["nodes"]):
        raise BadRow("two of its nodes have the same id.")
    if strays := [node for node in network if node not in declared]:
        raise BadRow(f"an edge leads to {shown(strays[0])}, which is the id of no node.")
    return network


def _names(items: _Attributes) -> list[str]:
    return sorted({name for item in items for name in item})


def _numeric(items: _Attributes) -> list[str]:
    return [
        name
        for name in _names(items)
        if any(isinstance(item.get(name), int | float | list) for item in items)
    ]


def _label_attribute(nodes: _Attributes) -> str | None:
    """`label`, or else the only attribute with text. `name` tells nodes apart, and is not their kind."""
    names, numeric = _names(nodes), _numeric(nodes)
    if "label" in names:
        return "label"
    texts = [name for name in names if name not in (*numeric, "name")]
    if len(texts) > 1:
        raise BadRow(f'the node attributes {listed(texts)} could each be the label. Rename one to "label".')
    return texts[0] if texts else None


def _features(items: _Attributes, names: Sequence[str], kind: str) -> np.ndarray | None:
    blocks = []
    for name in names:
        cells = [item.get(name) for item in items]
        if None in cells:
            raise BadRow(f"{kind} {cells.index(None)} has no {shown(name)}, though others have it.")
        cells = [int(cell) if isinstance(cell, bool) else cell for cell in cells]
        blocks.append(matrix([cell if isinstance(cell, list) else [cell] for cell in cells], name))
    return np.hstack(blocks) if blocks else None
