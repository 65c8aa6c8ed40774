"""Results that earlier releases stored must open whole. Never regenerate these folders: add new ones.

`format-1` was written by commit 1994bb2 on tiny recipes, which each record states. Absolute paths were then
made relative. The labels are generated. PINAT's smallest model takes 2 MB, so its folder has none.
`packed` is `gnnswap pack` of the other folders. `format-2` has a model of heavy-tailed labels.
`format-1-integers`, also by 1994bb2, has a model that read integer feature columns as numbers.
`format-1-molecules`, by 1994bb2 too, has a model of `inputs/molecules.csv` that saw no stereochemistry.
`ensemble-1` has ensembles of format 1: the mean of `format-1/gen` and `format-1/pna`, and a refit.
"""

import csv
import dataclasses
import json
import shutil
from pathlib import Path

import pytest
import torch

import gnnswap
from gnnswap.model.training_data import training_data
from gnnswap.results.record import read_record
from support.integer_graphs import write_integer_graphs
from support.predictions import held_out, table

HERE = Path(__file__).parent
FORMAT_1 = HERE / "format-1"
PIPELINES = HERE.parents[1] / "examples/graphs/pipelines.jsonl"
RUNS = sorted(record.parent for record in HERE.glob("format-*/**/result.json"))
HASHES = {
    "autobuild": "bfcfcdf75b76",
    "exec": "fbcf05c554f9",
    "failed": "8a5bcc1387f8",
    "flowerformer": "5868d62cc118",
    "gen": "893fda0eae57",
    "linkpred": "b1242512dcd0",
    "pinat": "937f3b419362",
    "qua2sedimo": "f7ef3ed92a52",
    "student": "c9d184804539",
}
"""What ended the name of each run's folder."""


def by_id(text):
    return {row["id"]: float(row["prediction"]) for row in csv.DictReader(text.splitlines())}


def assert_predicts_as_stored(cli, run, graphs):
    stored = by_id((run / "predictions.csv").read_text())
    again = by_id(cli("predict", run, graphs).stdout)
    assert {name: again[name] for name in stored} == pytest.approx(stored, rel=1e-4)


@pytest.mark.parametrize(
    "name",
    [
        *("gen", "pna", "student"),
        *(pytest.param(name, marks=pytest.mark.checkout(name)) for name in ("autobuild", "flowerformer")),
    ],
)
def test_a_stored_model_gives_its_stored_predictions(cli, name):
    assert_predicts_as_stored(cli, FORMAT_1 / name, PIPELINES)


def test_so_does_one_of_format_2(cli):
    assert_predicts_as_stored(cli, HERE / "format-2/log-labels", PIPELINES)


def test_a_model_of_format_1_still_reads_integers_as_numbers(cli, settings, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = HERE / "format-1-integers"
    assert_predicts_as_stored(cli, run, write_integer_graphs(tmp_path / "integers.pt"))
    dataset = training_data(read_record(run).spec, settings).dataset
    assert (dataset.node_width, dataset.edge_width) == (2, 2)


def test_a_model_of_format_1_still_reads_molecules_without_stereochemistry(cli, settings, monkeypatch):
    pytest.importorskip("rdkit")
    monkeypatch.chdir(HERE / "inputs")
    run = HERE / "format-1-molecules"
    assert_predicts_as_stored(cli, run, "molecules.csv")
    r, s, e, z = list(by_id(cli("predict", run, "molecules.csv").stdout).values())[:4]
    assert r == s != e == z
    dataset = training_data(read_record(run).spec, settings).dataset
    assert dataset.features.shape[1] == 8
    assert dataset.columns["group"][:5].tolist() == ["0", "0", "2", "2", "4"]


def test_a_stored_ensemble_gives_the_mean_of_its_runs_and_its_stored_interval(cli):
    gen, pna = (held_out(FORMAT_1 / name)["prediction"] for name in ("gen", "pna"))
    found = table(cli("predict", HERE / "ensemble-1/mean", PIPELINES)).loc[gen.index]
    assert found["prediction"].tolist() == pytest.approx(((gen + pna) / 2).tolist(), rel=1e-4)
    assert (found["high"] - found["prediction"]).tolist() == pytest.approx([6.362542] * 30)


def test_a_stored_refit_predicts_as_it_did(cli):
    result = cli("predict", HERE / "ensemble-1/refit", PIPELINES)
    first = table(result).loc["p0", ["prediction", "low", "high"]]
    assert first.tolist() == pytest.approx([13.73770, 5.778025, 21.69737], rel=1e-4)
    assert "a refit on 150 graphs" in result.stderr


def test_a_damaged_model_of_format_1_is_refused(cli, tmp_path):
    model = shutil.copytree(FORMAT_1 / "gen", tmp_path / "gen") / "model.pt"
    weights = torch.load(model)["weights"]["head.0.weight"].numpy().tobytes()
    model.write_bytes(model.read_bytes().replace(weights, bytes(len(weights))))
    assert f"{model} is damaged" in cli("predict", model.parent, PIPELINES, status=2).stderr


@pytest.mark.checkout("qua2sedimo")
def test_so_does_qua2sedimos(cli, launcher, settings, tmp_path):
    generated = dataclasses.replace(settings, data=tmp_path)
    launcher.call("support.qua_caches:write_caches", generated)
    graphs = launcher.call("support.qua_caches:load", "pixart-alpha", "avg_bits", generated)
    gnnswap.write_jsonl(graphs, tmp_path / "configs.jsonl")
    assert_predicts_as_stored(cli, FORMAT_1 / "qua2sedimo", tmp_path / "configs.jsonl")


def test_stored_records_are_read_whole():
    results = gnnswap.load_results(HERE)
    assert len(results) == len(RUNS) > 0
    for path, record in zip(results["path"], results["record"], strict=True):
        assert json.loads(record) == json.loads(Path(path, "result.json").read_text())


@pytest.mark.parametrize("name", HASHES)
def test_a_stored_record_gives_the_hash_that_it_was_stored_under(name):
    assert read_record(FORMAT_1 / name).spec.key == HASHES[name]


def test_the_stored_table_holds_the_same_runs_and_counts_them_once(tmp_path):
    def records(folder):
        found = (json.loads(text) for text in gnnswap.load_results(folder)["record"])
        return sorted(json.dumps({**each, "files": [], "data_file": None}, sort_keys=True) for each in found)

    folders = shutil.copytree(FORMAT_1, tmp_path / "runs", ignore=shutil.ignore_patterns("packed"))
    expected = records(folders)
    shutil.copy(FORMAT_1 / "packed/records.csv.gz", folders)
    assert records(FORMAT_1 / "packed") == records(folders) == expected
    assert len(expected) == 10
