"""Conformal intervals, on made-up models whose errors are known."""

import numpy as np
import pytest

from gnnswap.predicting.intervals import FEWEST_GRAPHS, calibrate


def made_up(rng, graphs, models=5):
    """The labels, and predictions that err more, and disagree more, on some graphs than on others."""
    labels, hardness = rng.normal(size=graphs), rng.lognormal(0, 0.7, graphs)
    return labels, labels + 0.2 * hardness * (
        rng.normal(size=graphs) + 0.6 * rng.normal(size=(models, graphs))
    )


def coverage(interval, labels, predictions):
    low, high = interval.bounds(predictions)
    return np.mean((low <= labels) & (labels <= high))


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize(("graphs", "models"), [(FEWEST_GRAPHS, 1), (28, 2), (60, 3), (300, 7)])
def test_new_graphs_are_covered_nine_times_in_ten(graphs, models, log):
    rng, scale = np.random.default_rng(0), (lambda values: np.exp(3 * values)) if log else np.array
    new = list(map(scale, made_up(rng, 5000, models)))
    draws = (calibrate(*map(scale, made_up(rng, graphs, models)), log, True) for _ in range(300))
    assert 0.89 <= np.mean([coverage(interval, *new) for interval in draws]) <= 0.94


def test_the_quantile_counts_the_new_graph():
    errors = np.arange(1.0, 31)
    assert calibrate(errors, np.zeros((1, 30)), False, True).constant == 28  # the 27th, without it


def test_too_few_graphs_give_no_interval():
    assert calibrate(*made_up(np.random.default_rng(0), FEWEST_GRAPHS - 1), False, True) is None


def test_runs_with_different_splits_count_only_where_they_held_a_graph_out():
    rng = np.random.default_rng(0)
    labels, predictions = made_up(rng, 3000)
    predictions[rng.random(predictions.shape) > 0.2] = np.nan
    held = np.isfinite(predictions).any(axis=0)
    interval = calibrate(labels[held], predictions[:, held], False, True)
    assert (interval.graphs, interval.per_spread) == (held.sum(), 0)
    assert 0.88 <= coverage(interval, *made_up(rng, 20_000)) <= 0.94


def test_graphs_that_every_run_held_out_are_used_alone_where_they_are_most():
    labels, predictions = made_up(np.random.default_rng(0), 200)
    whole = calibrate(labels[30:], predictions[:, 30:], False, True)
    predictions[0, :30] = np.nan
    assert calibrate(labels, predictions, False, True) == whole


def test_widths_follow_the_spread_only_with_enough_models_and_graphs():
    rng = np.random.default_rng(0)
    assert calibrate(*made_up(rng, 50, 3), False, True).per_spread > 0
    assert calibrate(*made_up(rng, 49, 3), False, True).per_spread == 0
    assert calibrate(*made_up(rng, 500, 2), False, True).per_spread == 0
    labels, one = made_up(rng, 100, 1)
    assert calibrate(labels, one.repeat(4, axis=0), False, True).per_spread == 0


def test_models_that_agree_do_not_get_a_width_of_zero():
    interval = calibrate(*made_up(np.random.default_rng(0), 200), False, True)
    low, high = interval.bounds(np.ones((5, 1)))
    assert high - low > 0.1


@pytest.mark.parametrize(("negative", "log"), [(2, True), (20, False)])
def test_a_label_with_no_logarithm_counts_as_missed(negative, log):
    labels, predictions = map(np.exp, made_up(np.random.default_rng(0), 100))
    labels[:negative] = -1
    interval = calibrate(labels, predictions, True, True)
    assert interval.log is log and coverage(interval, labels, predictions) >= 0.9
