"""Cutting a data set into batches that fit in memory."""

from collections.abc import Iterator

import numpy as np

from gnnswap.data.graphs import Dataset

_BATCH_GRAPHS = 512
_BATCH_NODES = 4096


def batches(
    graphs: Dataset, most_graphs: int = _BATCH_GRAPHS, most_nodes: int = _BATCH_NODES
) -> Iterator[np.ndarray]:
    """Consecutive positions, each lot within a budget of graphs and of nodes."""
    start = 0
    while start < len(graphs):
        fitting = int(np.searchsorted(graphs.node_ptr, graphs.node_ptr[start] + most_nodes, side="right")) - 1
        stop = min(max(fitting, start + 1), start + most_graphs)
        yield np.arange(start, stop)
        start = stop
