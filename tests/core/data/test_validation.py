import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gnnswap.data.splits import Split
from gnnswap.data.validation import validation_folds
from gnnswap.errors import InputError


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.integers(30, 3000), st.integers(4, 500), st.integers(0, 9))
def test_folds_cut_the_training_graphs_between_groups(graphs, groups, seed):
    units, split = np.arange(graphs) % groups, Split(np.arange(5, graphs), np.arange(5))
    folds = validation_folds(split, units, seed)
    scored = np.concatenate([fold.test for fold in folds])
    assert len(set(scored)) == len(scored) >= min(300, len(split.train)) - 5
    for fold in folds:
        assert sorted([*fold.train, *fold.test]) == split.train.tolist()
        assert not set(units[fold.train]) & set(units[fold.test])


def test_a_splits_own_validation_graphs_are_used():
    (fold,) = validation_folds(Split(range(20), range(20, 30), range(30, 40)), np.arange(40), 0)
    assert (fold.train.tolist(), fold.test.tolist()) == ([*range(20)], [*range(30, 40)])


def test_one_group_cannot_be_cut():
    with pytest.raises(InputError, match="all in one group"):
        validation_folds(Split(range(20), range(20, 30)), np.arange(30) // 20, 0)
