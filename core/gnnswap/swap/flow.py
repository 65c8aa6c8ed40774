"""Which way a layer carries information along the edges of a call that its host really made."""

import inspect
from collections.abc import Iterator

import numpy as np
import torch
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from torch import Tensor, nn
from torch_geometric.data import Data

from gnnswap.swap.calls import Call, bind, detached, node_rows

Pair = tuple[int, int]
_EDGES = 4
_TRIALS = 16


def sample_edges(original: nn.Module, call: Call) -> list[Pair]:
    """A few of the call's edges, from its first to its last, loops aside."""
    edges = edges_of(original, call)
    spread = torch.linspace(0, len(edges) - 1, _EDGES if len(edges) else 0).long()
    return list(dict.fromkeys((source, target) for source, target in edges[spread].tolist()))


def on_a_cycle(original: nn.Module, call: Call, pair: Pair) -> bool:
    """Whether each node of `pair` leads to the other, so that a deep layer may rightly reach both ways."""
    source, target = edges_of(original, call).T.numpy()
    size = max(source.max(), target.max()) + 1
    graph = coo_array((np.ones(len(source)), (source, target)), shape=(size, size))
    component = connected_components(graph, connection="strong")[1]
    return bool(component[pair[0]] == component[pair[1]])


def edge_pairs(edge_index: Tensor) -> Tensor:
    """One row for each edge that is no loop."""
    pairs = torch.stack([edge_index[0], edge_index[1]], dim=1).cpu()
    return pairs[pairs[:, 0] != pairs[:, 1]]


def edges_of(original: nn.Module, call: Call) -> Tensor:
    for value in bind(original, call.args, call.kwargs).arguments.values():
        value = value.edge_index if isinstance(value, Data) else value
        if isinstance(value, Tensor) and value.dtype == torch.long and value.dim() == 2 and len(value) == 2:
            return edge_pairs(value)
    return torch.zeros(0, 2, dtype=torch.long)


@torch.no_grad()
def carried(layer: nn.Module, original: nn.Module, call: Call, pairs: set[Pair]) -> set[Pair]:
    """The pairs (u, v) for which changing the input of node u changes `layer`'s output at node v.

    The structure is the host's, but the features are random, so that a saturated softmax or a row of
    zeros cannot hide a path.
    """
    nodes = len(node_rows(layer(*detached(call.args), **detached(call.kwargs))))

    def output(trial: int, changed: int | None) -> Tensor:
        bound = bind(original, detached(call.args), detached(call.kwargs))
        generator = torch.Generator().manual_seed(trial)
        for features in _node_features(bound, nodes):
            noise = torch.randn((nodes + 1, *features.shape[1:]), generator=generator).to(features)
            features.copy_(noise[:-1])
            if changed is not None:
                features[changed] += 2 * noise[-1]
        return node_rows(layer(*bound.args, **bound.kwargs))

    found: set[Pair] = set()
    for trial in range(_TRIALS):
        # Later trials are only for edges that have shown nothing yet: a ReLU may have been shut.
        open_pairs = {pair for pair in pairs if pair not in found and pair[::-1] not in found}
        if not open_pairs:
            break
        base = output(trial, None)
        for source in {source for source, _ in open_pairs}:
            moved = (output(trial, source) - base).abs().flatten(1).amax(1) > 1e-6 * base.abs().max()
            found |= {pair for pair in open_pairs if pair[0] == source and moved[pair[1]]}
    return found


def _node_features(bound: inspect.BoundArguments, nodes: int) -> Iterator[Tensor]:
    for name, argument in bound.arguments.items():
        for value in argument if type(argument) in (tuple, list) else [argument]:
            value = value.x if isinstance(value, Data) else value
            is_matrix = isinstance(value, Tensor) and value.is_floating_point() and value.dim() > 1
            if is_matrix and len(value) == nodes and not name.startswith("edge"):
                yield value
