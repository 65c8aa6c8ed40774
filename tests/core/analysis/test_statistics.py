import numpy as np
import pytest
from scipy import stats

from gnnswap.analysis.statistics import (
    MOST_SEEDS,
    Estimate,
    Noise,
    estimate,
    holm,
    paired_test,
    pareto_front,
    power,
    ranks,
    seeds_needed,
)


@pytest.mark.parametrize("seeds", [3, 5, 30])
def test_the_paired_test_and_its_interval_are_scipys(seeds):
    first, second = np.random.default_rng(seeds).normal(size=(2, seeds))
    ours, theirs = paired_test(first.tolist(), second.tolist()), stats.ttest_rel(first, second)
    assert ours.p == pytest.approx(theirs.pvalue, rel=1e-10)
    assert ours.difference.interval == pytest.approx(tuple(theirs.confidence_interval()), rel=1e-9)


def test_the_sd_is_the_samples():
    assert estimate([1.0, 2.0, 3.0]).sd == 1.0
    assert estimate([1.0]) == Estimate(1, 1.0, None, None)


def test_two_seeds_get_no_test():
    assert paired_test([0.9, 0.91], [0.1, 0.12]).p is None


def test_runs_equal_but_for_rounding_do_not_differ():
    test = paired_test([0.1 + 0.2, 0.5 + 1e-16, 0.7 + 1e-16], [0.3, 0.5, 0.7])
    assert (test.p, test.difference.mean) == (1.0, 0.0)


def test_a_constant_gap_gets_the_sign_test_and_no_interval():
    test = paired_test([0.3, 0.5, 0.8], [0.2, 0.4, 0.7])
    assert test.p == pytest.approx(stats.binomtest(3, 3).pvalue)
    assert test.difference.interval is None
    assert seeds_needed(test.difference, 1) == 6


def test_scores_that_ignore_the_seed_get_no_test():
    assert paired_test([0.8] * 10, [0.7] * 10).p is None


def test_holm_steps_down_and_keeps_the_order():
    assert holm([0.04, 0.01, 0.03, 0.005]) == pytest.approx([0.06, 0.03, 0.06, 0.02])
    assert holm([0.9, 0.8]) == [1.0, 1.0]
    assert holm([]) == []


def test_power_is_the_share_of_simulated_studies_that_find_the_gap():
    test = stats.ttest_1samp(np.random.default_rng(0).normal(1.5, 1, (20_000, 6)), 0, axis=1)
    assert power(1.5, Noise(1 / 6, 6), 0.01) == pytest.approx(np.mean(test.pvalue < 0.01), abs=0.01)


@pytest.mark.parametrize(
    ("effect", "comparisons", "needed"),
    [(0.5, 1, 34), (1.0, 1, 10), (3.5, 14, 5), (3.2, 14, 6), (50.0, 1, 4), (1e-4, 1, MOST_SEEDS + 1)],
)
def test_seeds_needed(effect, comparisons, needed):
    assert seeds_needed(Estimate(3, -effect, 1.0, Noise(1 / 3, 3)), comparisons) == needed


def test_ranks_share_places():
    assert ranks([0.2, 0.9, 0.2, 0.5]) == [3.5, 1, 3.5, 2]


def test_the_pareto_front_drops_only_dominated_points():
    assert pareto_front([3, 1, 2, 1, 4, 3], [9, 5, 4, 3, 9, 9]) == [1, 0, 5]
