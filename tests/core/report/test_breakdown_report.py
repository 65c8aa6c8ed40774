"""`gnnswap report --by`"""

import csv
import json
from pathlib import Path

import msgspec
import numpy as np
import pytest

from gnnswap.results.breakdown import Cell, Parts
from support.graph_files import write
from support.made_up_results import BASE, record, runs, store

NAMES = ("=1+1", "<b>a|b</b> -5% \x1b[0m", "/home/me/kernel")


def with_groups(layer, seed, scores, counts=(30, 20, 5)):
    parts = Parts.of(NAMES, 0, counts, {"kendall_tau": scores}, {"kendall_tau": Cell(50, 0.25, 2)})
    return record(layer, seed, 0.9) | {"breakdown": {"group": msgspec.to_builtins(parts)}}


def rows_of(cli, place, by="group", *options):
    return list(
        csv.DictReader(cli("report", place, "--by", by, "--format", "csv", *options).stdout.splitlines())
    )


@pytest.fixture
def folder(tmp_path):
    records = [
        with_groups("gen", 0, [0.2, 0.5, None]),
        with_groups("gen", 1, [0.4, None, None], (40, 9, 6)),
        with_groups("upstream", 1, [0.1, None, None], (40, 9, 6)),
        record("upstream", 0, 0.5),
    ]
    return store(tmp_path / "runs", records)


def test_a_mean_is_over_the_seeds_that_scored_enough_graphs_and_says_how_many(cli, folder):
    rows = rows_of(cli, folder)
    gen = [
        (r["role"], float(r["graphs"]), int(r["seeds"]), r["mean"] and float(r["mean"])) for r in rows[::2]
    ]
    assert gen == [
        ("part", 35, 2, pytest.approx(0.3)),
        ("part", 20, 1, 0.5),
        ("part", 5.5, 0, ""),
        ("within", 50, 2, 0.25),
        ("all", 55, 2, 0.9),
    ]
    text = " ".join(cli("report", folder, "--by", "group").stdout.split())
    assert "=1+1 35 2 0.300 0.100 (1/2)" in text and "5.5 0 n/a n/a" in text
    assert "descriptive" in text and "Runs of upstream that were stored without a breakdown" in text


def test_group_names_stay_text(cli, folder, tmp_path):
    def shown(*options):
        return cli("report", folder, "--by", "group", *options).stdout

    assert rows_of(cli, folder)[0]["part"] == "'=1+1"
    assert "-5% \\x1b[0m" in shown("--html", tmp_path / "page.html")
    assert "&lt;b&gt;a|b&lt;/b&gt;" in (tmp_path / "page.html").read_text()
    assert r"\<b\>a\|b\</b\>" in shown("--format", "markdown")
    assert r"\textless{}/b\textgreater{} -5\%" in shown("--format", "latex")
    assert json.loads(shown("--format", "json"))["tasks"][0]["breakdown"][2]["part"] == NAMES[1]


def test_a_packed_row_hides_a_path_and_still_joins_the_folders(cli, folder):
    cli("pack", folder)
    assert "/home/me" not in str(rows_of(cli, folder / "records.csv.gz"))
    next(folder.glob("seed0-*0/result.json")).unlink()
    assert [row["graphs"] for row in rows_of(cli, folder)[::2]] == ["35.0", "20.0", "5.5", "50.0", "55.0"]


def test_many_layers_go_on_in_further_latex_tables(cli, tmp_path):
    store(tmp_path, [with_groups(f"layer{number}", 0, [0.2, 0.5, None]) for number in range(9)])
    assert cli("report", tmp_path, "--by", "group", "--format", "latex").stdout.count("group, continued") == 1


def test_a_task_with_no_breakdown_says_why(cli, folder, tmp_path):
    assert "same number of nodes" in cli("report", folder, "--by", "size", status=2).stderr
    older = store(tmp_path / "older", runs("gen", BASE, dataset="older"))
    assert "--force" in cli("report", older, "--by", "size", status=2).stderr
    assert "older / y has no breakdown by group" in cli("report", tmp_path, "--by", "group").stderr
    damaged = store(tmp_path / "damaged", [with_groups("gen", 0, [0.2])])
    assert "is damaged" in cli("report", damaged, "--by", "group", status=2).stderr


def test_a_packed_table_gives_the_errors_of_the_stored_predictions(cli, train, tmp_path):
    values = np.random.default_rng(0).uniform(1, 2, 120).tolist()
    graphs = [
        {
            "id": str(at),
            "nodes": [[value]] * (2 + at % 3),
            "edges": [[0, 1]],
            "y": value,
            "group": f"g{at % 4}",
        }
        for at, value in enumerate(values)
    ]
    options = ("--layer", "gcn", "--epochs", 1, "--train-size", 60, "--out", tmp_path / "runs")
    (run,) = train("--dataset", write(tmp_path / "graphs.jsonl", graphs), *options)
    cli("pack", tmp_path / "runs")
    with Path(run["path"], "predictions.csv").open() as stream:
        errors = {
            int(r["id"]): abs(float(r["target"]) - float(r["prediction"])) for r in csv.DictReader(stream)
        }
    for by, part_of in (("size", lambda at: str(2 + at % 3)), ("group", lambda at: f"g{at % 4}")):
        rows = rows_of(cli, tmp_path / "runs/records.csv.gz", by, "--metric", "mae")
        assert {row["part"]: float(row["mean"]) for row in rows if row["role"] == "part"} == {
            part: pytest.approx(np.mean([e for at, e in errors.items() if part_of(at) == part]), rel=1e-4)
            for part in map(part_of, errors)
        }
