"""Questions about the shape of a data set's graphs, answered for all of them at once."""

import numpy as np

from gnnswap.data.graphs import Dataset

_ROUNDS = 8
_CHUNK = 20_000


def fingerprints(dataset: Dataset) -> np.ndarray:
    """A 64-bit hash per graph, equal for graphs that differ only in how their nodes are numbered.

    It is directed colour refinement over labels and features, so the few distinct graphs that such
    refinement cannot tell apart also count as duplicates.
    """
    starts = range(0, len(dataset), _CHUNK)
    chunks = (dataset.subset(np.arange(start, min(start + _CHUNK, len(dataset)))) for start in starts)
    return np.concatenate([_refine(chunk) for chunk in chunks])


def is_chains(dataset: Dataset) -> bool:
    """Whether no node has more than one predecessor."""
    return bool(np.bincount(dataset.edge_index()[1], minlength=1).max() <= 1)


def generations(dataset: Dataset) -> np.ndarray:
    """Each node's longest distance from a source, or -1 for a node on or behind a cycle."""
    source, target = dataset.edge_index()
    nodes = int(dataset.node_ptr[-1])
    target = target[np.argsort(source, kind="stable")]
    degree = np.bincount(source, minlength=nodes)
    first = np.cumsum(degree) - degree
    waiting = np.bincount(target, minlength=nodes)
    depth = np.full(nodes, -1)
    front, level = np.flatnonzero(waiting == 0), 0
    while len(front):
        depth[front] = level
        counts = degree[front]
        out = np.repeat(first[front] - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())
        reached, times = np.unique(target[out], return_counts=True)
        waiting[reached] -= times
        front, level = reached[waiting[reached] == 0], level + 1
    return depth


def cyclic_graphs(dataset: Dataset) -> np.ndarray:
    """The positions of the graphs that are not DAGs."""
    nodes = np.flatnonzero(generations(dataset) < 0)
    return np.unique(np.searchsorted(dataset.node_ptr, nodes, side="right") - 1)


def _refine(graphs: Dataset) -> np.ndarray:
    source, target = graphs.edge_index()
    colour = _hash_rows(graphs.codes.astype(np.uint64), graphs.features)
    edge = _hash_rows(np.zeros(len(source), np.uint64), graphs.edge_features)
    for _ in range(_ROUNDS):
        incoming, outgoing = np.zeros_like(colour), np.zeros_like(colour)
        np.add.at(incoming, target, _mix(colour[source] + edge))
        np.add.at(outgoing, source, _mix(colour[target] + edge))
        colour = _mix(_mix(_mix(colour) + incoming) + outgoing)
    return np.add.reduceat(colour, graphs.node_ptr[:-1])


def _hash_rows(start: np.ndarray, rows: np.ndarray) -> np.ndarray:
    for column in rows.T:
        start = _mix(start) + (column + np.float32(0)).view(np.uint32)  # adding zero folds -0.0 into 0.0
    return _mix(start)


def _mix(z: np.ndarray) -> np.ndarray:
    """SplitMix64's output function."""
    z = z + np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))
