import itertools
import math

import networkx as nx
import numpy as np
import pytest

from gnnswap.data.sets.counting import DATASETS, load


@pytest.fixture(scope="module")
def dataset(settings):
    return load([target.name for target in DATASETS[0].targets], settings)


def test_the_labels_are_what_enumeration_counts(dataset):
    for position in range(0, len(dataset), 250):
        graph = nx.Graph(dataset[position].edges.tolist())
        cycles = list(nx.simple_cycles(graph, length_bound=4))
        triangles = [cycle for cycle in cycles if len(cycle) == 3]
        assert {name: labels[position] for name, labels in dataset.targets.items()} == {
            "triangles": len(triangles),
            "tailed_triangles": sum(
                len(set(graph[node]) - set(cycle)) for cycle in triangles for node in cycle
            ),
            "stars": sum(math.comb(degree, 3) for _, degree in graph.degree),
            "four_cycles": len(cycles) - len(triangles),
        }


def test_the_graphs_are_simple_undirected_and_thinned_from_regular_ones(dataset):
    assert set(zip(dataset.node_counts, dataset.edge_counts // 2, strict=True)) == {
        (10, 20),
        (15, 30),
        (20, 30),
        (30, 45),
    }
    source, target = dataset.edge_index()
    assert (source != target).all() and np.bincount(source).max() == 6
    assert set(zip(source, target, strict=True)) == set(zip(target, source, strict=True))
    assert len({graph.edges.tobytes() for graph in dataset}) == len(dataset) == DATASETS[0].graphs


def test_every_size_of_graph_is_split_alike(dataset):
    shares = {"train": 375, "validation": 250, "test": 625}
    for nodes, part in itertools.product((10, 15, 20, 30), shares):
        assert ((dataset.node_counts == nodes) & (dataset.columns["split"] == part)).sum() == shares[part]


def test_it_is_the_same_set_every_time(dataset, settings):
    assert load(list(dataset.targets), settings).checksum() == dataset.checksum()
