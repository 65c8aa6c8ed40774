import csv
import json
from pathlib import Path

import pytest

import gnnswap
from gnnswap.kinds.student.running import rmse_floor
from support.commands import TOY, predictions
from support.toy import load

QUICK = ("--set", "epochs=10", "--set", "width=16")


@pytest.fixture(scope="module")
def teacher(train):
    return train("--plugin", TOY, "--layer", "gen")[0]


@pytest.fixture(scope="module")
def records(cli, teacher):
    stdout = cli("distill", teacher["path"], "--seeds", "0-1", "--json", *QUICK).stdout
    return [json.loads(line) for line in stdout.splitlines()]


def scored(text):
    return {row["id"]: float(row["prediction"]) for row in csv.DictReader(text.splitlines())}


def test_teacher_and_both_students_share_seeds_and_splits(records, teacher):
    layers = ["gen", "student:width=16,epochs=10,teacher=gen", "student:width=16,epochs=10"]
    found = predictions(records)
    assert set(found) == {(layer, seed) for layer in layers for seed in (0, 1)}
    for seed in (0, 1):
        taught, distilled, plain = (scored(found[layer, seed].decode()) for layer in layers)
        assert taught.keys() == distilled.keys() == plain.keys()
        assert distilled != plain
    assert records[2]["training"]["matched_embeddings"] == "nodes"
    assert {Path(record["path"]).parents[3] for record in records} == {Path(teacher["path"]).parents[3]}


def test_the_table_and_the_report_show_all_three(cli, records, teacher):
    table = cli("distill", teacher["path"], "--seeds", "0-1", *QUICK).stdout
    assert all(words in table for words in ("teacher", "undistilled student", "ms per graph", "seeds 0, 1"))
    results = gnnswap.compare(Path(teacher["path"]).parents[3], baseline="gen")
    assert results["task"].nunique() == 1
    assert {record["layer"] for record in records} <= set(results["layer"])


def test_a_student_predicts_the_same_with_the_edges_removed(cli, records, tmp_path):
    student = records[2]
    stored = scored(Path(student["path"], "predictions.csv").read_text())
    for keep in (True, False):
        lines = [{"id": g.id, "nodes": g.labels, "edges": g.edges.tolist() if keep else []} for g in load()]
        (tmp_path / "new.jsonl").write_text("\n".join(map(json.dumps, lines)))
        again = scored(cli("predict", student["path"], tmp_path / "new.jsonl").stdout)
        assert {name: again[name] for name in stored} == pytest.approx(stored, abs=1e-4)


def test_a_student_is_no_teacher(cli, records):
    assert "student already" in cli("distill", records[2]["path"], status=2).stderr


def test_the_error_floor_groups_graphs_by_their_nodes():
    graphs = [
        gnnswap.Graph("a", [(0, 1)], "xy"),
        gnnswap.Graph("b", [(0, 1)], "yx"),
        gnnswap.Graph("c", [], "x"),
    ]
    assert rmse_floor(gnnswap.Dataset.from_graphs(graphs, {"y": [1, 3, 9]}), "y") == pytest.approx(
        (2 / 3) ** 0.5
    )
