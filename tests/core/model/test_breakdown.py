"""The scores by size and by group that a run stores."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import kendalltau

from gnnswap.data.graphs import Dataset, Graph
from gnnswap.data.sameness import keep_together
from gnnswap.data.structure import fingerprints
from gnnswap.model.breakdown import break_down, size_bins
from gnnswap.model.metrics import Truth
from gnnswap.plan.staging import Staged


def graphs(values, **columns):
    return Dataset.from_graphs(
        (Graph(str(at), [], features=[[value]] * (1 + value % 2)) for at, value in enumerate(values)),
        columns=columns,
    )


def parts_of(groups, labels, predictions, test=None):
    staged = Staged.of(graphs(range(len(groups)), kernel=groups), "", join_twins=False)
    test = np.arange(len(groups)) if test is None else test
    return break_down(staged, test, Truth(labels[test], labels[test], False), predictions[test])


@pytest.mark.parametrize(
    ("nodes", "names"),
    [
        (range(1, 101), ["1-20", "21-40", "41-60", "61-80", "81-100"]),
        ([2, 3, 4, 5, 6, *[7] * 95], ["2-6", "7"]),
        ([3, 3, 3, 9, 1200], ["3", "9", "1,200"]),
        ([8, 8], ["8"]),
    ],
)
def test_each_graph_is_in_the_range_that_its_bin_names(nodes, names):
    nodes = np.array(nodes)
    found, bins = size_bins(nodes)
    assert found == names
    for at, name in enumerate(names):
        ends = [int(end) for end in name.replace(",", "").split("-")]
        assert (nodes[bins == at].min(), nodes[bins == at].max()) == (ends[0], ends[-1])


def test_the_largest_groups_are_named_and_every_group_counts_within():
    rng = np.random.default_rng(0)
    groups = rng.permutation(np.repeat([f"g{size}" for size in range(5, 45)], range(5, 45)))
    labels, predictions = rng.normal(size=(2, len(groups)))
    test = np.flatnonzero(rng.random(len(groups)) < 0.8)
    found = parts_of(groups, labels, predictions, test)
    parts = found["group"]
    assert (parts.names, parts.pooled) == (tuple(f"g{size}" for size in range(44, 24, -1)), 20)

    masks = [*(groups[test] == name for name in parts.names), ~np.isin(groups[test], parts.names)]
    errors = np.abs(labels - predictions)[test]
    assert [cell[:2] for cell in parts.cells("mae")] == [
        (mask.sum(), pytest.approx(errors[mask].mean(), rel=1e-4)) for mask in masks
    ]
    assert found["size"].cells("mae")[1].score == pytest.approx(errors[test % 2 == 1].mean(), rel=1e-4)
    large = [rows for name in set(groups) if len(rows := test[groups[test] == name]) >= 10]
    tau = np.mean([kendalltau(labels[rows], predictions[rows]).statistic for rows in large])
    assert parts.within_groups("kendall_tau") == (
        sum(map(len, large)),
        pytest.approx(tau, rel=1e-4),
        len(large),
    )

    few = parts_of(groups, labels, predictions, test[:30])["group"]
    assert few.names == parts.names
    assert {cell.score for cell in few.cells("mae")[:-1]} == {None}


def test_a_group_that_a_model_cannot_order_counts_as_chance_and_one_of_equal_labels_does_not_count():
    labels = np.concatenate([np.arange(40.0), np.full(20, 50)])
    predictions = np.where(labels < 20, 10, labels)
    parts = parts_of(np.repeat(["a", "b", "c"], 20), labels, predictions)["group"]
    assert [cell.score for cell in parts.cells("kendall_tau")] == [0, 1, None]
    assert parts.within_groups("kendall_tau") == (40, 0.5, 2)
    assert parts.cells("precision_at_10")[0].score == 0.5


def test_groups_that_only_hold_duplicates_together_are_not_shown():
    twins = graphs([0, 0, 1, 2, 2, 3])
    assert Staged.of(twins, "", join_twins=True).groups is None
    assert Staged.of(keep_together(twins, fingerprints(twins)), "", join_twins=True).groups is None
    families = replace(twins, columns={"family": np.array([*"aaabbb"])})
    assert Staged.of(families, "", join_twins=True).groups.tolist() == [*"aaabbb"]


def test_groups_that_a_duplicate_joins_are_named_in_a_note():
    dataset = graphs([0, 1, 1, 2, 3], group=[*"aabbc"])
    assert keep_together(dataset, fingerprints(dataset)).notes == (
        "Groups that share a graph count as one: b joins a.",
    )
