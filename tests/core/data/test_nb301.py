import numpy as np
import pytest

from gnnswap.data.sets import nb301
from gnnswap.data.structure import fingerprints

NORMAL = [(0, 4), (1, 3), (0, 2), (2, 3), (2, 0), (3, 1), (4, 6), (1, 5)]
REDUCE = [(1, 2), (0, 2)] * 4


def test_each_operation_reads_its_state_and_feeds_its_sum():
    graph = nb301.genotype("g", str([NORMAL, REDUCE]))
    assert (len(graph.labels), len(graph.edges)) == (30, 40)
    for name, cell, offset in (("normal", NORMAL, 0), ("reduce", REDUCE, 15)):
        states = [offset + node for node in (0, 1, 4, 7, 10, 13)]
        terms = [offset + node for node in (2, 3, 5, 6, 8, 9, 11, 12)]
        for position, (node, (state, code)) in enumerate(zip(terms, cell, strict=True)):
            assert graph.labels[node] == f"{name}/{nb301.OPERATIONS[code]}"
            touching = [edge for edge in graph.edges if node in edge]
            assert touching == [(states[state], node), (node, states[2 + position // 2])]
        assert graph.labels[offset + 14] == f"{name}/output"
        assert [source for source, target in graph.edges if target == offset + 14] == states[2:]


@pytest.mark.data("nb301-surrogate")
def test_the_tables_give_distinct_genotypes(settings):
    dataset = nb301.load(["valid_accuracy"], settings)
    labels = dataset.target("valid_accuracy")
    assert len(np.unique(fingerprints(dataset))) == len(dataset) == nb301.DATASETS[0].graphs
    assert dataset.vocabulary == nb301.VOCABULARY
    assert (labels.mean(), labels.std()) == pytest.approx((93.11, 0.57), abs=0.006)
    # Convolutions in the normal cell raise the accuracy and pooling lowers it, if the codes are read right.
    for operation, sign in (
        ("sep_conv_3x3", 1),
        ("sep_conv_5x5", 1),
        ("avg_pool_3x3", -1),
        ("max_pool_3x3", -1),
    ):
        counts = [graph.labels.count(f"normal/{operation}") for graph in dataset]
        assert sign * np.corrcoef(counts, labels)[0, 1] > 0.1
