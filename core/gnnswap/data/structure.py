"""Questions about the shape of a data set's graphs, answered for all of them at once."""

from collections.abc import Iterator

import numpy as np

from gnnswap.data.batches import batches
from gnnswap.data.graphs import Dataset

_ROUNDS = 8
_CHUNK_NODES = 16_000
"""Few enough for a chunk's working arrays to stay in the processor's cache."""
_WALK_NODES = 500_000
"""A walk takes a step for each generation of each chunk, so it is quicker in larger ones."""


def fingerprints(dataset: Dataset) -> np.ndarray:
    """A 64-bit hash per graph, equal for graphs that differ only in how their nodes are numbered.

    It is directed colour refinement over labels and features, so the few distinct graphs that such
    refinement cannot tell apart also count as duplicates.
    """
    return np.concatenate([_refine(chunk) for chunk in _chunks(dataset)])


def is_chains(dataset: Dataset) -> bool:
    """Whether no node has more than one predecessor."""
    return all(np.bincount(chunk.edge_index()[1], minlength=1).max() <= 1 for chunk in _chunks(dataset))


def is_directed(dataset: Dataset) -> bool:
    """Whether some edge lacks its reverse, in an even sample of the graphs."""
    source, target = dataset.subset(range(0, len(dataset), len(dataset) // 500 + 1)).edge_index()
    return not np.isin((target << 32) + source, (source << 32) + target).all()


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
    chunks = _chunks(dataset, _WALK_NODES)
    cyclic = (np.minimum.reduceat(generations(chunk), chunk.node_ptr[:-1]) < 0 for chunk in chunks)
    return np.flatnonzero(np.concatenate([*cyclic]))


def _chunks(dataset: Dataset, nodes: int = _CHUNK_NODES) -> Iterator[Dataset]:
    return map(dataset.subset, batches(dataset, len(dataset), nodes))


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
