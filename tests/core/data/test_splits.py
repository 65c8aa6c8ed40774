from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gnnswap.data.graphs import Dataset, Graph
from gnnswap.data.splits import Split, check_split, random_split, settle, train_count
from gnnswap.errors import GnnswapError, InputError


def with_columns(**columns):
    count = len(next(iter(columns.values())))
    return Dataset.from_graphs((Graph(str(index), [], ["a"]) for index in range(count)), columns=columns)


def grouped(sizes):
    return with_columns(group=np.repeat(np.arange(len(sizes)), sizes))


def parts(split):
    return split.train.tolist(), split.validation.tolist(), split.test.tolist()


def test_a_size_is_a_count_or_a_fraction():
    assert [train_count(size, 100) for size in (7, 0.29, 1.0)] == [7, 29, 100]
    with pytest.raises(InputError, match="101 training graphs; 2 to 100"):
        train_count(101, 100)


def test_random_splits_nest_and_follow_the_seed():
    small, large = random_split(50, 10, 3), random_split(50, 20, 3)
    assert small.train.tolist() == large.train[:10].tolist() != random_split(50, 10, 4).train.tolist()
    assert sorted([*large.train, *large.test]) == list(range(50))


def test_a_limit_on_scoring_cuts_only_the_test_set():
    dataset, proposed = replace(with_columns(row=range(200)), most_scored=20), random_split(200, 10, 0)
    split = settle(proposed, dataset, 10, 0)
    assert split.train.tolist() == proposed.train.tolist()
    assert len(set(split.test) & set(proposed.test)) == len(split.test) == 20
    assert split.test.max() > 100  # not the first rows, as a file may be sorted
    assert len(set(split.test) & set(settle(random_split(200, 10, 1), dataset, 10, 1).test)) >= 10


def test_a_limit_on_scoring_leaves_the_other_groups_to_train_on():
    dataset = replace(grouped([20] * 13), most_scored=20)
    splits = [settle(random_split(260, 20, seed), dataset, 20, seed, seed) for seed in range(13)]
    assert [set(split.test // 20) for split in splits] == [{group} for group in range(13)]
    assert min(len(set(split.train // 20)) for split in splits) > 1


def test_a_split_column_wins():
    dataset = with_columns(split=["test", "train", "train", "validation", "train", "train", "test"])
    split = settle(random_split(7, 2, 0), dataset, 0.5, 0)
    assert (len(split.train), split.validation.tolist(), split.test.tolist()) == (2, [3], [0, 6])
    assert set(split.train) <= {1, 2, 4, 5}


def test_a_proposal_that_cuts_no_group_is_kept():
    proposed = Split([5, 0, 1], [2, 3, 7], [6])
    assert parts(settle(proposed, with_columns(group=[0, 0, 1, 1, 2, 3, 4, 5]), 3, 0)) == parts(proposed)


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.integers(1, 9), min_size=3, max_size=20), st.integers(0, 99), st.data())
def test_no_group_straddles_and_the_size_is_met(sizes, seed, data):
    dataset = grouped([*sizes, 9])
    size = data.draw(st.integers(2, len(dataset) - 18) if len(dataset) >= 20 else st.just(2))
    split = settle(random_split(len(dataset), size, seed), dataset, size, seed)
    groups = dataset.columns["group"]
    assert not set(groups[split.train]) & set(groups[split.test])
    assert len(set(split.train)) == len(split.train) == size
    assert len(split.test) >= 2


@pytest.mark.parametrize("seed", range(5))
def test_scattered_duplicates_leave_no_graph_unused(seed):
    dataset = grouped([3] * 10 + [1] * 70)
    split = settle(random_split(100, 80, seed), dataset, 80, seed)
    assert (len(split.train), len(split.test)) == (80, 20)


@pytest.mark.parametrize("seed", range(5))
def test_one_large_group_does_not_starve_training(seed):
    assert len(settle(random_split(100, 80, seed), grouped([90, 5, 5]), 80, seed).train) == 80


def test_a_group_is_held_out_even_if_training_falls_short():
    splits = [settle(random_split(50, 45, seed), grouped([10] * 5), 45, seed) for seed in range(8)]
    assert {(len(split.train), len(split.test)) for split in splits} == {(40, 10)}
    assert len({split.test[0] for split in splits}) > 1


def test_folds_stay_distinct_and_ignore_the_seed():
    dataset, order = grouped([2] * 10 + [1] * 80), np.random.default_rng(0).permutation(100)
    scored = []
    for fold in np.split(order, 5):
        proposed = Split(order[~np.isin(order, fold)], fold)
        split = settle(proposed, dataset, 1.0, 0)
        assert parts(split) == parts(settle(proposed, dataset, 1.0, 1))
        scored += split.test.tolist()
    assert len(set(scored)) >= 90


def test_validation_and_the_unused_pool_are_kept():
    dataset, order = grouped([2] * 50), np.random.default_rng(0).permutation(100)
    split = settle(Split(order[:20], order[60:], order[50:60]), dataset, 20, 0)
    groups = dataset.columns["group"]
    assert (len(split.train), len(split.validation)) == (20, 10)
    assert len(split.test) < 60
    assert sum(len(set(groups[part])) for part in parts(split)) == len(set(groups[np.hstack(parts(split))]))


def test_one_group_cannot_be_split():
    with pytest.raises(InputError, match="none could be held out"):
        settle(random_split(6, 3, 0), grouped([6]), 3, 0)


@pytest.mark.parametrize(
    ("split", "columns", "cause"),
    [
        (Split([0, 1, 2], [3]), {"other": range(4)}, "each needs at least 2"),
        (Split([0, 1], [1, 2]), {"other": range(4)}, "also trains"),
        (Split([0, 1], [2, 3]), {"group": [0, 1, 1, 2]}, r"run\.settle"),
        (Split([0, 1], [2, 3]), {"split": ["train", "test", "train", "test"]}, r"run\.settle"),
    ],
)
def test_a_meaningless_split_is_refused(split, columns, cause):
    with pytest.raises(GnnswapError, match=cause):
        check_split(split, with_columns(**columns))


@pytest.mark.parametrize(("sizes", "size"), [([10] * 5, 45), ([40, 30, 20, 10, 5, 5], 60), ([6] * 30, 144)])
def test_seeds_rotate_through_few_groups(sizes, size):
    dataset = grouped(sizes)
    splits = [settle(random_split(len(dataset), size, seed), dataset, size, seed, seed) for seed in range(5)]
    for split in splits:
        check_split(split, dataset)
    assert sorted(row for split in splits for row in split.test) == list(range(len(dataset)))
    assert {len(split.train) for split in splits} == {min(size, len(dataset) - max(sizes))}


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.integers(1, 30), min_size=3, max_size=25), st.integers(0, 99), st.floats(0.3, 0.8))
def test_rotation_always_gives_a_valid_split(sizes, seed, share):
    dataset = grouped([*sizes, 4, 4])
    check_split(settle(random_split(len(dataset), share, seed), dataset, share, seed, seed), dataset)
