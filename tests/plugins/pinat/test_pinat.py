import dataclasses
import json

import pytest

from gnnswap.data.sets import nb101 as benchmark
from gnnswap.layers.catalog import ALL
from gnnswap.plugins.checkout import checkout_path
from gnnswap_pinat import UPSTREAM, nb101
from support.commands import predictions
from support.nb101_files import random_cells, write_tfrecord
from support.repositories import git

pytestmark = pytest.mark.checkout("pinat")

# The plugin itself, on the first few hundred cells, with one fault or none.
VARIANT = """
import dataclasses
import gnnswap, gnnswap_pinat
from gnnswap.data.sets import nb201
from gnnswap_pinat import build_predictor, fit, load_data, make_batch, set_up
from gnnswap_pinat import data

data._BENCHMARKS = ("few",)

def few(targets, settings):
    return nb201.load(targets, settings).subset(range(300))

@gnnswap.hookimpl
def register_datasets():
    return [gnnswap.DatasetInfo("few", "", few, (gnnswap.Target("cifar10_valid"),), family="nb201")]

@gnnswap.hookimpl
def describe():
    info = gnnswap_pinat.describe()
    parity = info.references[:1]
    return dataclasses.replace(info, name="variant", default_dataset="few", presets={}, references=parity)
"""
OTHER_RATE = """
@gnnswap.hookimpl
def fit(run, data, model):
    gnnswap_pinat.fit(dataclasses.replace(run, recipe={**run.recipe, "lr": 1.1e-4}), data, model)
"""
REVERSED_EDGES = """
@gnnswap.hookimpl
def make_batch(run, graphs):
    batch = gnnswap_pinat.make_batch(run, graphs)
    batch["edge_index_list"][:, :, 0] = batch["edge_index_list"][:, :, 0].flip(1)
    return batch
"""


@pytest.mark.parametrize(
    "fault", ["", OTHER_RATE, REVERSED_EDGES], ids=["none", "learning rate", "reversed edge"]
)
def test_parity_holds_and_sees_a_fault(cli, tmp_path, fault):
    (tmp_path / "variant.py").write_text(VARIANT + fault)
    row = json.loads(
        cli("verify", "--plugin", tmp_path / "variant.py", "--json", status=int(bool(fault))).stdout
    )
    assert (row["measured"] > 1e-4) == bool(fault)


def test_every_layer_replaces_twelve_and_no_two_agree(train, tmp_path, settings):
    (tmp_path / "variant.py").write_text(VARIANT)
    records = train("--plugin", tmp_path / "variant.py", "--layer", "all", "--epochs", 1, "--train-size", 20)
    assert [(record["layer"], record["swap"]["replaced"]) for record in records] == [
        (layer, 12) for layer in ALL
    ]
    assert len(set(predictions(records).values())) == len(ALL)
    assert records[0]["swap"]["total_parameters"] == 553_750
    assert git(checkout_path(UPSTREAM, settings), "status", "--porcelain", "--ignored") == ""


@pytest.mark.data("nb201", "cifar10_test")
def test_it_trains_on_validation_and_its_own_figure_includes_the_training_graphs(train):
    (record,) = train("--plugin", "pinat", "--layer", "transformer", "--epochs", 2)
    assert (record["target"], record["train_target"]) == ("cifar10_test", "cifar10_valid")
    assert (record["split"]["train"], record["split"]["test"]) == (78, 15_547)
    assert 0 < abs(record["upstream_metrics"]["kendall_tau"] - record["metrics"]["kendall_tau"]) < 0.01


def test_labels_of_another_kind_come_back_in_their_own_units(train, tmp_path):
    (tmp_path / "variant.py").write_text(VARIANT)
    (record,) = train(
        "--plugin", tmp_path / "variant.py", "--layer", "gcn", "--epochs", 1, "--target", "cifar10_valid*100"
    )
    assert record["metrics"]["mape"] < 0.5


def test_nb101_departs_from_the_published_code_only_by_default(train, tmp_path):
    failed = [(*cell[:2], [0.1] * 3, [0.1] * 3) for cell in random_cells(60)]
    write_tfrecord(tmp_path, [*random_cells(120), *failed])
    command = (
        "--plugin",
        "pinat",
        "--dataset",
        "nb101",
        "--data",
        tmp_path,
        "--layer",
        "upstream",
        "--epochs",
        2,
    )

    def scored(record):
        rows = [line.split(",") for line in predictions([record]).popitem()[1].decode().splitlines()[1:]]
        return [row[0] for row in rows], sum(float(row[2]) for row in rows) / len(rows)

    ours = train(*command, "--seeds", "0-1")
    theirs = train(*command, "--seeds", "0-1", "--set", "as_published=true")
    assert (len(ours[0]["departures"]), theirs[0]["departures"]) == (2, [])
    assert ours[0]["train_target"] == "valid_accuracy_first"
    assert scored(ours[0])[0] != scored(ours[1])[0]
    assert scored(theirs[0])[0] == scored(theirs[1])[0]
    assert scored(ours[0])[1] < scored(theirs[0])[1] - 2


def test_both_files_of_nb101_give_the_same_graphs(settings, tmp_path, monkeypatch):
    here = dataclasses.replace(settings, data=tmp_path)
    record = write_tfrecord(tmp_path, random_cells(30))
    first = benchmark.load((), here)
    monkeypatch.chdir(tmp_path)
    nb101.write(first, first.target("valid_accuracy"), first.target("test_accuracy"))
    (nb101.FOLDER / "nasbench.hdf5").rename(record.with_name("nasbench.hdf5"))
    record.unlink()
    second = benchmark.load((), here)
    assert [(g.labels, g.edges.tolist()) for g in second] == [(g.labels, g.edges.tolist()) for g in first]
    for name in ("valid_accuracy", "test_accuracy"):
        assert second.target(name) == pytest.approx(first.target(name))
