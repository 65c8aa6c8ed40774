"""What FlowerFormer needs to know of a DAG besides its edges, and the two cells of a genotype."""

from collections.abc import Iterator

import numpy as np

from gnnswap import Dataset, Graph, Incompatible, generations

CELLS = ("normal", "reduce")
"""A two-cell graph has labels like `normal/sep_conv_3x3`, and no edge between its cells."""
MOST_NODES = 5000


def masks_and_closures(graphs: Dataset, loops: bool = False) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each graph, `edge_masks` and `dag_rr_edge_index`.

    Row k of the masks marks the edges into generation k + 1. The closure pairs each node with its
    ancestors and descendants, in sorted order, and with itself if `loops`.
    """
    for graph, depths in zip(graphs, np.split(generations(graphs), graphs.node_ptr[1:-1]), strict=True):
        if len(depths) > MOST_NODES:
            raise Incompatible(
                f"graph {graph.id} has {len(depths):,} nodes, and FlowerFormer takes at most {MOST_NODES:,}."
            )
        if depths.min() < 0:
            raise Incompatible(f"FlowerFormer takes only DAGs, and graph {graph.id} has a cycle.")
        edges = graph.edges
        arrival = depths[edges[:, 1]]
        ancestors = np.eye(len(depths), dtype=bool)
        for source, target in edges[np.argsort(arrival)].tolist():
            ancestors[target] |= ancestors[source]
        np.fill_diagonal(ancestors, loops)
        yield (
            arrival == np.arange(1, depths.max() + 1)[:, None],
            np.stack(np.nonzero(ancestors | ancestors.T)),
        )


def split_cells(graphs: Dataset) -> tuple[Dataset, ...]:
    """The normal cells and the reduction cells, over one vocabulary without the prefixes."""
    parts = [label.partition("/") for label in graphs.vocabulary]
    if {cell for cell, _, _ in parts} != set(CELLS):
        raise Incompatible(
            "cells=2 needs every node label to start with normal/ or reduce/, and both to occur. Use cells=1."
        )
    vocabulary = list(dict.fromkeys(operation for _, _, operation in parts))
    return tuple(
        Dataset.from_graphs((_cell(graph, cell) for graph in graphs), vocabulary=vocabulary) for cell in CELLS
    )


def _cell(graph: Graph, cell: str) -> Graph:
    parts = [label.partition("/") for label in graph.labels]
    inside = np.array([prefix == cell for prefix, _, _ in parts])
    leaving, arriving = inside[graph.edges].T
    edges = (np.cumsum(inside) - 1)[graph.edges[leaving]]
    # The model joins the cells' sinks by position in the batch: with any other count it would mix graphs.
    if (leaving != arriving).any() or inside.sum() - len(set(edges[:, 0].tolist())) != 1:
        raise Incompatible(
            f"cells=2 needs two unconnected cells with one output node each, unlike graph {graph.id}. "
            "Use cells=1."
        )
    labels = [operation for prefix, _, operation in parts if prefix == cell]
    return Graph(graph.id, edges, labels, graph.features[inside])
