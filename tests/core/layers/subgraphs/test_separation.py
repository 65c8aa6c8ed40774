"""Which graphs each layer can tell apart. The expected cells are those of exact colour refinement.

The hardest gaps are about 1e-10, which float32 and ReLU both lose: so float64, and tanh.
"""

import itertools

import networkx as nx
import pytest
import torch
from torch import nn

from gnnswap.layers.build import build_layer
from gnnswap.layers.catalog import BUNDLED
from gnnswap.layers.choose import choose_layer
from gnnswap.layers.info import LayerChoice, Slot
from support.layers import edges, edges_of, layer

SAME, DIFFERENT, WIDTH = 1e-13, 1e-12, 16


def two(graph):
    return nx.disjoint_union(graph, graph)


def torus(*steps):
    cells = itertools.product(range(4), repeat=2)
    return nx.Graph(((i, j), ((i + a) % 4, (j + b) % 4)) for i, j in cells for a, b in steps)


ROOK = nx.cartesian_product(nx.complete_graph(4), nx.complete_graph(4))
FAMILIES = (
    [two(nx.cycle_graph(3)), nx.cycle_graph(6)],
    [two(nx.cycle_graph(4)), nx.cycle_graph(8)],
    [nx.circulant_graph(41, [1, skip]) for skip in (2, 3, 4, 5, 6, 9, 11, 12, 13, 16)],
    [ROOK, torus((0, 1), (1, 0), (1, 1))],
)
BALLS = ("ak:hops={}", "akplus:hops={}", "esan:policy=ego,hops={}", "esan:hops={}")
# Classes among: 2xC3 and C6; 2xC4 and C8; the ten CSL graphs; the rook's and Shrikhande's graphs.
TABLE = {
    **dict.fromkeys(("gin", "jacobi"), (1, 1, 1, 1)),
    "esan:policy=nd,depth=2": (2, 2, 3, 1),
    "esan:policy=nd,depth=3": (2, 2, 6, 1),
    **dict.fromkeys(("esan:policy=nd", "esan:policy=nd,network=ds"), (2, 2, 10, 1)),
    "esan:policy=ed,depth=2": (2, 1, 2, 1),
    "esan:policy=ed,depth=3": (2, 2, 5, 2),
    **dict.fromkeys(("esan:policy=ed", "esan:policy=ed,network=ds"), (2, 2, 9, 2)),
    "esan:policy=ed,depth=6": (2, 2, 10, 2),
    **{name.format(1): (2, 1, 2, 1) for name in BALLS[:3]},
    **{name.format(2): (2, 2, 5, 1) for name in BALLS},
    **{name.format(3): (2, 2, 9, 1) for name in BALLS},
    **{name.format(4): (2, 2, 10, 1) for name in BALLS},
}


def smooth(module):
    for part in list(module.modules()):
        for name, child in part.named_children():
            if isinstance(child, nn.ReLU):
                setattr(part, name, nn.Tanh())
    return module


@torch.no_grad()
def classes(stack, edge_lists):
    """How many different embeddings the graphs get. A relabelled copy of the first must not add one."""
    nodes = int(edge_lists[0].max()) + 1
    relabelled = torch.randperm(nodes, generator=torch.Generator().manual_seed(0))[edge_lists[0]]
    embeddings = []
    for edge_index in (relabelled, *edge_lists):
        x = torch.ones(nodes, WIDTH).double()
        for module in stack:
            x = module(x, edge_index, None, torch.zeros(nodes, dtype=torch.long))
        embeddings.append(x.tanh().mean(dim=0))
    points = torch.stack(embeddings)
    gaps = (points[:, None] - points).norm(dim=2) / points.norm(dim=1).max()
    assert gaps[0, 1] < SAME and not ((gaps > SAME) & (gaps < DIFFERENT)).any()
    return len((gaps < SAME).unique(dim=0))


@pytest.mark.parametrize(("name", "expected"), TABLE.items())
def test_the_separation_table(name, expected):
    stack = [smooth(layer(name, WIDTH, WIDTH))]
    assert tuple(classes(stack, [*map(edges_of, family)]) for family in FAMILIES) == expected


@pytest.mark.parametrize("policy", ["nd", "ed"])
def test_the_refused_single_deletion_layer_indeed_adds_nothing(policy):
    allowed = choose_layer(f"esan:policy={policy}", BUNDLED)
    refused = LayerChoice(allowed.info, {**allowed.options, "depth": 1})
    torch.manual_seed(0)
    stack = [smooth(build_layer(refused, Slot(WIDTH, WIDTH))).double().eval() for _ in range(3)]
    assert [classes(stack, [*map(edges_of, family)]) for family in FAMILIES] == [1, 1, 1, 1]


@pytest.mark.parametrize("name", BALLS)
def test_balls_on_the_skeleton_tell_apart_dags_whose_ancestors_look_alike(name):
    """2xC4 and C8, with every node a source or a sink."""
    dags = [edges(*((u, v) for u, v in graph.to_directed().edges if u % 2 == 0)) for graph in FAMILIES[1]]
    assert classes([smooth(layer(name.format(2), WIDTH, WIDTH))], dags) == 2
