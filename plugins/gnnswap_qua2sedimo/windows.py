"""Scoring a module on a small part of the graph, shown first to give what the whole graph gives.

The upstream cuts each module out and scores it alone. That is wrong for a layer that normalises by
degree, passes messages both ways or reaches further than one hop.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from scipy.sparse import csgraph, csr_matrix
from torch import Tensor
from torch_geometric.data import Data

from gnnswap_qua2sedimo.modules import Module

_BATCH_NODES = 8192
_TOLERANCE = 1e-4


@dataclass(frozen=True, eq=False)
class Window:
    nodes: np.ndarray
    """Ascending, as numbered in the whole graph."""
    edges: np.ndarray
    """Numbered within `nodes`."""


class Scorer:
    def __init__(self, model: Any, edges: np.ndarray, probes: np.ndarray) -> None:
        """`probes` are the node features of a few whole graphs: [graphs, nodes, width]."""
        self._model, self._probes = model, probes
        nodes = probes.shape[1]
        self._whole = Window(np.arange(nodes), edges)
        self._upstream_of = csr_matrix((np.ones(len(edges)), (edges[:, 1], edges[:, 0])), (nodes, nodes))
        self._truth = self._embed(self._whole, probes)

    def window(self, module: Module) -> Window:
        """The smallest ball round the sink that gives it the embedding it has in the whole graph."""
        distances = [
            csgraph.dijkstra(self._upstream_of, directed, module.sink, unweighted=True)
            for directed in (True, False)
        ]
        radii = (module.hop, module.hop + 1, 2 * module.hop + 1)
        balls = (np.flatnonzero(distance <= radius) for distance in distances for radius in radii)
        truth = self._truth[module.hop][:, module.sink]
        for window in map(self._cut, sorted(balls, key=len)):
            found = self._sink(module, window, self._probes[:, window.nodes])
            if (found - truth).abs().max() <= _TOLERANCE * truth.abs().max():
                return window
        return self._whole

    def norms(self, module: Module, window: Window, context: np.ndarray, variants: np.ndarray) -> Tensor:
        """The sink's norm for each of `variants`, [variants, layers, width], set into the graph `context`."""
        inside = np.isin(module.layers, window.nodes)
        rows = np.searchsorted(window.nodes, np.array(module.layers)[inside])
        step, norms = max(1, _BATCH_NODES // len(window.nodes)), []
        for chunk in np.split(variants, range(step, len(variants), step)):
            features = np.tile(context[window.nodes], (len(chunk), 1, 1))
            features[:, rows] = chunk[:, inside]
            norms.append(self._sink(module, window, features).norm(1, dim=-1))
        return torch.cat(norms)

    def _cut(self, nodes: np.ndarray) -> Window:
        edges = self._whole.edges
        return Window(nodes, np.searchsorted(nodes, edges[np.isin(edges, nodes).all(axis=1)]))

    def _sink(self, module: Module, window: Window, features: np.ndarray) -> Tensor:
        return self._embed(window, features)[module.hop][:, int(np.searchsorted(window.nodes, module.sink))]

    def _embed(self, window: Window, features: np.ndarray) -> list[Tensor]:
        """For each hop, [copies, nodes, width]. The upstream's model moves its input to its device."""
        copies, nodes, _ = features.shape
        edges = (window.edges + nodes * np.arange(copies)[:, None, None]).reshape(-1, 2)
        batch = Data(torch.tensor(features).flatten(0, 1), torch.from_numpy(np.ascontiguousarray(edges.T)))
        return [hop.unflatten(0, (copies, nodes)) for hop in self._model.get_gnn_node_embeds(batch)]
