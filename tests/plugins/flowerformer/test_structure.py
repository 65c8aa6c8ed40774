import networkx as nx
import numpy as np
import pytest

from gnnswap import Dataset, Graph, Incompatible
from gnnswap_flowerformer.structure import MOST_NODES, masks_and_closures, split_cells
from support.flowerformer_graphs import chains, dags, genotypes


def one(edges, labels):
    return Dataset.from_graphs([Graph("g", edges, labels)])


def test_masks_and_closures_agree_with_networkx_however_nodes_are_numbered():
    rng = np.random.default_rng(0)
    graphs = Dataset.from_graphs(
        Graph(graph.id, rng.permutation(len(graph.labels))[rng.permutation(graph.edges)], graph.labels)
        for graph in dags()
    )
    for graph, (masks, closure) in zip(graphs, masks_and_closures(graphs), strict=True):
        dag = nx.DiGraph(graph.edges.tolist())
        later = list(nx.topological_generations(dag))[1:]
        assert masks.tolist() == [[target in nodes for target in graph.edges[:, 1]] for nodes in later]
        pairs = list(nx.transitive_closure_dag(dag).edges)
        assert list(map(tuple, closure.T.tolist())) == sorted(pairs + [pair[::-1] for pair in pairs])


def test_a_graph_without_edges_has_no_steps():
    ((masks, closure),) = masks_and_closures(one([], ["a", "b"]))
    assert (masks.shape, closure.shape) == ((0, 0), (2, 0))


@pytest.mark.parametrize(
    ("graphs", "cause"),
    [(one([(0, 1), (1, 0)], "ab"), "cycle"), (chains(1, MOST_NODES + 1), "at most 5,000")],
)
def test_a_graph_that_cannot_be_swept_is_refused(graphs, cause):
    with pytest.raises(Incompatible, match=cause):
        list(masks_and_closures(graphs))


def test_two_cells_share_one_vocabulary():
    whole = genotypes(3)
    normal, reduce = split_cells(whole)
    assert normal.vocabulary == reduce.vocabulary
    assert normal.node_width == 11
    for graph, first, second in zip(whole, normal, reduce, strict=True):
        assert [label.partition("/")[2] for label in graph.labels] == [*first.labels, *second.labels]
        assert graph.edges.tolist() == [*first.edges.tolist(), *(second.edges + 15).tolist()]


@pytest.mark.parametrize(
    "graphs",
    [
        one([(0, 1)], ["a", "b"]),
        one([(0, 1), (1, 2), (2, 3)], ["normal/a", "normal/b", "reduce/a", "reduce/b"]),
        one([(0, 1), (0, 2)], ["normal/a", "normal/b", "normal/b", "reduce/a"]),
    ],
    ids=["no cells", "joined cells", "two outputs"],
)
def test_other_graphs_are_not_two_cells(graphs):
    with pytest.raises(Incompatible, match="Use cells=1"):
        split_cells(graphs)
