"""Verdicts that allow for which graphs are in the data."""

import math
import runpy
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from gnnswap.analysis.statistics import Luck, estimate, paired_test, seeds_needed
from support.made_up_results import BASE, advice_of, record, runs, shifted, task_of

SIMULATION = runpy.run_path(str(Path(__file__).parents[3] / "benchmarks/verdict_rates.py"))
CASES = {case.name: case for case in SIMULATION["CASES"]}


@pytest.mark.parametrize("name", ["re-split, no training noise", "fixed split", "30 groups", "5 groups"])
def test_equal_models_seldom_get_a_verdict(name):
    # A t test over seeds alone gives 20% to 45% here.
    (share,) = SIMULATION["rates"](CASES[name], SIMULATION["EQUAL"], 60, seeds=[10])
    assert share <= 0.1


def test_a_real_gain_is_found():
    assert SIMULATION["rates"](CASES["re-split 80/20"], SIMULATION["GAIN"], 40, seeds=[10])[0] >= 0.75


def test_on_one_test_set_the_graphs_variance_is_that_of_a_mean_over_blocks():
    by_block = np.random.default_rng(0).normal(size=20)
    shifts = np.array([np.delete(by_block, block).mean() - by_block.mean() for block in range(20)])
    found = estimate([by_block.mean()] * 5, [Luck(np.ones(20, bool), shifts)] * 5)
    assert found.interval == pytest.approx(stats.ttest_1samp(by_block, 0).confidence_interval())


def test_a_gap_within_the_graphs_luck_takes_more_graphs_and_not_more_seeds():
    def study(gap):
        blocks = {"metrics": {"kendall_tau": [0.01, -0.01, 0.01, -0.01]}}
        return [*runs("upstream", BASE), *runs("gen", shifted(gap), blocks=blocks)]

    assert task_of(study(0.02)).versus["gen"].needs_more_graphs
    assert "more graphs" in advice_of(study(0.02))
    assert "gen beats upstream" in advice_of(study(0.2))


def test_seeds_that_score_one_group_count_once():
    def lucks(groups):
        return [Luck(np.arange(5) == group, None) for group in groups]

    first, second = [0.8, 0.81, 0.83, 0.7, 0.9], [0.5] * 5
    assert paired_test(first, second, lucks([0, 0, 0, 1, 1])).p is None
    assert paired_test(first, second, lucks(range(5))).p < 0.05
    unclear = paired_test([0.6, 0.4, 0.9, 0.3, 0.5], second, lucks(range(5)))
    assert seeds_needed(unclear.difference, 1) == math.inf
    one_group = {"scored": [0], "metrics": {}, "context": {}}
    records = [*runs("upstream", BASE, blocks=one_group), *runs("gen", shifted(0.1), blocks=one_group)]
    assert "3 test sets that do not overlap" in advice_of(records)


def test_without_blocks_each_claim_says_where_it_holds():
    records = [*runs("upstream", BASE), *runs("gen", shifted(0.1)), *runs("mlp", shifted(-0.1, 1))]
    assert "data set only" not in advice_of(records)
    claims = advice_of([{**made, "blocks": None} for made in records]).split(". ")
    assert len(claims) == 3
    assert all("on this data set only" in claim for claim in claims)


def test_a_stored_error_between_two_targets_is_not_reported():
    old = runs("gen", BASE, train_target="z", provenance={"results_version": 1})
    assert task_of(old).rows["gen"].score
    found = task_of(old, metric="mae")
    assert found.rows["gen"].score is None
    assert "subtracts one target from another" in found.caveats[0].text


def timed(layer, seeds, speed, **cost):
    """The machine is three times slower from seed 2 on."""
    return [
        record(layer, s, 0.5, cost={"latency_ms_per_graph": speed * (3 if s > 1 else 1), **cost})
        for s in seeds
    ]


@pytest.mark.parametrize("seeds", [range(2), range(6, 8)])
def test_costs_survive_a_drift_between_seeds(seeds):
    rows = task_of(
        [*timed("gen", range(8), 2.0), *timed("gat", seeds, 1.0), *timed("gin", range(3), 1.0)]
    ).rows
    assert rows["gen"].costs.latency_ms_per_graph == pytest.approx(2 * rows["gat"].costs.latency_ms_per_graph)


def test_costs_are_not_pooled_across_processors():
    found = task_of([*timed("gen", range(3), 1.0, hardware="A"), *timed("gat", range(2), 9.0, hardware="B")])
    assert found.rows["gat"].costs.latency_ms_per_graph is None
    assert "Time and memory are from A," in found.caveats[-1].text
