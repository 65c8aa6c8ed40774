"""Each metric against a computation that shares nothing with it, ties included."""

import itertools
import math

import numpy as np
import pytest
from sklearn import metrics as sk

from gnnswap.metric_names import METRICS
from gnnswap.model.metrics import Truth, precision, regret


def score(labels, predictions, higher_is_better):
    return Truth(labels, labels, higher_is_better).score(predictions)


def sample(seed, tied):
    rng = np.random.default_rng(seed)
    labels = rng.normal(20, 3, 230)
    predictions = labels + rng.normal(0, 2, 230)
    return (labels.round(), predictions.round()) if tied else (labels, predictions)


def tau_b(a, b):
    da, db = (np.sign(v[:, None] - v) for v in (a, b))
    return (da * db).sum() / math.sqrt((da**2).sum() * (db**2).sum())


def mid_ranks(v):
    return (v[:, None] > v).sum(1) + (v[:, None] == v).sum(1) / 2


@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize("higher", [False, True])
def test_against_independent_computations(tied, higher):
    y, p = sample(1, tied)
    gain, guess = (y - y.min(), p) if higher else (y.max() - y, -p)
    expected = {
        "kendall_tau": tau_b(y, p),
        "spearman": np.corrcoef(mid_ranks(y), mid_ranks(p))[0, 1],
        "mae": sk.mean_absolute_error(y, p),
        "mape": sk.mean_absolute_percentage_error(y, p),
        "rmse": sk.root_mean_squared_error(y, p),
        "r2": sk.r2_score(y, p),
        "within_10pct": np.mean([9 * a <= 10 * b <= 11 * a for a, b in zip(y, p, strict=True)]),
        "ndcg_at_10": sk.ndcg_score([gain], [guess], k=10),
    }
    got = score(y, p, higher)
    assert got.keys() == METRICS.keys()
    assert {name: got[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("higher", [False, True])
def test_precision_is_the_overlap_of_the_top_sets(higher):
    y, p = sample(2, False)
    got = score(y, p, higher)
    for name, k in {"precision_at_10": 10, "precision_at_1pct": 2, "precision_at_5pct": 11}.items():
        top = [set(np.argsort(-v if higher else v)[:k]) for v in (y, p)]
        assert got[name] == pytest.approx(len(top[0] & top[1]) / k)


def test_precision_averages_over_every_way_of_breaking_ties():
    merit, guess = np.array([5, 4, 4, 2, 1, 0.0]), np.array([1, 0, 1, 2, 1, 0.0])
    orders = itertools.permutations(range(6))
    shares = [np.mean(merit[sorted(order, key=lambda i: -guess[i])[:2]] >= 4) for order in orders]
    assert precision(merit, guess, 2) == pytest.approx(np.mean(shares))


def test_row_order_does_not_matter():
    y, p = sample(3, True)
    assert score(y[::-1], p[::-1], True) == pytest.approx(score(y, p, True))


def test_undefined_metrics_are_none():
    got = score(np.array([0.0, 1, 2]), np.ones(3), True)
    assert [got[name] for name in ("kendall_tau", "spearman", "mape", "precision_at_10")] == [None] * 4
    assert score(np.ones(3), np.arange(3.0), True)["r2"] is None


@pytest.mark.parametrize("k", [1, 2, 3, 4, 5])
def test_regret_averages_over_every_way_of_breaking_ties(k):
    merit, guess = np.array([4, 7, 3, 2, 1, 5.0]), np.array([1, 0, 1, 2, 1, 0.0])
    orders = itertools.permutations(range(6))
    gaps = [7 - merit[sorted(order, key=lambda i: -guess[i])[:k]].max() for order in orders]
    assert regret(merit, guess, k) == pytest.approx(np.mean(gaps))


@pytest.mark.parametrize("higher", [False, True])
def test_regret_is_a_shortfall_in_the_scored_target_whichever_way_is_better(higher):
    y = np.arange(30.0) ** 2
    truth = Truth(y, y / 1000, higher)
    assert truth.metric("regret_at_10", y) == 0
    assert truth.metric("regret_at_10", -y) == (29**2 - 9**2 if higher else 20**2)
    assert truth.metric("regret_at_10", -y, slice(10)) is None
    assert not METRICS["regret_at_10"]


def test_within_10pct_includes_its_limit_and_needs_labels_that_are_not_zero():
    y, p = np.array([1, 1, -10, 1, 1.0]), np.array([1.1, 0.9, -10.5, 1.11, -1])
    assert Truth(100 * y, y, False).metric("within_10pct", p) == 0.6
    assert score(y - 1, p, True)["within_10pct"] is None
    assert METRICS["within_10pct"]
