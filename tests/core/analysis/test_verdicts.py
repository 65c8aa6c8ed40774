import pytest
from scipy import stats

from gnnswap.analysis.verdicts import Verdict
from support.made_up_results import BASE, FAILED, advice_of, report_of, runs, shifted, task_of, with_context


def study(**gaps):
    layers = [runs(name, shifted(gap, turn)) for turn, (name, gap) in enumerate(gaps.items())]
    return [*runs("upstream", BASE), *(made for layer in layers for made in layer)]


def verdicts(found):
    return {name: each.verdict.value for name, each in found.versus.items()}


@pytest.mark.parametrize(("metric", "gap"), [("kendall_tau", 0.01), ("mae", -0.01)])
def test_pairing_finds_gaps_smaller_than_the_splits_noise_in_either_direction(metric, gap):
    found = task_of(study(gen=0.01, mlp=-0.01, gat=0.0005), metric=metric)
    assert list(found.rows) == ["gen", "gat", "upstream", "mlp"]
    assert verdicts(found) == {"gen": "better", "gat": "not separable", "mlp": "worse"}
    assert found.versus["gen"].difference.mean == pytest.approx(gap)
    assert found.lead.best == "gen"


def test_seeds_are_paired_by_number_and_not_by_position():
    found = task_of([*runs("upstream", BASE)[:4], *reversed(runs("gen", shifted(0.01))[1:])])
    assert found.versus["gen"].p == pytest.approx(stats.ttest_rel(shifted(0.01)[1:4], BASE[1:4]).pvalue)


def test_the_recommendation_gives_the_gap_its_interval_and_the_cost():
    quick = runs("gen", shifted(0.03), cost={"latency_ms_per_graph": 0.07})
    sentence = "by 0.030 kendall_tau (95% interval 0.028 to 0.032, 5 seeds) at 0.70x the latency"
    assert f"gen beats upstream {sentence}" in advice_of([*study(), *quick])


def test_a_declared_comparison_is_not_corrected_for_the_rest():
    records = study(gen=0.0025, a=0.0, b=0.0, c=0.0)
    assert task_of(records).versus["gen"].verdict is Verdict.NOT_SEPARABLE
    pairs = [("gen", "upstream"), ("upstream", "gen"), ("pna", "gen")]
    report = report_of(records, pairs=pairs)
    (declared,) = report.tasks[0].declared
    assert (declared.verdict, declared.p_holm) == (Verdict.BETTER, declared.p)
    assert "upstream" not in report.tasks[0].lead.tied
    assert "pna" in report.skipped[0]
    assert "Declared beforehand: gen beats upstream" in advice_of(records, pairs=pairs)


def test_an_unclear_gap_says_how_many_seeds_it_would_take():
    needed = task_of(study(gen=0.001)).versus["gen"].seeds_needed
    assert needed == 22
    assert "would take about 22 seeds" in advice_of(study(gen=0.001))
    assert "does not show that they are equal" in advice_of(study(gen=0.001))


@pytest.mark.parametrize("metric", ["kendall_tau", "mae"])
def test_where_no_layer_is_better_the_largest_possible_gain_is_given(metric):
    records = study(gen=0.0012, mlp=-0.1)
    top = stats.ttest_rel(shifted(0.0012), BASE).confidence_interval().high
    assert 0.003 < top < 0.0035  # so a bound that was rounded to the nearest would be too low
    assert f"no layer is more than 0.004 {metric} better than upstream" in advice_of(records, metric=metric)
    for unbounded in (runs("pna", [0.9]), runs("pna", shifted(0.1))):
        assert "no layer is more than" not in advice_of(records + unbounded, metric=metric)


def test_two_seeds_give_no_verdict_however_large_the_gap():
    records = [*runs("upstream", BASE[:2]), *runs("gen", shifted(0.2)[:2])]
    assert advice_of(records) == "There is no verdict: a test needs 3 seeds in common with upstream."


def test_close_leaders_are_a_tied_group():
    lead = task_of(study(gen=0.1, gat=0.0995, sage=0.05)).lead
    assert (lead.best, lead.tied) == (None, ("gen", "gat"))


def test_a_layer_shown_to_be_beaten_is_out_of_the_running_though_the_leader_is_noisy():
    lead = task_of([*study(mlp=-0.01), *runs("pna", [0.9, 0.5, 0.8, 0.6, 0.75])]).lead
    assert (lead.best, lead.tied) == (None, ("pna", "upstream"))


def test_the_baseline_can_be_best():
    assert task_of(study(gen=-0.1, gat=-0.2)).lead.best == "upstream"


def test_a_lucky_single_seed_neither_leads_nor_is_ruled_out():
    lead = task_of([*study(gen=0.1), *runs("pna", [0.99])]).lead
    assert (lead.leader.name, lead.best, lead.tied) == ("gen", None, ("pna", "gen"))


def test_a_layer_that_lost_seeds_is_not_named_best():
    records = [*study(), *runs("pna", [*shifted(0.1)[:3], FAILED, None])]
    assert task_of(records).lead.best is None
    advice = advice_of(records)
    assert "but it failed on 1 of its 5 seeds and it has no defined kendall_tau on 1 of its 5 seeds" in advice
    assert "not named best" in advice


def test_layers_are_still_compared_without_the_baseline():
    records = [*runs("gen", shifted(0.1)), *runs("gat", BASE)]
    assert task_of(records).lead.best == "gen"
    assert "--baseline" in advice_of(records)


@pytest.mark.parametrize(
    ("gap", "sentence"),
    [
        (0.1, "a GNN is not worth it: trees on simple graph features beats every layer"),
        (0.0195, "A GNN is not yet shown to be worth it"),
        (-0.1, "gen beats trees and ridge"),
    ],
)
def test_no_gnn_rows_say_whether_a_gnn_is_worth_it(gap, sentence):
    records = with_context(study(gen=0.02), ridge=shifted(-0.2, 2), trees=shifted(gap, 3))
    assert sentence in advice_of(records)
    found = task_of(records)
    assert [row.score.n for row in found.no_gnn] == [5, 5]
    assert found.versus["gen"].p_holm == found.versus["gen"].p
