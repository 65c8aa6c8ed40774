import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from scipy.stats import kendalltau

from support.commands import TOY, predictions
from support.toy import load

ON_TOY = ("--plugin", TOY)


@pytest.fixture(scope="module")
def sweep(train):
    layers = ("--layer", "upstream", "--layer", "GAT-Conv:dropout=0.5", "--layer", "pna")
    return train(*ON_TOY, *layers, "--seeds", "0-1", "--jobs", 2)


def rows(record):
    return list(csv.DictReader(Path(record["path"], "predictions.csv").read_text().splitlines()))


def test_a_result_folder_is_whole(sweep):
    record = sweep[1]
    folder = Path(record["path"])
    assert folder.parts[-4:-1] == ("toy", "toy", "gat_dropout=0.5")
    assert {file.name for file in folder.iterdir()} == {
        "result.json",
        "predictions.csv",
        "model.pt",
        "log.txt",
    }
    assert {**json.loads((folder / "result.json").read_text()), "path": str(folder)} == record
    assert (record["format"], record["layer"], record["swap"]["replaced"]) == (2, "gat:dropout=0.5", 2)
    assert min(value for name, value in record["cost"].items() if name != "hardware") > 0
    assert record["context"].keys() == {"ridge", "trees"}


def test_layers_at_one_seed_share_split_batch_order_and_host_weights(sweep):
    def pairing(record):
        return record["training"]["order"], record["training"]["shared"], [row["id"] for row in rows(record)]

    assert pairing(sweep[0]) == pairing(sweep[1]) == pairing(sweep[2])
    assert all(a != b for a, b in zip(pairing(sweep[0]), pairing(sweep[3]), strict=True))


def test_metrics_are_on_unseen_graphs_in_label_units(sweep):
    record, dataset = sweep[0], load()
    scored = rows(record)
    assert {row["id"] for row in scored} == set(np.delete(dataset.ids, record["training"]["order"]))
    labels, guesses = (np.array([float(row[name]) for row in scored]) for name in ("target", "prediction"))
    assert labels.tolist() == [dataset.target("y")[int(row["id"][1:])] for row in scored]
    assert abs(guesses.mean() - labels.mean()) < 3
    assert record["metrics"]["mae"] == pytest.approx(np.abs(labels - guesses).mean())
    assert record["metrics"]["kendall_tau"] == pytest.approx(kendalltau(labels, guesses)[0])


def test_pna_takes_its_degrees_from_the_training_graphs(sweep):
    record = sweep[2]
    training = load().subset(sorted(set(record["training"]["order"])))
    expected = np.bincount(np.bincount(training.edge_index()[1], minlength=training.node_ptr[-1]))
    stored = torch.load(Path(record["path"], "model.pt"), weights_only=True)
    assert stored["slots"]["first"]["degrees"] == tuple(expected)


def test_a_run_is_the_same_alone_in_a_sweep_and_forced(train, sweep, tmp_path):
    alone = (*ON_TOY, "--layer", "gat:dropout=0.5", "--seeds", 1, "--jobs", 1, "--out", tmp_path)
    (first,) = train(*alone)
    assert predictions([first]).items() <= predictions(sweep).items()
    assert train(*alone) == [first]
    (forced,) = train(*alone, "--force")
    assert forced["training"]["pid"] != first["training"]["pid"]
    assert predictions([forced]).items() <= predictions(sweep).items()


def test_each_run_has_its_own_process_with_one_thread(sweep):
    assert len({record["training"]["pid"] for record in sweep}) == len(sweep)
    assert {record["training"]["threads"] for record in sweep} == {1}


def test_whatever_decides_the_outcome_changes_the_hash(cli, tmp_path):
    mine = shutil.copy(TOY, tmp_path / "mine.py")

    def folder(*changes):
        printed = cli(
            "run", "--plugin", mine, "--layer", "gat", "--dry-run", "--json", "--out", tmp_path, *changes
        )
        return json.loads(printed.stdout.splitlines()[-1])["path"].rpartition("-")[2]

    plain = folder()
    assert folder("--epochs", 2, "--layer", "GATConv:heads=1") == plain
    changes = [
        ("--epochs", 3),
        ("--set", "threads=2"),
        ("--layer", "gat:heads=2"),
        ("--train-target", "cost"),
    ]
    hashes = [plain, *(folder(*change) for change in changes)]
    mine.write_text(mine.read_text() + "\n# edited\n")
    assert len({*hashes, folder()}) == len(hashes) + 1
    assert [path.name for path in tmp_path.iterdir()] == ["mine.py"]


def test_the_scored_target_and_its_direction_are_the_ones_asked_for(train):
    (record,) = train(*ON_TOY, "--layer", "gcn", "--target", "cost", "--set", "edges=both")
    assert (record["target"], record["train_target"], record["data"]["higher_is_better"]) == (
        "cost",
        "cost",
        False,
    )
    assert all(float(row["target"]) > 70 for row in rows(record))
    assert record["swap"]["symmetrised"]


def test_a_range_of_folds_is_a_run_each(cli):
    printed = cli("run", *ON_TOY, "--layer", "gcn", "--set", "fold=0-2", "--dry-run", "--json").stdout
    assert len(set(printed.splitlines())) == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--layer", "transfomer"), "Did you mean transformer"),
        (("--layer", "gat:head=2"), "Did you mean heads"),
        (("--plugin", "pinnat"), "Did you mean pinat"),
        (("--dataset", "nb210"), "nb201"),
        (("--set", "epocs=2"), "Did you mean epochs"),
        (("--target", "cifar10_vald"), "cifar10_valid"),
        (("--epochs", "0"), "at least 1"),
        (("--device", "tpu"), "Choose cpu"),
        (("--lower-is-better",), "a data file of your own"),
        (("--plugin", "pinat", "--dataset", "nbgraph"), "pinat cannot run on nbgraph"),
        ((*ON_TOY, "--train-size", "59"), "too few"),
    ],
)
def test_bad_input_is_refused_before_any_training(cli, tmp_path, arguments, message):
    result = cli("run", "--layer", "gcn", "--out", tmp_path, *arguments, status=2)
    assert message in result.stderr
    assert list(tmp_path.iterdir()) == []


@pytest.mark.checkout("autobuild")
@pytest.mark.checkout("flowerformer")
def test_plugin_all_lists_a_pairing_that_cannot_work_as_skipped(cli):
    result = cli("run", "--plugin", "all", *ON_TOY, "--dataset", "toy", "--layer", "gcn", "--dry-run")
    assert "Skipped: pinat cannot run on toy" in result.stderr
    assert "pyg" in result.stdout


def test_matched_parameters_are_recorded_and_so_is_a_miss(train):
    matched, missed = train(*ON_TOY, "--layer", "graphconv", "--layer", "pna:post_layers=2", "--match-params")
    assert matched["recipe"]["match_params"]
    assert matched["swap"]["params_matched"]
    assert not missed["swap"]["params_matched"]
