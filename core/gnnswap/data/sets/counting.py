"""Substructure counting: generated graphs whose labels message passing alone cannot compute."""

from collections.abc import Sequence

import numpy as np

from gnnswap.data.graphs import Dataset, Graph
from gnnswap.data.info import DatasetInfo
from gnnswap.data.targets import Target
from gnnswap.settings import Settings

_NODES_AND_DEGREE = ((10, 6), (15, 6), (20, 5), (30, 5))
_GRAPHS = 5_000
_SWAPS_PER_EDGE = 10
_SPLIT = ("train",) * 3 + ("validation",) * 2 + ("test",) * 5
_TARGETS = ("triangles", "tailed_triangles", "stars", "four_cycles")


def load(targets: Sequence[str], settings: Settings) -> Dataset:
    """Random regular graphs, each less as many edges as it has nodes. All nodes are alike."""
    rng = np.random.RandomState(0)  # numpy keeps this stream the same in every version
    each = _GRAPHS // len(_NODES_AND_DEGREE)
    stacks = [_thinned_regular(each, nodes, degree, rng) for nodes, degree in _NODES_AND_DEGREE]
    counts = [_count(stack) for stack in stacks]
    labels = {target: np.concatenate([count[target] for count in counts]) for target in targets}
    graphs = (
        Graph(str(position), np.argwhere(adjacency), ("node",) * len(adjacency))
        for position, adjacency in enumerate(adjacency for stack in stacks for adjacency in stack)
    )
    return Dataset.from_graphs(graphs, labels, {"split": np.resize(_SPLIT, _GRAPHS)})


def _thinned_regular(graphs: int, nodes: int, degree: int, rng: np.random.RandomState) -> np.ndarray:
    """[graphs, nodes, nodes]. All the graphs start as one circulant, and swap the ends of edges in step."""
    ring = [(node, (node + step) % nodes) for step in range(1, degree // 2 + 1) for node in range(nodes)]
    across = [(node, node + nodes // 2) for node in range(nodes // 2)] if degree % 2 else []
    edges = np.tile(ring + across, (graphs, 1, 1))
    every, size = np.arange(graphs), edges.shape[1]
    adjacency = np.zeros((graphs, nodes, nodes), bool)

    def mark(rows: np.ndarray, u: np.ndarray, v: np.ndarray, present: bool) -> None:
        adjacency[rows, u, v] = adjacency[rows, v, u] = present

    mark(every[:, None], edges[..., 0], edges[..., 1], True)
    for _ in range(_SWAPS_PER_EDGE * size):
        first, second = rng.randint(size, size=(2, graphs))
        end = rng.randint(2, size=graphs)
        (a, b), c, d = edges[every, first].T, edges[every, second, end], edges[every, second, 1 - end]
        rows = np.flatnonzero((a != d) & (c != b) & ~adjacency[every, a, d] & ~adjacency[every, c, b])
        for slot, u, old, new in ((first, a, b, d), (second, c, d, b)):
            mark(rows, u[rows], old[rows], False)
            mark(rows, u[rows], new[rows], True)
            edges[rows, slot[rows]] = np.column_stack([u[rows], new[rows]])
    removed = edges[every[:, None], rng.rand(graphs, size).argsort(axis=1)[:, :nodes]]
    mark(every[:, None], removed[..., 0], removed[..., 1], False)
    return adjacency


def _count(adjacency: np.ndarray) -> dict[str, np.ndarray]:
    """Subgraphs, induced or not, from the walks of each length."""
    a = adjacency.astype(float)
    degree, two_steps = a.sum(axis=2), a @ a
    triangles_at = (two_steps * a).sum(axis=2) / 2
    return {
        "triangles": triangles_at.sum(axis=1) / 3,
        "tailed_triangles": (triangles_at * (degree - 2)).sum(axis=1),
        "stars": (degree * (degree - 1) * (degree - 2)).sum(axis=1) / 6,
        "four_cycles": ((two_steps**2 - 2 * two_steps).sum(axis=(1, 2)) + degree.sum(axis=1)) / 8,
    }


_INFO = DatasetInfo(
    "counting",
    "Generated undirected graphs: counts of triangles, tailed triangles, 3-stars and 4-cycles",
    load,
    targets=tuple(Target(name, labels="computed") for name in _TARGETS),
    graphs=_GRAPHS,
    source="generated from a fixed seed",
    family="counting",
)
DATASETS = (_INFO,)
