"""The subgraph around each node, found sparsely and once for all the layers that see the same edges."""

import functools
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from torch import Tensor

from gnnswap.layers.subgraphs.memory import require_room

BALL_REMEDY = "Lower the layer's hops or the batch size, or run fewer --jobs."


@dataclass(frozen=True, eq=False)
class Rows:
    """Subgraphs laid side by side as one graph, with a row for each copy of a node."""

    node: np.ndarray
    subgraph: np.ndarray
    """Ascending. For balls, it is the root."""
    distance: np.ndarray
    """From the root, in hops."""
    edge_index: np.ndarray
    """[2, E'], between rows, in the host's direction."""
    edge: np.ndarray
    """The host's edge that each is a copy of."""

    def of(self, chosen: np.ndarray) -> "Rows":
        """Only the subgraphs where the mask `chosen` is set."""
        kept = chosen[self.subgraph]
        edges = kept[self.edge_index[0]]
        edge_index = (np.cumsum(kept) - 1)[self.edge_index[:, edges]]
        return Rows(self.node[kept], self.subgraph[kept], self.distance[kept], edge_index, self.edge[edges])


class Structure:
    """All that follows from one batch's edges."""

    def __init__(self, edge_index: np.ndarray, nodes: int, hops: int) -> None:
        self.edge_index, self.nodes, self.hops = edge_index, nodes, hops

    @cached_property
    def skeleton(self) -> sparse.csr_array:
        """Undirected, with a loop at every node. Balls of ancestors alone tell fewer DAGs apart."""
        loops = np.tile(np.arange(self.nodes), (2, 1))
        source, target = np.hstack([self.edge_index, self.edge_index[::-1], loops])
        return sparse.csr_array((np.ones(len(source), bool), (source, target)), (self.nodes, self.nodes))

    @cached_property
    def component(self) -> np.ndarray:
        return connected_components(self.skeleton, directed=False)[1].astype(np.int64)

    @cached_property
    def balls(self) -> Rows:
        """For each root, the subgraph induced by the nodes within `hops` of it. Rows ascend within a ball."""
        reached = sparse.eye_array(self.nodes, dtype=bool, format="csr")
        nearness, degree = reached.astype(np.int64), np.diff(self.skeleton.indptr)
        for _ in range(self.hops):
            # A ball can hold no more nodes than there are steps into it, nor than its component has.
            most = np.minimum(reached @ degree.astype(np.int64), np.bincount(self.component)[self.component])
            require_room(int(most.sum()), 0, 0, torch.device("cpu"), BALL_REMEDY)
            reached = reached @ self.skeleton
            nearness = nearness + reached
        nearness.sort_indices()
        sizes, node = np.diff(nearness.indptr).astype(np.int64), nearness.indices.astype(np.int64)
        root = np.repeat(np.arange(self.nodes), sizes)
        return Rows(node, root, self.hops + 1 - nearness.data, *self._induced_edges(root, node, sizes))

    @cached_property
    def sizes(self) -> np.ndarray:
        """The nodes in each ball. Distance is symmetric, so this is also how many balls hold each node."""
        return np.bincount(self.balls.node, minlength=self.nodes)

    def _induced_edges(
        self, root: np.ndarray, node: np.ndarray, sizes: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """An edge is sought in the balls of its end that has fewer, or a hub would cost degree squared."""
        source, target = self.edge_index
        rarer = np.where(sizes[source] <= sizes[target], source, target)
        require_room(len(node), int(sizes[rarer].sum()), 0, torch.device("cpu"), BALL_REMEDY)
        edge, position = runs(sizes[rarer])
        candidate_root = node[(np.cumsum(sizes) - sizes)[rarer[edge]] + position]
        keys, wanted = root * self.nodes + node, candidate_root * self.nodes + self.edge_index[:, edge]
        rows = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
        inside = (keys[rows] == wanted).all(axis=0)
        return rows[:, inside], edge[inside]


def structure_of(edge_index: Tensor, nodes: int, hops: int) -> Structure:
    """Looked up by content: hosts rebuild equal edge lists, and may write to one in place."""
    return _remembered(edge_index.long().cpu().numpy().tobytes(), nodes, hops)


def forget_structures() -> None:
    """For whoever times one batch repeatedly: the next forward pass pays for its subgraphs again."""
    _remembered.cache_clear()


# More than one, as a host may alternate between two graphs, and one wrapper may stand inside another.
@functools.lru_cache(maxsize=4)
def _remembered(content: bytes, nodes: int, hops: int) -> Structure:
    return Structure(np.frombuffer(content, np.int64).reshape(2, -1), nodes, hops)


def runs(lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For runs of these lengths laid end to end: each item's run, and its position in the run."""
    owner = np.repeat(np.arange(len(lengths)), lengths)
    return owner, np.arange(len(owner)) - (np.cumsum(lengths) - lengths)[owner]
