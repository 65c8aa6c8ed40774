"""Layers by name, and small graphs to call them on."""

import networkx as nx
import torch

from gnnswap.layers.build import build_layer
from gnnswap.layers.catalog import BUNDLED
from gnnswap.layers.choose import choose_layer
from gnnswap.layers.info import Slot

NO_EDGES = torch.zeros(2, 0, dtype=torch.long)


def choice(text):
    return choose_layer(text, BUNDLED)


def layer(text, in_width=8, out_width=8, edge_width=0, degrees=(2, 4, 2), seed=0):
    """In float64 and evaluation mode."""
    torch.manual_seed(seed)
    return build_layer(choice(text), Slot(in_width, out_width, edge_width, degrees)).double().eval()


def features(rows, width=8, seed=0):
    return torch.randn(rows, width, dtype=torch.float64, generator=torch.Generator().manual_seed(seed))


def edges(*pairs):
    return torch.tensor(pairs).T.contiguous()


def edges_of(graph):
    """Of a networkx graph, in both directions if it is undirected."""
    numbered = nx.convert_node_labels_to_integers(graph, ordering="sorted")
    return edges(*numbered.to_directed().edges)


def reach(module, edge_index, nodes):
    """The pairs (u, v) of different nodes for which the output at v depends on the input at u."""
    x = features(nodes).requires_grad_()
    output = module(x, edge_index, None, None)
    weights = features(nodes, output.size(1), seed=1)
    return {
        (source, target)
        for target in range(nodes)
        for source, row in enumerate(
            torch.autograd.grad(output[target] @ weights[target], x, retain_graph=True)[0]
        )
        if source != target and row.any()
    }
