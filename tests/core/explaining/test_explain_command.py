import csv
import json
import shutil
from pathlib import Path

import pytest

PLUGIN = Path(__file__).parents[2] / "support" / "explaining_plugin.py"


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


@pytest.fixture(scope="module")
def runs(cli, tmp_path_factory):
    """A results folder, and its runs by (plugin, layer)."""
    folder = tmp_path_factory.mktemp("explained")
    graphs = [
        {"id": f"g{n}", "nodes": ["a", "b", "ab"[n % 2]], "edges": [[0, 1], [1, 2]], "y": n}
        for n in range(20)
    ]
    (folder / "graphs.jsonl").write_text("\n".join(map(json.dumps, graphs)))
    common = ("run", "--json", "--dataset", folder / "graphs.jsonl", "--epochs", 1, "--out", folder / "runs")
    printed = cli(*common, "--plugin", PLUGIN, "--layer", "gcn", "--layer", "gin", "--layer", "mlp").stdout
    printed += cli(*common, "--plugin", "pyg", "--layer", "gcn").stdout
    records = map(json.loads, printed.splitlines())
    return folder / "runs", {(record["plugin"], record["layer"]): Path(record["path"]) for record in records}


def test_one_run_gives_tables_files_and_a_picture(runs, cli, tmp_path):
    run = runs[1]["teller", "gcn"]
    before = sorted(run.iterdir())
    folder = tmp_path / run.relative_to(runs[0])
    folder.mkdir(parents=True)
    (folder / "features.csv").write_text("from an earlier explanation")
    shown = cli("explain", run, "--out", tmp_path).stdout
    assert "No features: It has none." in shown
    assert "predicts 1.5 for the design; nothing measured it" in shown
    assert f"Held out: {' '.join(row['id'] for row in rows(run / 'predictions.csv'))}." in shown
    assert sorted(run.iterdir()) == before
    assert not (folder / "features.csv").exists()
    assert [row["variant"] for row in rows(folder / "subgraphs.csv")] == ["'=1+1", "$\\frac{", "plain"]
    assert [row["node"] for row in rows(folder / "nodes.csv")] == ["2", "1", "0"]
    assert json.loads((folder / "design.json").read_text()) == {"best": "=1+1"}
    assert json.loads((folder / "insights.json").read_text())["hops"][0] == {"hop": 0, "spearman": None}
    assert (folder / "graph.png").read_bytes().startswith(b"\x89PNG")


def test_a_folder_is_compared_and_one_failure_spares_the_rest(runs, cli, tmp_path):
    result = cli("explain", runs[0], "--out", tmp_path, status=1)
    assert "Skipped: The plugin pyg has no `explain` hook" in result.stderr
    assert "mlp seed 0: nothing to tell" in result.stderr
    assert "two layers, one seed" in result.stdout
    (pair,) = rows(next(tmp_path.rglob("agreement-*.csv")))
    found = [pair[name] for name in ("layer_a", "layer_b", "nodes", "features", "subgraphs", "design")]
    assert found == ["gcn", "gin", "-1.0", "", "-1.0", "0.5"]


def test_output_never_goes_into_a_result_folder(runs, cli):
    run = runs[1]["teller", "gcn"]
    for out in (runs[0], run):
        assert "kept whole" in cli("explain", run, "--out", out, status=2).stderr


def test_what_cannot_be_explained_is_bad_input(runs, cli, tmp_path):
    assert "no `explain` hook" in cli("explain", runs[1]["pyg", "gcn"], status=2).stderr
    assert "None of these runs" in cli("explain", runs[0] / "pyg", status=2).stderr
    shutil.copytree(runs[1]["teller", "gcn"], tmp_path / ".work" / "unfinished")
    assert "There are no runs" in cli("explain", tmp_path, status=2).stderr


def test_a_split_other_than_the_one_scored_is_refused(runs, cli, tmp_path):
    run = shutil.copytree(runs[1]["teller", "gcn"], tmp_path / "run")
    record = json.loads((run / "result.json").read_text())
    (run / "result.json").write_text(json.dumps({**record, "seed": 7}))
    assert "cannot be made again" in cli("explain", run, "--out", tmp_path / "out", status=2).stderr
