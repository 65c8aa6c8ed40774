import networkx as nx
import numpy as np

from gnnswap import Dataset, Graph
from gnnswap.data.structure import cyclic_graphs, fingerprints, generations, is_chains


def pack(*graphs):
    return Dataset.from_graphs(Graph(str(i), edges, labels) for i, (labels, edges) in enumerate(graphs))


def test_fingerprints_ignore_numbering_but_not_labels_or_direction():
    chain, renumbered = ("abc", [(0, 1), (1, 2)]), ("cab", [(2, 0), (1, 2)])
    found = fingerprints(pack(chain, renumbered, ("abc", [(1, 0), (2, 1)]), ("abb", chain[1]), ("abc", [])))
    assert found[0] == found[1]
    assert len(set(found)) == 4


def test_generations_agree_with_networkx():
    dag = nx.DiGraph((u, v) for u, v in nx.gnp_random_graph(30, 0.2, seed=0).edges)
    expected = {node: level for level, nodes in enumerate(nx.topological_generations(dag)) for node in nodes}
    assert generations(pack(("a" * 30, list(dag.edges)))).tolist() == [expected[node] for node in range(30)]


def test_cycles_and_chains():
    graphs = pack(("ab", [(0, 1)]), ("ab", [(0, 1), (1, 0)]), ("a", [(0, 0)]), ("abc", [(0, 2), (1, 2)]))
    assert cyclic_graphs(graphs).tolist() == [1, 2]
    assert is_chains(graphs.subset(np.array([0])))
    assert not is_chains(graphs)
