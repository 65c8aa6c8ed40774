from pathlib import Path

import numpy as np
import pytest

from support.flowerformer_graphs import genotypes, write_jsonl

pytestmark = pytest.mark.checkout("flowerformer")


def test_layers_share_weights_batch_order_and_random_streams(launcher):
    own, *swapped, whole = launcher.call("support.flowerformer_probes:fairness")
    assert len(own[1]) == 12
    assert swapped == [own, own]
    assert whole[0].items() <= own[0].items()  # its slots take in the GRUs too
    assert whole[1:] == own[1:]


def test_the_record_names_the_epoch_whose_weights_are_scored(launcher):
    found = launcher.call("support.flowerformer_probes:checkpoints")
    assert found["last"] == {"scored_epoch": 3}
    assert found["second"] == ({"scored_epoch": 2, "validation_kendall_tau": 0.5}, 2, False)
    # The same outputs as under checkpoint=last: skipping validation changes nothing.
    assert found["never"] == ({"scored_epoch": 3}, 3, True)


def test_lone_graphs_ties_chains_and_close_labels_train(launcher):
    failures, distinct_labels = launcher.call("support.flowerformer_probes:awkward_data")
    assert {name: failure for name, failure in failures.items() if failure} == {}
    assert distinct_labels == 30


def test_only_large_features_are_standardised_and_the_result_says_so(launcher):
    (ours, departures), (published, none) = launcher.call("support.flowerformer_probes:large_features")
    assert (ours[:, 0].mean(), ours[:, 0].std()) == pytest.approx((0, 1), abs=1e-4)
    assert np.array_equal(ours[:, 1], published[:, 1])
    assert not ours[:, 2].any()
    assert published[:, 0].min() >= 128
    assert (len(departures), none) == (1, ())


def test_a_users_two_cell_file_is_learnt(train, tmp_path):
    file = write_jsonl(tmp_path / "cells.jsonl", genotypes(200))
    options = ("cells=2", "width=16", "layers=1", "lr=0.01", "warmup_epochs=1", "batch_size=50")
    (record,) = train(
        *("--plugin", "flowerformer", "--dataset", file, "--layer", "sage", "--epochs", 15),
        *(part for option in options for part in ("--set", option)),
    )
    assert record["swap"]["seam"] == "two_cell.async_mpnn.AttnConv"
    assert record["training"] == {"calibrated": True, "log_labels": False, "scored_epoch": 15}
    assert record["metrics"]["kendall_tau"] > 0.4
    assert record["upstream_metrics"]["kendall_tau"] == pytest.approx(record["metrics"]["kendall_tau"])


def test_gen_has_layer_norm_in_the_sweeps_and_its_stored_model_too(train, cli, tmp_path):
    file = write_jsonl(tmp_path / "cells.jsonl", genotypes(40))
    gen, variant = train(
        *("--plugin", "flowerformer", "--dataset", file, "--epochs", 2, "--jobs", 1),
        *("--layer", "gen", "--layer", "gen:norm=layer", "--set", "width=8", "--set", "layers=1"),
    )
    assert gen["metrics"] == variant["metrics"]
    assert (len(gen["departures"]), len(variant["departures"])) == (2, 1)
    assert variant["departures"] == ["The warm-up takes 0 epochs, as 30 would fill the run."]
    assert cli("predict", gen["path"], file).stdout == cli("predict", variant["path"], file).stdout


def test_a_diverged_run_fails_without_its_remaining_epochs(train, tmp_path):
    file = write_jsonl(tmp_path / "cells.jsonl", genotypes(40))
    options = ("width=8", "layers=1", "lr=1e30", "warmup_epochs=1")
    (record,) = train(
        *("--plugin", "flowerformer", "--dataset", file, "--layer", "sage", "--epochs", 30),
        *(part for option in options for part in ("--set", option)),
        status=1,
    )
    assert "diverged" in record["error"]
    assert 0 < Path(record["path"], "log.txt").read_text().count("Epoch") < 10
