"""SubgraphDrop: the roots whose balls one training step of GNN-AK looks at.

Every sampler ends with each node in at least `cover` chosen balls, or in all that hold it if those are fewer.
So each component has a root, and no node is more than `hops` from one.
"""

import heapq
from dataclasses import dataclass

import numpy as np

from gnnswap.layers.subgraphs.balls import Structure
from gnnswap.layers.subgraphs.sampling import at_random, share

_REDRAWS = 8


@dataclass(frozen=True)
class Drop:
    sampler: str
    cover: int
    rate: float
    stride: int

    def roots(self, structure: Structure, rng: np.random.Generator) -> np.ndarray:
        """A mask over the nodes."""
        cover = _Cover(structure, self.cover)
        if self.sampler == "random":
            _random(cover, structure, self.rate, rng)
        elif self.sampler == "farthest":
            _farthest_first(cover, structure, self.stride, rng)
        else:
            _greedy(cover, structure, rng)
        return np.array(cover.chosen, bool)


class _Cover:
    """The roots so far, and how often they cover each node. Lists, as the loops go item by item."""

    def __init__(self, structure: Structure, times: int) -> None:
        self.balls = _split(structure.balls.node, structure.sizes)
        self.component: list[int] = structure.component.tolist()
        self.needed: list[int] = np.minimum(structure.sizes, times).tolist()
        self.counts, self.chosen = [0] * structure.nodes, [False] * structure.nodes
        self.short_nodes: list[int] = np.bincount(structure.component).tolist()

    def add(self, root: int) -> None:
        self.chosen[root] = True
        for node in self.balls[root]:
            self.counts[node] += 1
            self.short_nodes[self.component[node]] -= self.counts[node] == self.needed[node]

    def gain(self, root: int, level: int) -> int:
        """The nodes in this ball that are still covered fewer than `level` times, and need to be."""
        return sum(self.counts[node] < level <= self.needed[node] for node in self.balls[root])


def _random(cover: _Cover, structure: Structure, rate: float, rng: np.random.Generator) -> None:
    component, balls = structure.component, structure.balls
    counts = np.floor(share(np.bincount(component), rate))
    chosen, short = np.zeros(structure.nodes, bool), np.ones(structure.nodes, bool)
    for _ in range(_REDRAWS):
        chosen = np.where(np.isin(component, component[short]), at_random(component, counts, rng), chosen)
        short = np.bincount(balls.node, chosen[balls.subgraph]) < cover.needed
        if not short.any():
            break
    for root in np.flatnonzero(chosen).tolist():
        cover.add(root)
    # On a large graph no redraw is likely to cover every node, so what is missing is added.
    for node in rng.permutation(np.flatnonzero(short)).tolist():
        while cover.counts[node] < cover.needed[node]:
            unchosen = [root for root in cover.balls[node] if not cover.chosen[root]]
            cover.add(unchosen[rng.integers(len(unchosen))])


def _farthest_first(cover: _Cover, structure: Structure, stride: int, rng: np.random.Generator) -> None:
    neighbours = _split(structure.skeleton.indices, np.diff(structure.skeleton.indptr))
    unreached = structure.nodes + stride
    distance = [unreached] * structure.nodes
    queue = [(-unreached, turn, node) for turn, node in enumerate(rng.permutation(structure.nodes).tolist())]
    while queue:
        key, turn, node = heapq.heappop(queue)
        if distance[node] < stride and not cover.short_nodes[cover.component[node]]:
            continue
        if -key > distance[node]:
            heapq.heappush(queue, (-distance[node], turn, node))
            continue
        cover.add(node)
        distance[node], nearer = 0, [node]
        for current in nearer:  # a breadth-first search that stops where an older root is as near
            for other in neighbours[current]:
                if distance[current] + 1 < distance[other]:
                    distance[other] = distance[current] + 1
                    nearer.append(other)


def _greedy(cover: _Cover, structure: Structure, rng: np.random.Generator) -> None:
    first = at_random(structure.component, np.ones(structure.nodes), rng)
    for root in np.flatnonzero(first).tolist():
        cover.add(root)
    order = rng.permutation(structure.nodes).tolist()
    for level in range(1, max(cover.needed) + 1):
        # Gains only fall, so a root whose gain is still what the queue says is the best one.
        queue = [(-cover.gain(root, level), turn, root) for turn, root in enumerate(order)]
        heapq.heapify(queue)
        while queue:
            key, turn, root = heapq.heappop(queue)
            if cover.chosen[root] or not (gain := cover.gain(root, level)):
                continue
            if gain == -key:
                cover.add(root)
            else:
                heapq.heappush(queue, (-gain, turn, root))


def _split(values: np.ndarray, lengths: np.ndarray) -> list[list[int]]:
    items, ends = values.tolist(), np.cumsum(lengths).tolist()
    return [items[start:end] for start, end in zip([0, *ends], ends, strict=False)]
