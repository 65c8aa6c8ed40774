import pytest

from gnnswap.errors import InputError
from support.made_up_results import BASE, FAILED, record, report_of, runs, shifted, task_of


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"plugin": "other"}, "other"),
        ({"dataset": "other"}, "other"),
        ({"target": "other"}, "other"),
        ({"train_target": "other"}, "train_target=other"),
        ({"kind": "script"}, "kind=script"),
        ({"recipe": {"epochs": 3}}, "epochs=3"),
        ({"data": {"higher_is_better": False}}, "higher_is_better=false"),
        ({"provenance": {"data_checksum": "b" * 64}}, "data_checksum=bbbbbbbb"),
        ({"provenance": {"results_version": 3}}, "results_version=3"),
        ({"provenance": {"plugin_results_version": 2}}, "plugin_results_version=2"),
        ({"provenance": {"upstream_commit": "c" * 40}}, "upstream_commit=cccccccc"),
        ({"provenance": {"plugin_source": "d" * 64}}, "plugin_source=dddddddd"),
        ({"provenance": {"not_yet_invented": 1}}, "not_yet_invented=1"),
    ],
)
def test_runs_that_differ_are_not_pooled_and_the_name_says_how(change, named):
    tasks = report_of([*runs("upstream", BASE), *runs("gen", shifted(0.1), **change)]).tasks
    assert [len(found.rows) for found in tasks] == [1, 1]
    assert sum(named in found.task.name for found in tasks) == 1


@pytest.mark.parametrize(("version", "named"), [({}, True), ({"results_version": 3}, False)])
def test_speed_patches_are_named_unless_the_results_version_tells_the_tasks_apart(version, named):
    patched = runs("gen", BASE, provenance={"speed_patches": ["new"], **version})
    tasks = report_of([*runs("upstream", BASE), *patched]).tasks
    assert len(tasks) == 2 and any("speed_patches" in found.task.name for found in tasks) == named


def test_a_layer_whose_source_changed_is_another_layer():
    edited = runs("mine", shifted(0.1), provenance={"layer_sources": ["b"]})
    records = [*runs("upstream", BASE), *runs("mine", shifted(-0.1)), *edited]
    new, _, old = task_of(records).rows.values()
    assert new.name.startswith("mine#") and old.name.startswith("mine#")
    assert (new.score.mean, old.score.mean) == pytest.approx((0.8, 0.6))
    with pytest.raises(InputError, match="mine#"):
        report_of(records, baseline="mine")


@pytest.mark.parametrize("elsewhere", [{"device": "cuda"}, {"versions": {"torch": "9"}}])
def test_a_seed_run_twice_counts_once_and_costs_come_from_one_place(elsewhere):
    changes = {"provenance": elsewhere, "cost": {"latency_ms_per_graph": 9.0}}
    again = [record("gen", seed, 0.99, **changes) for seed in (0, 5)]
    for records in ([*again, *runs("gen", BASE)], [*runs("gen", BASE), *again]):
        found = task_of([*records, *runs("gat", BASE[:2], **changes)])
        assert list(found.rows["gen"].scores.values()) == [*BASE, 0.99]
        assert found.rows["gen"].costs.latency_ms_per_graph == 0.1
        assert found.rows["gat"].costs.latency_ms_per_graph is None
        assert {"environments", "repeats"} <= {caveat.kind for caveat in found.caveats}


def test_a_scripts_runs_are_not_pooled_across_an_edit_of_a_file_that_it_reads():
    before = runs("upstream", BASE, kind="exec", training={"inputs": {"model.py": [90, 1], "a.csv": [5, 1]}})
    after = runs("gen", [*BASE, FAILED], kind="exec", training={"inputs": {"model.py": [80, 2]}})
    tasks = {tuple(found.rows): found for found in report_of([*before, *after]).tasks}
    assert "older_inputs=" in tasks["upstream",].task.name
    assert tasks["gen",].rows["gen"].failed == (5,)


def test_a_copied_folder_adds_no_evidence():
    assert task_of([*runs("upstream", BASE[:2]), *runs("gen", shifted(0.1)[:2])] * 2).versus["gen"].p is None


def folds(layer, seed, *scores):
    return [record(layer, seed, score, recipe={"fold": fold}) for fold, score in enumerate(scores)]


def test_folds_are_averaged_within_a_seed_and_are_no_seeds():
    found = task_of([*folds("upstream", 0, 0.1, 0.2, 0.6), *folds("gen", 0, 0.5, 0.61, 0.99)])
    assert found.rows["upstream"].score.mean == pytest.approx(0.3)
    assert (found.versus["gen"].difference.n, found.versus["gen"].p) == (1, None)


def test_a_pair_needs_the_same_folds():
    baseline = [made for seed in range(2) for made in folds("upstream", seed, 0.2, 0.8)]
    found = task_of([*baseline, *folds("gen", 0, 0.3, 0.9), *folds("gen", 1, 0.3)])
    difference = found.versus["gen"].difference
    assert (difference.n, difference.mean) == (1, pytest.approx(0.1))
    assert [caveat.layers for caveat in found.caveats if caveat.kind == "unpaired"] == [("gen",)]


def test_one_lost_fold_loses_its_seed():
    records = [*folds("gen", 0, 0.9, FAILED), *folds("gen", 1, 0.9, None), *folds("gen", 2, 0.4, 0.6)]
    row = task_of(records).rows["gen"]
    assert (row.failed, row.undefined, row.score.mean) == ((0,), (1,), 0.5)


def test_the_default_metric_is_kendall_tau_else_the_first():
    link = runs("gen", BASE, kind="link_prediction", higher_is_better={"auc": True, "ap": True})
    for made in link:
        made["metrics"] = {"auc": 0.9, "ap": 0.8}
    records = [*link, *runs("gen", BASE)]
    assert [found.metric.name for found in report_of(records).tasks] == ["auc", "kendall_tau"]
    only = report_of(records, metric="ap")
    assert len(only.tasks) == 1
    assert "has no ap" in only.skipped[0]


def test_the_baseline_is_found_by_any_spelling():
    records = [*runs("gat:heads=4,dropout=0.1", BASE), *runs("gat", BASE)]
    assert task_of(records, baseline="GATConv:dropout=0.1,heads=4").baseline.name == "gat:heads=4,dropout=0.1"
