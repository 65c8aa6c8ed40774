import numpy as np
import pytest

from gnnswap.analysis.statistics import adjusted_means
from support.made_up_results import report_of, runs, task_of

SEEDS = (0.9, 0.91, 0.89, 0.5, 0.52, 0.48)


def two_layers(**changes):
    """`few` is worse on every seed that it ran, and ran only the easy ones."""
    few = [score - 0.05 + wobble for score, wobble in zip(SEEDS, (0.001, -0.001, 0), strict=False)]
    return [*runs("upstream", SEEDS, **changes), *runs("few", few, **changes)]


def test_a_layer_that_ran_only_the_easy_seeds_is_not_ranked_first():
    found = task_of(two_layers())
    assert found.rows["few"].score.mean > found.rows["upstream"].score.mean
    assert [row.adjusted_mean for row in found.rows.values()] == pytest.approx([0.7, 0.65])
    assert (list(found.rows), found.lead.best) == (["upstream", "few"], "upstream")


def test_nor_does_it_win_across_tasks():
    (across,) = report_of([*two_layers(), *two_layers(dataset="other")]).across
    assert across.overall.standings["upstream"].wins == 2


def test_adjusted_means_are_those_of_a_full_two_way_fit():
    rng = np.random.default_rng(0)
    rows = [{seed: rng.normal() for seed in seeds} for seeds in (range(8), range(3), range(2, 6), [7, 8])]
    cells = [(layer, seed, score) for layer, row in enumerate(rows) for seed, score in row.items()]
    design = [[*np.eye(4)[layer], *np.eye(9)[seed]] for layer, seed, _ in cells]
    fit = np.linalg.lstsq(design, [score for *_, score in cells])[0]
    assert adjusted_means(rows) == pytest.approx(fit[:4] + fit[4:].mean())


def test_layers_with_no_seed_in_common_keep_their_means():
    assert adjusted_means([{0: 1.0, 1: 3.0}, {2: 5.0, 3: 6.0, 4: 10.0}]) == pytest.approx([2, 7])
