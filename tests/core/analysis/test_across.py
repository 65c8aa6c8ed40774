import numpy as np
import pytest
from scipy import stats

from gnnswap.analysis.verdicts import Verdict
from gnnswap.report.advice import advise_across
from gnnswap.report.document import across_section
from support.made_up_results import FAILED, report_of, runs


def across_of(tables, changes=lambda number: {"dataset": f"set{number}"}, **options):
    records = [
        made
        for number, scores in enumerate(tables)
        for layer, score in scores.items()
        for made in runs(layer, score if isinstance(score, list) else [score], **changes(number))
    ]
    (across,) = report_of(records, **options).across
    return across


def standings(ranking):
    return {name: (each.mean_rank, each.wins) for name, each in ranking.standings.items()}


def noisy(count, **gaps):
    random = np.random.default_rng(0)
    return [{name: 0.5 + gap + 0.01 * random.normal() for name, gap in gaps.items()} for _ in range(count)]


@pytest.mark.parametrize("metric", ["kendall_tau", "mae"])
def test_seeds_are_averaged_first_and_equal_means_share_a_win(metric):
    across = across_of([{"a": [0.6, 0.6, 0.0], "b": [0.5] * 3}, {"a": 0.5, "b": 0.5}], metric=metric)
    assert standings(across.overall) == {"b": (1.25, 1.5), "a": (1.75, 0.5)}


def test_sizes_are_ranked_apart_and_an_unknown_size_is_in_no_class():
    tables = [{"a": 0.9, "b": 0.1}, {"a": 0.1, "b": 0.9}, {"a": 0.9, "b": 0.1}]
    across = across_of(tables, lambda n: {"dataset": f"set{n}", "data": {"mean_nodes": (8, 800, 0)[n]}})
    assert [(size.graphs, size.tasks, next(iter(size.standings))) for size in across.by_size] == [
        ("under 15 nodes", 1, "a"),
        ("100+ nodes", 1, "b"),
    ]


def test_a_layer_that_always_failed_comes_last_and_is_named():
    across = across_of([{"a": 0.9, "b": 0.1}, {"a": FAILED, "b": -0.1}])
    assert standings(across.overall) == {"a": (1.5, 1), "b": (1.5, 1)}
    assert any(
        note.startswith("Lost seeds") and note.endswith(": a.") for note in across_section(across).notes
    )


def test_only_layers_with_the_same_rivals_are_ranked():
    full = {"a": 0.3, "b": 0.2, "c": 0.1}
    across = across_of([full, full, {**full, "d": 0.9}, {"a": 0.5}])
    assert standings(across.overall) == {"a": (1, 3), "b": (2, 0), "c": (3, 0)}
    assert (across.layers_left_out, across.tasks_left_out) == (("d",), ("host / set3 / y",))


def test_ten_tasks_stay_descriptive():
    across = across_of(noisy(10, a=0.2, b=0, c=0))
    assert (across.friedman_p, across.pairs) == (None, ())
    assert "beats" not in " ".join(advise_across(across))


def test_eleven_tasks_get_friedman_then_wilcoxon_with_holm():
    tables = noisy(11, a=0, b=0, c=0.2)
    across = across_of(tables)
    a, b, c = ([table[name] for table in tables] for name in "abc")
    assert across.friedman_p == pytest.approx(stats.friedmanchisquare(a, b, c).pvalue)
    assert across.pairs[0].p_holm == pytest.approx(3 * stats.wilcoxon(c, a).pvalue)
    assert [test.verdict for test in across.pairs] == [Verdict.BETTER, Verdict.BETTER, Verdict.NOT_SEPARABLE]
    assert "Across tasks, c beats a and b." in advise_across(across)


def test_recipes_of_one_data_set_are_not_independent_evidence():
    across = across_of(noisy(12, a=0.2, b=0, c=0), lambda number: {"recipe": {"train_size": 10 + number}})
    assert (across.overall.tasks, across.distinct_tasks, across.pairs) == (12, 1, ())


@pytest.mark.parametrize("layers", ["ab", "abc"])
def test_identical_layers_are_not_separated(layers):
    across = across_of([dict.fromkeys(layers, 0.5)] * 11)
    assert "beats" not in " ".join(advise_across(across))
    assert (across.friedman_p or across.pairs[0].p) == 1
