"""ESAN's bags. Every subgraph keeps all the nodes of its graph, and some of the edges."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gnnswap.layers.subgraphs.balls import Rows, Structure, runs

Choose = Callable[[np.ndarray], np.ndarray]
"""From the graph of each possible subgraph to a mask of those that are used."""
Check = Callable[[int, int], None]
"""Is told the rows and edges that a bag will have, before it is made."""


@dataclass(frozen=True, eq=False)
class Bag:
    rows: Rows
    """`distance` is zero at the root of a ball, and nowhere else."""
    copies: np.ndarray | None
    """How many equal rows of the full bag each row stands for; one, if None."""
    subgraphs: np.ndarray
    """For each node, the size of its graph's bag."""


def ego_bag(structure: Structure, graph: np.ndarray, choose: Choose, check: Check) -> Bag:
    """Outside a ball a node has no edges, so one row stands for its copies in all the balls that miss it.

    That equals the full bag, unless the base itself has dropout or batch norm, or pools over a graph.
    """
    chosen = choose(graph)
    balls = structure.balls if chosen.all() else structure.balls.of(chosen)
    subgraphs = np.bincount(graph, chosen)[graph]
    missing = subgraphs - np.bincount(balls.node, minlength=len(graph))
    outside = np.flatnonzero(missing)
    check(len(balls.node) + len(outside), len(balls.edge))
    rows = Rows(
        node=np.concatenate([balls.node, outside]),
        subgraph=np.concatenate(
            [np.cumsum(chosen)[balls.subgraph] - 1, chosen.sum() + np.arange(len(outside))]
        ),
        distance=np.concatenate([balls.distance, np.full(len(outside), structure.hops + 1)]),
        edge_index=balls.edge_index,
        edge=balls.edge,
    )
    return Bag(rows, np.concatenate([np.ones(len(balls.node)), missing[outside]]), subgraphs)


def node_deleted_bag(structure: Structure, graph: np.ndarray, choose: Choose, check: Check) -> Bag:
    """Each subgraph lacks the edges of one node."""
    deleted = np.flatnonzero(choose(graph))
    return _copies(structure.edge_index, graph, graph[deleted], deleted, structure.edge_index, check)


def edge_deleted_bag(structure: Structure, graph: np.ndarray, choose: Choose, check: Check) -> Bag:
    """Each subgraph lacks the edges between one pair of nodes. A graph with none is its own bag."""
    low, high = np.sort(structure.edge_index, axis=0)
    pair_of_edge = low * structure.nodes + high
    pairs = np.unique(pair_of_edge[low != high])
    edgeless = np.setdiff1d(graph, graph[pairs // structure.nodes])
    owner = np.concatenate([graph[pairs // structure.nodes], edgeless])
    deleted = np.concatenate([pairs, np.full(len(edgeless), -1)])
    chosen = choose(owner)
    return _copies(structure.edge_index, graph, owner[chosen], deleted[chosen], pair_of_edge[None], check)


def _copies(
    edge_index: np.ndarray,
    graph: np.ndarray,
    owner: np.ndarray,
    deleted: np.ndarray,
    edge_marks: np.ndarray,
    check: Check,
) -> Bag:
    """Subgraph s is graph `owner[s]`, less the edges that have `deleted[s]` among their marks."""
    edge_graph = graph[edge_index[0]]
    sizes = np.bincount(graph)
    edge_sizes = np.bincount(edge_graph, minlength=len(sizes))
    check(int(sizes[owner].sum()), int(edge_sizes[owner].sum()))
    subgraph, node = _members(graph, sizes, owner)
    edge_subgraph, edge = _members(edge_graph, edge_sizes, owner)
    kept = (edge_marks[:, edge] != deleted[edge_subgraph]).all(axis=0)
    edge_subgraph, edge = edge_subgraph[kept], edge[kept]
    keys = subgraph * len(graph) + node
    between_rows = np.searchsorted(keys, edge_subgraph * len(graph) + edge_index[:, edge])
    return Bag(Rows(node, subgraph, np.ones_like(node), between_rows, edge), None, np.bincount(owner)[graph])


def _members(group: np.ndarray, sizes: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The members of each wanted group in turn, ascending, with the turn that each belongs to."""
    turn, position = runs(sizes[wanted])
    return turn, np.argsort(group, kind="stable")[(np.cumsum(sizes) - sizes)[wanted[turn]] + position]
