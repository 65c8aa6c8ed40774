import csv
from pathlib import Path

import numpy as np
import pytest

pytestmark = pytest.mark.checkout("qua2sedimo")


@pytest.fixture(scope="module")
def probe(launcher, short_run, generated):
    return lambda name: launcher.call(f"support.qua_probes:{name}", Path(short_run["path"]), generated)


@pytest.fixture(scope="module")
def steps(probe):
    return probe("loss_facts")


def test_parity_holds_as_published_and_only_then(probe):
    gaps = probe("parity_gaps")
    assert gaps["as published"] < 1e-6
    assert gaps["learning rate"] > 1e-4 and gaps["reversed edges"] > 1e-4
    assert gaps["default"] > 1e-5  # LambdaRank has had only four steps in which to act


def test_lambdarank_lifts_the_best_graph_unless_as_published(steps, short_run):
    gradient = steps["ndcg", False][0]
    assert gradient[2] < 0 < gradient[0]
    assert not steps["ndcg", True][0].any()
    np.testing.assert_allclose(steps["hybrid", False][0], steps["srcc", False][0] + gradient, rtol=1e-5)
    np.testing.assert_array_equal(steps["hybrid", True][0], steps["srcc", True][0])
    assert "LambdaRank" in short_run["departures"][0]


def test_one_backward_pass_gives_the_gradient_of_the_upstreams_seven(steps):
    (ours, our_passes), (theirs, their_passes) = steps["hybrid", True], steps["theirs"]
    assert (our_passes, their_passes) == (1, 7)
    np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize("case", ["tied", "alone", "unweighted"])
def test_a_batch_with_nothing_to_rank_trains_on_the_mse(steps, case):
    assert np.isnan(steps["theirs, tied"][0]).all()
    assert not steps[case][0].any()  # the made-up outputs do not depend on the weights


def test_folds_partition_the_data_and_relevance_maps_back_to_labels(probe):
    labels, folds = probe("splits")
    assert sorted(row for data in folds for row in data.split.test) == list(range(len(labels)))
    for data in folds:
        relevance, train = data.payload.relevance, data.split.train
        assert relevance[train[labels[train].argmin()]] == 50  # a lower FID is better
        inside = (relevance > 0) & (relevance < 50)
        np.testing.assert_allclose(data.scaling.to_labels(relevance[inside]), labels[inside])


def test_a_stored_model_predicts_alike_and_refuses_other_graphs(probe, short_run):
    predictions, complaints = probe("reloaded")
    rows = list(csv.DictReader(Path(short_run["path"], "predictions.csv").read_text().splitlines()))
    assert [predictions[row["id"]] for row in rows] == pytest.approx(
        [float(row["prediction"]) for row in rows]
    )
    assert all(95 < float(row["target"]) < 405 for row in rows)
    assert "the same 568 nodes and 818 edges" in complaints[0]
    assert "Change a label and its first four features together" in complaints[1]


@pytest.mark.parametrize(
    ("dataset", "layer"), [("hunyuan", "gcn"), ("sdxl", "sage"), ("sdv15", "gin"), ("dit", "cheb")]
)
def test_each_denoiser_trains_on_the_papers_target_with_a_lone_last_graph(qua, dataset, layer):
    recipe = ("--epochs", 1, "--train-size", 3, "--set", "batch_size=2", "--set", "as_published=true")
    (record,) = qua(dataset, "--layer", layer, "--target", "-1*FID-GT-1k - avg_bits*150", *recipe)
    assert (record["status"], record["swap"]["replaced"], record["departures"]) == ("ok", 4, [])


def test_a_hop_that_is_the_same_in_every_graph_is_left_out_of_the_rank_loss(qua, short_run):
    [record] = qua("sdxl", "--layer", "mlp", "--epochs", 1, "--set", "batch_size=4")
    assert record["training"]["undefined_correlations"] > 0
    assert record["upstream_metrics"]["hop2_spearman"] is None
    assert short_run["training"]["undefined_correlations"] == 0
