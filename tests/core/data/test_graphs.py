import dataclasses

import numpy as np
import pytest

from gnnswap.data.graphs import Dataset, Graph
from gnnswap.errors import InputError

GRAPHS = (
    Graph("chain", [(0, 1), (1, 2)], ["a", "b", "a"], [[1], [2], [3]], [[0.5], [1.5]]),
    Graph("lone", [], ["c"], [[4]]),
    Graph("pair", [(1, 0)], ["b", "c"], [[5], [6]], [[2.5]]),
)


@pytest.fixture
def dataset():
    return Dataset.from_graphs(GRAPHS, {"y": [1, 2, 3]}, {"line": [2, 4, 5], "group": ["g", "h", "g"]})


def test_graphs_are_packed_as_one(dataset):
    assert dataset.edge_index().tolist() == [[0, 1, 5], [1, 2, 4]]
    assert dataset.node_matrix()[3].tolist() == [0, 0, 1, 4]
    assert (dataset.node_width, dataset.edge_width) == (4, 1)


def test_a_subset_has_its_own_order(dataset):
    subset = dataset.subset([2, 1])
    pair = subset[0]
    assert (pair.id, pair.labels, pair.edges.tolist()) == ("pair", ["b", "c"], [[1, 0]])
    assert (pair.features.tolist(), pair.edge_features.tolist()) == ([[5], [6]], [[2.5]])
    assert subset.target("y").tolist() == [3, 2]


def test_a_graph_is_found_by_line_if_it_has_one(dataset):
    assert dataset.where(1) == "graph lone"
    assert dataclasses.replace(dataset, place="nets.csv, line").subset([2]).where(0) == "nets.csv, line 5"


def test_the_checksum_ignores_where_graphs_stood(dataset):
    moved = dataclasses.replace(
        dataset, place="b.csv, line", columns={**dataset.columns, "line": np.arange(3)}
    )
    assert moved.checksum() == dataset.checksum()


@pytest.mark.parametrize("name", ["ids", "edges", "codes", "features", "edge_features", "targets", "columns"])
def test_the_checksum_covers_the_content(dataset, name):
    others = {"targets": {"y": np.array([1.0, 2.0, 4.0])}, "columns": {"group": np.array(["g", "h", "h"])}}
    changed = others[name] if name in others else getattr(dataset, name)[::-1]
    assert dataclasses.replace(dataset, **{name: changed}).checksum() != dataset.checksum()


@pytest.mark.parametrize(
    ("graph", "cause"),
    [
        (Graph("bad", []), "no nodes"),
        (Graph("bad", [(0, 1)], ["a"], [[1]], [[1]]), "edge to no node"),
        (Graph("bad", [], ["a"], [[1, 2]]), "another width"),
        (Graph("bad", [], ["a"], [[1], [2]]), "one row of features for each node"),
    ],
)
def test_a_malformed_graph_is_named(graph, cause):
    with pytest.raises(InputError, match=f"'bad'.*{cause}"):
        Dataset.from_graphs([*GRAPHS, graph])
