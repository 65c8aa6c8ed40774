import csv
import json
from pathlib import Path

import pytest

from support.graph_files import arch, chain, write

SAMPLE = Path(__file__).parents[3] / "examples/graphs/pipelines.jsonl"
PAIR = {"nodes": ["read", "write"], "edges": [[0, 1]]}
PICKY = """
import dataclasses

import gnnswap
import gnnswap_pyg
from gnnswap_pyg import build_predictor, load_data


@gnnswap.hookimpl
def describe():
    return dataclasses.replace(gnnswap_pyg.describe(), name="picky", dags_only=True)


@gnnswap.hookimpl
def make_batch(graphs):
    print("an upstream's chatter")
    if graphs.node_counts.max() > 8:
        raise IndexError("too many nodes")
    return gnnswap.to_batch(graphs)
"""


def rows(text):
    return list(csv.DictReader(text.splitlines()))


def by_id(text):
    return {row["id"]: float(row["prediction"]) for row in rows(text)}


def assert_reproduced(cli, folder, path):
    stored, fresh = (
        by_id((folder / "predictions.csv").read_text()),
        by_id(cli("predict", folder, path).stdout),
    )
    assert len(set(stored.values())) > 1
    assert {name: fresh[name] for name in stored} == pytest.approx(stored, rel=1e-4)


@pytest.fixture(scope="module")
def run(train, tmp_path_factory):
    plugin = write(tmp_path_factory.mktemp("plugin") / "picky.py", PICKY)
    (record,) = train(
        "--plugin", plugin, "--dataset", SAMPLE, "--lower-is-better", "--layer", "pna", "--epochs", 3
    )
    return Path(record["path"])


def test_the_runs_predictions_are_reproduced(cli, run):
    assert_reproduced(cli, run, SAMPLE)


def test_labels_are_recoded_to_the_models(cli, run, tmp_path):
    records = map(json.loads, SAMPLE.read_text().splitlines())
    some = [{**record, "y": "unknown"} for record in records if "filter" not in record["nodes"]]
    whole = by_id(cli("predict", run, SAMPLE).stdout)
    found = by_id(cli("predict", run.parent, write(tmp_path / "new.jsonl", some)).stdout)
    assert found == pytest.approx({record["id"]: whole[record["id"]] for record in some}, rel=1e-4)


def test_best_first_puts_the_lowest_cost_first(cli, run):
    predictions = list(by_id(cli("predict", run, SAMPLE, "--best-first").stdout).values())
    assert len(predictions) == 150
    assert predictions == sorted(predictions)
    assert predictions[0] < predictions[-1]


def test_stdout_is_csv_alone_and_ids_stay_text(cli, run, tmp_path):
    path = write(tmp_path / "new.jsonl", [{"id": "=1+1,\u00e9", "nodes": ["map"], "edges": []}])
    (row,) = rows(cli("predict", run, path).stdout)
    assert (list(row), row["id"]) == (["id", "prediction"], "'=1+1,\u00e9")


@pytest.mark.parametrize(
    ("records", "message"),
    [
        ([{**PAIR, "nodes": [[1], [2]]}], "line 1: its nodes have no label and 1 features, but the model"),
        (
            [{**PAIR, "edge_features": [[1]]}],
            "line 1: its edges have 1 features, but the model was trained on 0",
        ),
    ],
)
def test_a_file_of_another_encoding_is_refused(cli, run, tmp_path, records, message):
    result = cli("predict", run, write(tmp_path / "new.jsonl", records), status=2)
    assert f"new.jsonl, {message}" in result.stderr
    assert not result.stdout


def test_a_row_that_cannot_be_scored_gets_a_blank_and_a_note(cli, run, tmp_path):
    bad = {
        "'Read' is unseen in training": {**PAIR, "nodes": ["Read", "write"]},
        "leads to no node": {**PAIR, "edges": [[0, 2]]},
        "has a cycle": {**PAIR, "edges": [[0, 1], [1, 0]]},
        "picky cannot score this graph. IndexError": chain(9, nodes=["map"] * 9),
    }
    result = cli("predict", run, write(tmp_path / "new.jsonl", [*bad.values(), PAIR]), "--best-first")
    good, *others = rows(result.stdout)
    alone = by_id(cli("predict", run, write(tmp_path / "one.jsonl", [PAIR])).stdout)
    assert (good["id"], float(good["prediction"]), good["note"]) == ("4", pytest.approx(alone["0"]), "")
    for row, reason in zip(others, bad, strict=True):
        assert reason in row["note"] and not row["prediction"]
    assert "new.jsonl, line 3: the graph has a cycle" in result.stderr
    assert "No prediction for 4 of 5 rows" in result.stderr


def test_a_folder_must_hold_a_run_and_the_file_must_exist(cli, run, tmp_path):
    assert "is not a run" in cli("predict", tmp_path, SAMPLE, status=2).stderr
    assert "no data file" in cli("predict", run, tmp_path / "none.csv", status=2).stderr
    assert "Did you mean nb201" in cli("predict", run, "nb2O1", status=2).stderr


def test_one_run_gives_an_interval_when_asked(cli, run):
    found = rows(cli("predict", run, SAMPLE, "--interval").stdout)
    assert list(found[0]) == ["id", "prediction", "sd", "low", "high", "note"]
    assert all(float(r["low"]) < float(r["prediction"]) < float(r["high"]) and not r["sd"] for r in found)


def test_a_file_of_several_lots_keeps_its_order_and_counts_every_fault(cli, run, tmp_path):
    records = [chain(2 + n % 5, nodes=["map" if n % 100 else "new"] * (2 + n % 5)) for n in range(4500)]
    result = cli("predict", run, path := write(tmp_path / "long.jsonl", records))
    found = rows(result.stdout)
    assert [row["id"] for row in found] == list(map(str, range(4500)))
    assert [bool(row["note"]) for row in found] == [n % 100 == 0 for n in range(4500)]
    first, last = ([float(row["prediction"]) for row in part] for part in (found[1:99], found[4401:4499]))
    assert last == pytest.approx(first, rel=1e-4) and len(set(first)) > 1
    assert "And 25 more.\nNo prediction for 45 of 4,500 rows" in result.stderr
    best = rows(cli("predict", run, path, "--best-first").stdout)
    assert rows(cli("predict", run, path, "--top", 7).stdout) == best[:7]


def test_a_file_that_fails_after_its_first_lot_prints_nothing(cli, run, tmp_path):
    records = [{"nodes": ["map"], "edges": []}] * 2100 + [{**PAIR, "edge_features": [[1]]}]
    result = cli("predict", run, write(tmp_path / "long.jsonl", records), status=2)
    assert "line 2101: its edges have 1 features" in result.stderr and not result.stdout


def test_a_file_with_no_graph_at_all_still_gets_its_notes(cli, run, tmp_path):
    (row,) = rows(cli("predict", run, write(tmp_path / "a.csv", "id,arch\nx,wrong\n"), status=2).stdout)
    assert (row["id"], row["arch"], row["prediction"]) == ("x", "wrong", "") and "not a NAS" in row["note"]


def test_molecules_with_no_bonds_fit_a_model_with_edge_features(cli, train, tmp_path):
    pytest.importorskip("rdkit")
    path = write(tmp_path / "m.csv", "drawn,y\n" + "".join(f"{'C' * n}=O,{n}\n" for n in range(1, 16)))
    (record,) = train("--dataset", path, "--molecule-column", "drawn", "--layer", "gen", "--epochs", 2)
    found = rows(
        cli("predict", record["path"], write(tmp_path / "new.csv", "smiles\nC\nO\n"), "--best-first").stdout
    )
    assert {row["smiles"] for row in found} == {"C", "O"}
    assert float(found[0]["prediction"]) > float(found[1]["prediction"])
    none = cli("predict", record["path"], write(tmp_path / "bad.csv", "drawn\nC1C\nC[Pb]C\n"), status=2)
    assert [(row["smiles"], row["prediction"]) for row in rows(none.stdout)] == [("C1C", ""), ("C[Pb]C", "")]
    assert "not a valid SMILES" in none.stdout and "'Pb' is unseen in training" in none.stdout


@pytest.mark.checkout("pinat")
def test_pinat_takes_a_file_of_cells_and_nothing_else(cli, train, tmp_path):
    path = write(
        tmp_path / "cells.csv", "arch,y\n" + "".join(f"{arch(n % 25 * 601)},{n}\n" for n in range(30))
    )
    (record,) = train(
        "--plugin", "pinat", "--dataset", path, "--layer", "gcn", "--epochs", 1, "--train-size", 20
    )
    assert record["split"].items() >= {"train": 20, "validation": 0, "test": 10, "duplicate_share": 0}.items()
    assert_reproduced(cli, Path(record["path"]), path)
    rewired = write(tmp_path / "new.jsonl", [chain(8, nodes=["input", *["none"] * 6, "output"])])
    assert "line 1: pinat takes only nb201 cells" in cli("predict", record["path"], rewired, status=2).stderr


@pytest.mark.parametrize(
    "plugin", [pytest.param(name, marks=pytest.mark.checkout(name)) for name in ("flowerformer", "autobuild")]
)
def test_other_plugins_train_on_a_file_and_reproduce_it(cli, train, plugin):
    (record,) = train("--plugin", plugin, "--dataset", SAMPLE, "--layer", "upstream", "--epochs", 1)
    assert record["split"]["duplicate_share"] == 0
    assert_reproduced(cli, Path(record["path"]), SAMPLE)
