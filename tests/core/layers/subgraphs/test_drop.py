import networkx as nx
import numpy as np
import pytest
import torch

from gnnswap.layers.subgraphs.balls import structure_of
from gnnswap.layers.subgraphs.drop import Drop
from support.layers import NO_EDGES, edges, edges_of, features, layer

SAMPLERS = ["random", "farthest", "greedy"]
# A long directed path, a tree, a pair and an isolated node.
PARTS = [nx.path_graph(60, nx.DiGraph), nx.balanced_tree(2, 3), nx.path_graph(2), nx.empty_graph(1)]
GRAPH = nx.disjoint_union_all(part.to_directed() for part in PARTS)
EDGES, NODES = edges_of(GRAPH), len(GRAPH)


def roots(sampler, cover=1, rate=0.3, stride=9, seed=0, edge_index=EDGES, nodes=NODES):
    return Drop(sampler, cover, rate, stride).roots(
        structure_of(edge_index, nodes, 2), np.random.default_rng(seed)
    )


@pytest.mark.parametrize("cover", [1, 3, 64])
@pytest.mark.parametrize("sampler", SAMPLERS)
def test_every_node_is_covered_as_often_as_asked_or_possible(sampler, cover):
    """No draw at this rate covers the path, so the random sampler has to stop redrawing."""
    for seed in range(3):
        chosen = roots(sampler, cover, rate=0.01, seed=seed)
        for _, distances in nx.all_pairs_shortest_path_length(GRAPH.to_undirected(), 2):
            ball = list(distances)
            assert chosen[ball].sum() >= min(cover, len(ball))
        assert chosen.all() == (cover == 64)


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_the_roots_follow_the_seed_and_exist_without_edges(sampler):
    assert (roots(sampler) == roots(sampler)).all() and (roots(sampler) != roots(sampler, seed=1)).any()
    assert roots(sampler, edge_index=NO_EDGES, nodes=3).all()


def test_random_draws_its_rate_of_each_component():
    cliques = edges_of(nx.disjoint_union(nx.complete_graph(10), nx.complete_graph(25)))
    chosen = roots("random", edge_index=cliques, nodes=35)
    assert (chosen[:10].sum(), chosen[10:].sum()) == (3, 7)


def test_farthest_first_spreads_its_roots_and_keeps_to_the_stride():
    for seed in range(5):
        assert set(np.diff(np.flatnonzero(roots("farthest", seed=seed)[:60]))) <= {3, 4, 5}
        assert set(np.diff(np.flatnonzero(roots("farthest", stride=2, seed=seed)[:60]))) <= {2, 3}


def test_greedy_takes_the_ball_that_covers_most():
    """The centre's ball is the only one that holds the whole spider."""
    legs = edges(*(pair for leg in range(1, 9) for pair in ((0, leg), (leg, leg + 8))))
    for seed in range(5):
        chosen = roots("greedy", seed=seed, edge_index=legs, nodes=17)
        assert chosen[0] and chosen.sum() <= 2


@pytest.mark.parametrize("options", ["drop=random,rate=1", "drop=farthest,cover=64", "drop=greedy,cover=64"])
@pytest.mark.parametrize("start", ["ak:", "akplus:", "akplus:pooling=mean,"])
def test_with_all_roots_it_equals_the_unsampled_layer(start, options):
    sampled, whole = (layer(start + rest).train() for rest in (options, "drop=none"))
    assert torch.equal(sampled(features(NODES), EDGES, None, None), whole(features(NODES), EDGES, None, None))


def test_it_samples_in_training_only_and_from_torchs_stream():
    sampled, whole, x = layer("akplus:drop=greedy"), layer("akplus"), features(NODES)
    assert torch.equal(sampled(x, EDGES, None, None), whole(x, EDGES, None, None))
    outputs = []
    for seed in (1, 1, 2):
        torch.manual_seed(seed)
        outputs.append(sampled.train()(x, EDGES, None, None))
    assert torch.equal(outputs[0], outputs[1]) and not torch.allclose(outputs[0], outputs[2])


def test_the_fill_in_runs_against_the_edges_too():
    """From root 2 of a directed path, nodes 0 and 1 can be reached only backwards."""
    module, structure = layer("ak"), structure_of(edges((0, 1), (1, 2), (2, 3)), 4, 2)
    sampled = module.encodings(features(4), None, structure, np.arange(4) == 2)
    for filled, whole in zip(sampled, module.encodings(features(4), None, structure, None), strict=True):
        torch.testing.assert_close(filled, whole[2].expand(4, -1))


def test_the_fill_in_averages_the_neighbours_one_step_nearer():
    module, structure = layer("ak"), structure_of(edges_of(nx.path_graph(6)), 6, 2)
    filled = module.encodings(features(6), None, structure, np.isin(np.arange(6), (0, 2, 5)))[1]
    whole = module.encodings(features(6), None, structure, None)[1]
    torch.testing.assert_close(
        filled[[1, 3, 4]], torch.stack([(whole[0] + whole[2]) / 2, whole[2], whole[5]])
    )


@pytest.mark.parametrize("pooling", ["sum", "mean"])
def test_the_context_is_unbiased_over_the_choice_of_roots(pooling):
    """In a clique every ball holds every node, so single roots must average to the whole context."""
    module, structure = layer(f"akplus:pooling={pooling}"), structure_of(edges_of(nx.complete_graph(5)), 5, 2)
    contexts = [module.encodings(features(5), None, structure, single)[2] for single in np.eye(5, dtype=bool)]
    whole = module.encodings(features(5), None, structure, None)[2]
    assert whole.any()
    torch.testing.assert_close(torch.stack(contexts).mean(dim=0), whole)
