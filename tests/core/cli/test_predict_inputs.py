"""What a model stores of its inputs, and how `predict` reads them from a new file."""

import csv
from pathlib import Path

import pytest
import torch
from torch_geometric.data import Data

from gnnswap.model.training_data import training_data
from gnnswap.results.record import read_record
from support.graph_files import arch, chain, write
from support.onnx_models import convolution

QUICK = ("--layer", "upstream", "--epochs", 2)
FEATURES = ("--feature", "heat", "--feature", "gas", "--feature", "bar")


def rows(text):
    return list(csv.DictReader(text.splitlines()))


def assert_reproduced(cli, settings, run, path):
    fresh = {row["id"]: row["prediction"] for row in rows(cli("predict", run, path).stdout)}
    stored = {row["id"]: float(row["prediction"]) for row in rows((run / "predictions.csv").read_text())}
    assert {name: float(fresh[name]) for name in stored} == pytest.approx(stored, rel=1e-4)
    assert len(training_data(read_record(run).spec, settings).dataset) == len(fresh)


@pytest.fixture(scope="module")
def conditions(tmp_path_factory):
    records = [
        chain(length, heat=f"{heat} K", gas=gas, bar=1, y=heat + length, split=split)
        for length, split in ((2, "train"), (3, "train"), (5, "train"), (4, "test"))
        for heat, gas in ((280, "air"), (320, "argon"), (360, "air"))
    ]
    rare = chain(6, heat="300 K", gas="neon", bar=1, y=1, split="validation")
    return write(tmp_path_factory.mktemp("data") / "runs.jsonl", [*records, rare])


@pytest.fixture(scope="module")
def run(train, conditions):
    return Path(train("--dataset", conditions, *FEATURES, *QUICK)[0]["path"])


def test_a_run_with_features_is_reproduced(cli, settings, run, conditions):
    assert_reproduced(cli, settings, run, conditions)


@pytest.mark.parametrize(
    "plugin",
    [
        "pyg",
        *(pytest.param(name, marks=pytest.mark.checkout(name)) for name in ("autobuild", "flowerformer")),
    ],
)
def test_each_feature_moves_the_prediction(cli, train, conditions, tmp_path, plugin):
    (record,) = train("--plugin", plugin, "--dataset", conditions, *FEATURES, *QUICK)
    pairs = (("280 K", "air"), ("360 K", "air"), ("280 K", "argon"))
    new = write(tmp_path / "new.jsonl", [chain(3, HEAT=heat, gas=gas, bar=1) for heat, gas in pairs])
    assert len({row["prediction"] for row in rows(cli("predict", record["path"], new).stdout)}) == 3


def test_a_plugin_that_would_ignore_a_feature_refuses_it(cli, tmp_path):
    path = write(tmp_path / "cells.csv", "arch,heat,y\n" + "".join(f"{arch(n)},{n},{n}\n" for n in range(9)))
    arguments = ("--plugin", "pinat", "--dataset", path, "--feature", "heat", "--out", tmp_path / "runs")
    assert "would ignore --feature" in cli("run", *arguments, *QUICK, status=2).stderr


def test_a_condition_that_the_model_does_not_know_gives_a_blank_and_a_note(cli, run, tmp_path):
    cases = {
        "": {},
        "gas has no value": {"gas": ""},
        "heat has no value": {"heat": None},
        "'xenon' is unseen in training": {"gas": "xenon"},
        "'neon' is unseen in training": {"gas": "neon"},
        "trained on numbers in K": {"heat": "27 °C"},
        "every training graph had bar 1": {"bar": 2},
    }
    records = [chain(3, **{"heat": "300 K", "gas": "air", "bar": 1, **change}) for change in cases.values()]
    found = rows(cli("predict", run, write(tmp_path / "new.jsonl", records)).stdout)
    for row, cause in zip(found, cases, strict=True):
        assert cause in row["note"]
        assert bool(row["prediction"]) == (not cause)


def test_a_missing_column_is_named(cli, run, tmp_path):
    new = write(tmp_path / "new.jsonl", [chain(3, heat="300 K", bar=1)])
    assert "the file needs bar, gas and heat" in cli("predict", run, new, status=2).stderr


def pair(atom, bond, split="train"):
    x, edges = torch.tensor([[6, 1], [atom, 0]]), torch.tensor([[0], [1]])
    return Data(x=x, edge_index=edges, edge_attr=torch.tensor([[bond]]), y=float(atom + bond), split=split)


def test_integer_categories_are_the_models(cli, train, settings, tmp_path):
    known = [pair(atom, bond) for atom in (6, 7, 8) for bond in (1, 2)]
    torch.save([*known, pair(7, 1, "test"), pair(8, 2, "test"), pair(9, 1, "validation")], tmp_path / "g.pt")
    run = Path(train("--dataset", tmp_path / "g.pt", *QUICK)[0]["path"])
    assert_reproduced(cli, settings, run, tmp_path / "g.pt")
    torch.save([pair(8, 2), pair(9, 1), pair(80, 1), pair(6, 3)], tmp_path / "new.pt")
    good, *bad = rows(cli("predict", run, tmp_path / "new.pt").stdout)
    assert float(good["prediction"]) == pytest.approx(
        float(rows((run / "predictions.csv").read_text())[1]["prediction"]), rel=1e-4
    )
    assert [row["note"].partition(" is unseen in training")[0] for row in bad] == [
        "the value 9 in column 0 of x",
        "the value 80 in column 0 of x",
        "the value 3 in column 0 of edge_attr",
    ]


def test_onnx_models_are_scored_from_a_table_a_folder_or_a_file(cli, train, settings, tmp_path):
    for channels in range(1, 13):
        convolution(tmp_path / f"models/{channels}.onnx", channels, batch="n")
    table = write(
        tmp_path / "t.csv", "id,onnx,y\n" + "".join(f"{n},models/{n}.onnx,{n}\n" for n in range(1, 13))
    )
    run = Path(train("--dataset", table, "--shape", "n=2", *QUICK)[0]["path"])
    assert_reproduced(cli, settings, run, table)
    assert_reproduced(cli, settings, run, tmp_path / "models")

    convolution(tmp_path / "new/a/fixed.ONNX", 5, batch=2)
    write(tmp_path / "new/broken.onnx", "text")
    fixed, broken = rows(cli("predict", run, tmp_path / "new").stdout)
    assert (fixed["id"], broken["onnx"], broken["prediction"]) == ("a/fixed", "broken.onnx", "")
    usual, larger = (
        float(rows(cli("predict", run, tmp_path / "models/5.onnx", *more).stdout)[0]["prediction"])
        for more in ((), ("--shape", "n=64"))
    )
    assert float(fixed["prediction"]) == usual != larger
