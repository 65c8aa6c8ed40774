import networkx as nx
import numpy as np
import pytest
import torch

from gnnswap.errors import InputError
from gnnswap.layers.subgraphs import balls, memory
from gnnswap.layers.subgraphs.balls import forget_structures, structure_of
from support.layers import edges, edges_of, features, layer


@pytest.mark.parametrize("hops", [1, 2, 3])
def test_balls_are_induced_on_undirected_distance_and_keep_each_edge_as_it_is(hops):
    """The edges include loops and repeats, and leave some nodes isolated."""
    pairs = [*np.random.default_rng(hops).integers(25, size=(40, 2)).tolist(), [3, 3], [1, 2], [1, 2]]
    skeleton = nx.empty_graph(28)
    skeleton.add_edges_from(pairs)
    rows = structure_of(edges(*pairs), 28, hops).balls
    assert (np.array(pairs)[rows.edge] == rows.node[rows.edge_index].T).all()
    assert np.equal(*rows.subgraph[rows.edge_index]).all()
    for root in skeleton:
        distances, mine = nx.single_source_shortest_path_length(skeleton, root, hops), rows.subgraph == root
        assert list(zip(rows.node[mine], rows.distance[mine], strict=True)) == sorted(distances.items())
        inside = [edge for edge, pair in enumerate(pairs) if set(pair) <= set(distances)]
        assert sorted(rows.edge[mine[rows.edge_index[0]]]) == inside


def test_layers_share_one_extraction_of_equal_edges(monkeypatch):
    stack, made = [layer(name) for name in ("ak", "akplus", "esan")], []
    find_edges = balls.Structure._induced_edges
    monkeypatch.setattr(balls.Structure, "_induced_edges", lambda *args: made.append(1) or find_edges(*args))
    for passes in (1, 2):
        forget_structures()
        for module in stack:
            module(features(5), edges_of(nx.cycle_graph(5)), None, None)
        assert len(made) == passes


@pytest.mark.parametrize("name", ["akplus", "esan"])
def test_edges_changed_in_place_are_not_taken_for_the_old_ones(name):
    module, edge_index = layer(name), edges((0, 1), (1, 2), (2, 3))
    before = module(features(4), edge_index, None, None)
    edge_index.numpy()[1, 2] = 0  # torch's version counter does not see this
    after = module(features(4), edge_index, None, None)
    forget_structures()
    assert torch.equal(after, module(features(4), edge_index, None, None))
    assert not torch.allclose(before, after)


def test_subgraphs_found_in_inference_mode_serve_a_training_step():
    module, edge_index = layer("akplus"), edges_of(nx.wheel_graph(6))
    with torch.inference_mode():
        module(features(6), edge_index, None, None)
    module(features(6), edge_index, None, None).sum().backward()
    assert module.fuse.weight.grad.any()


def test_a_hub_is_cheap_at_one_hop_and_refused_at_two(monkeypatch):
    monkeypatch.setattr(memory, "free_memory_mb", lambda: 1000)
    star = torch.stack([torch.zeros(50_000, dtype=torch.long), torch.arange(1, 50_001)])
    rows = structure_of(star, 50_001, 1).balls
    assert (len(rows.node), len(rows.edge)) == (150_001, 100_000)
    with pytest.raises(InputError, match="Lower the layer's hops"):
        layer("ak")(features(50_001), star, None, None)
