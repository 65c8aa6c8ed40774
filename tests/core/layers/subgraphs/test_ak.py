import networkx as nx
import pytest
import torch
from torch_geometric.utils import subgraph

from support.layers import NO_EDGES, edges, features, layer

PAIRS = [(0, 1), (0, 2), (1, 2), (3, 2), (3, 4), (4, 5), (6, 5), (1, 6)]


def one_ball_at_a_time(module, x, edge_attr, plus, pool):
    """The paper's formulas, as loops over the roots."""
    centroids, subgraphs, contexts = [], [], [[] for _ in x]
    for root in range(len(x)):
        hops = nx.single_source_shortest_path_length(nx.Graph(PAIRS), root, 2)
        members, distance = list(hops), torch.tensor(list(hops.values()))
        h = module.lift(x[members])
        gates = [1, 1, 1]
        if plus:
            h = torch.cat([h, module.distances(distance)], dim=1)
            gates = module.gates(module.distances(distance)).sigmoid().chunk(3, dim=1)
        inside = subgraph(members, edges(*PAIRS), edge_attr, relabel_nodes=True)
        for base, after in zip(module.bases, module.after_bases, strict=True):
            h = h + after(base(h, *inside, None))
        h = module.narrow(h)
        centroids.append((gates[0] * h)[members.index(root)])
        subgraphs.append(pool(gates[1] * module.encoders[0](h), dim=0))
        for member, row in zip(members, gates[2] * module.encoders[-1](h), strict=True):
            contexts[member].append(row)
    contexts = [pool(torch.stack(rows), dim=0) for rows in contexts]
    return module.fuse(
        torch.cat([torch.stack(part) for part in (centroids, subgraphs, contexts)[: 2 + plus]], 1)
    )


@pytest.mark.parametrize("pooling", ["sum", "mean"])
@pytest.mark.parametrize("name", ["ak", "akplus"])
def test_it_equals_the_formulas_worked_one_ball_at_a_time(name, pooling):
    module = layer(f"{name}:base=gine,depth=2,pooling={pooling}", 4, 6, edge_width=3)
    x, edge_attr = features(7, 4), features(8, 3)
    expected = one_ball_at_a_time(module, x, edge_attr, name == "akplus", getattr(torch, pooling))
    torch.testing.assert_close(module(x, edges(*PAIRS), edge_attr, None), expected)


@pytest.mark.parametrize("name", ["akplus", "esan"])
def test_a_training_batch_of_one_node_is_no_error(name):
    assert layer(name).train()(features(1), NO_EDGES, None, None).isfinite().all()
