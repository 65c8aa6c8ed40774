import copy

import networkx as nx
import numpy as np
import pytest
import torch
from torch import nn

from gnnswap.errors import InputError
from gnnswap.layers.subgraphs import memory
from support.layers import edges, edges_of, features, layer

# A directed graph with one two-way pair and an isolated node (7); a path; and a graph with no edges.
GRAPHS = [range(8), range(8, 12), range(12, 14)]
PAIRS = [(0, 1), (1, 0), (1, 2), (0, 2), (2, 3), (4, 3), (4, 5), (5, 6), (8, 9), (9, 10), (10, 11)]
EDGES, BATCH = edges(*PAIRS), torch.tensor([0] * 8 + [1] * 4 + [2] * 2)


def full_bag(policy, nodes):
    """For each subgraph: its root, and which of PAIRS it keeps."""
    own = [pair for pair in PAIRS if pair[0] in nodes]
    if policy == "nd":
        return [(None, [pair for pair in own if node not in pair]) for node in nodes]
    if policy == "ed":
        deleted = {frozenset(pair) for pair in own} or [None]
        return [(None, [pair for pair in own if frozenset(pair) != gone]) for gone in deleted]
    skeleton = nx.compose(nx.empty_graph(nodes), nx.Graph(own))
    return [(root, [p for p in own if set(p) <= set(nx.ego_graph(skeleton, root, 2))]) for root in nodes]


def on_full_bags(module, policy, x, edge_attr):
    """The block with every copy of every node written out, and torch's own batch norm."""
    node, is_root, row_edges, kept = [], [], [], []
    for nodes in GRAPHS:
        for root, pairs in full_bag(policy, nodes):
            row_edges += [[len(node) + end - nodes[0] for end in pair] for pair in pairs]
            kept += [PAIRS.index(pair) for pair in pairs]
            node += nodes
            is_root += [[member == root, member != root] for member in nodes]
    node = torch.tensor(node)

    def mean(h):
        return torch.stack([h[node == member].mean(dim=0) for member in range(len(x))])

    def normed(part, *call):
        return nn.BatchNorm1d.forward(part.norm, part.base(*call, None))

    h = torch.cat([x[node], torch.tensor(is_root)], dim=1) if policy == "ego+" else x[node]
    for step, within in enumerate(module.within):
        update = normed(within, h, edges(*row_edges), edge_attr[kept])
        if module.across:
            update = update + normed(module.across[step], mean(h), EDGES, edge_attr)[node]
        h = update.relu()
    return mean(h)


@pytest.mark.parametrize("network", ["dss", "ds"])
@pytest.mark.parametrize("policy", ["ego+", "ego", "nd", "ed"])
def test_outputs_gradients_and_running_statistics_equal_the_full_bags(policy, network):
    module = layer(f"esan:base=gine,policy={policy},network={network},depth=3", edge_width=3).train()
    reference, x, edge_attr = copy.deepcopy(module), features(14), features(len(PAIRS), 3)
    ours, theirs = module(x, EDGES, edge_attr, BATCH), on_full_bags(reference, policy, x, edge_attr)
    torch.testing.assert_close(ours, theirs, rtol=0, atol=1e-11)
    ((ours + theirs) * features(14, seed=1)).sum().backward()
    for weight, expected in zip(module.parameters(), reference.parameters(), strict=True):
        torch.testing.assert_close(weight.grad, expected.grad, rtol=0, atol=1e-9)
    ours = module.eval()(x, EDGES, edge_attr, BATCH)
    torch.testing.assert_close(ours, on_full_bags(reference.eval(), policy, x, edge_attr), rtol=0, atol=1e-11)


def test_the_compact_bag_is_linear_in_the_nodes():
    bag = layer("esan").bag(features(1000), edges_of(nx.cycle_graph(1000)), None)
    assert (len(bag.rows.node), bag.copies.sum()) == (6 * 1000, 1000**2)


@pytest.mark.parametrize("policy", ["ego+", "nd"])
def test_without_a_batch_vector_each_component_has_its_own_bag(policy):
    module, x = layer(f"esan:policy={policy}"), features(14)
    components = torch.tensor([0] * 7 + [1] + [2] * 4 + [3, 4])
    torch.testing.assert_close(module(x, EDGES, None, None), module(x, EDGES, None, components))
    assert not torch.allclose(module(x, EDGES, None, None), module(x, EDGES, None, BATCH))


@pytest.mark.parametrize(("policy", "evaluated"), [("ego+", [100, 20]), ("nd", [35, 10]), ("ed", [35, 10])])
def test_sampling_takes_its_share_of_each_graph(policy, evaluated):
    module = layer(f"esan:policy={policy},sample=0.07")
    rings = edges_of(nx.disjoint_union(nx.cycle_graph(100), nx.cycle_graph(20)))
    assert module.bag(features(120), rings, None).subgraphs[[0, -1]].tolist() == evaluated
    first, second = (module.train().bag(features(120), rings, None) for _ in range(2))
    assert first.subgraphs[[0, -1]].tolist() == [7, 2]
    assert (np.bincount(first.rows.node, first.copies) == first.subgraphs).all()
    assert not np.array_equal(first.rows.edge, second.rows.edge)


@pytest.mark.parametrize("policy", ["nd", "ed"])
def test_a_bag_that_would_not_fit_is_refused_and_the_remedies_work(policy, monkeypatch):
    monkeypatch.setattr(memory, "free_memory_mb", lambda: 2000)
    call = (features(1316), edges_of(nx.path_graph(1316, nx.DiGraph)), None, None)
    with pytest.raises(InputError, match=r"(?s)GB is free.*policy=ego\+.*sample=0.01"):
        layer(f"esan:policy={policy}")(*call)
    for remedy in ("esan:policy=ego+", f"esan:policy={policy},sample=0.01"):
        assert layer(remedy).train()(*call).isfinite().all()
