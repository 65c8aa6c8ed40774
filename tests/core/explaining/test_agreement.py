import dataclasses

import pytest

from gnnswap.explaining.agreement import Rankings, compare, summary_table, task_key
from gnnswap.insights import FeatureImportance, Insights, NodeImportance, ShownGraph, SubgraphScores
from support import made_up_results

SPEC = dataclasses.replace(made_up_results.SPEC, recipe={"epochs": 5, "fold": 0})


def findings(layer="gcn", seed=0, **parts):
    return Rankings.of(dataclasses.replace(SPEC, layer=layer, seed=seed), Insights(**parts))


def graph(name, *scores):
    return ShownGraph(name, [NodeImportance("", "", score) for score in scores], [], "")


def test_subgraphs_are_matched_by_name_and_ranked_within_their_place():
    first = [SubgraphScores("a", "wxyz", [1, 2, 3, 4]), SubgraphScores("b", "xyz", [10, 20, 30])]
    second = [SubgraphScores("b", "zyx", [-1, -3, -2]), SubgraphScores("a", "zyxv", [9, 8, 7, 99])]
    (pair,) = compare([findings(subgraphs=first), findings(subgraphs=second)])
    assert pair.agreement == (None, None, pytest.approx((1 + 0.5) / 2), None)


def test_nodes_are_compared_only_on_one_graph_and_where_scored():
    shown = (graph("g", 1, None, 2, 3), graph("g", 3, None, 2, 1), graph("h", 1, None, 2, 3))
    assert [pair.agreement[0] for pair in compare([findings(graph=one) for one in shown])] == [-1, None, None]


def test_a_feature_with_two_values_cannot_agree_by_chance():
    features = [FeatureImportance("bits", "3", 1), FeatureImportance("bits", "4", 2)]
    assert compare([findings(features=features)] * 2)[0].agreement[1] is None


def test_the_summary_keeps_seeds_and_layers_apart():
    runs = [
        findings(layer, seed, graph=graph("g", *([1, 2, 3] if seed else [3, 2, 1])))
        for layer in ("gcn", "gin")
        for seed in (0, 1)
    ]
    assert [row[:3] for row in summary_table(compare(runs)).rows] == [
        ("one layer, two seeds", 2, -1),
        ("two layers, one seed", 2, 1),
        ("two layers, two seeds", 2, -1),
    ]


def test_a_task_is_all_but_layer_seed_and_fold():
    assert task_key(
        dataclasses.replace(SPEC, layer="gin", seed=1, recipe={"epochs": 5, "fold": 3})
    ) == task_key(SPEC)
    for change in (
        {"recipe": {"epochs": 6}},
        {"train_target": "z"},
        {"provenance": dataclasses.replace(SPEC.provenance, data_checksum="d")},
    ):
        assert task_key(dataclasses.replace(SPEC, **change)) != task_key(SPEC)
