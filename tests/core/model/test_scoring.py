"""Numbers that would be believable and wrong."""

import csv
import itertools
import re
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

from support.commands import TOY
from support.graph_files import arch, chain, write


def scored(record):
    with Path(record["path"], "predictions.csv").open() as stream:
        rows = list(csv.DictReader(stream))
    return {name: np.array([float(row[name]) for row in rows]) for name in rows[0] if name != "id"}


def test_a_constant_model_has_no_rank_metrics_and_copies_get_one_prediction(train, cli, tmp_path):
    graphs = [nx.connected_watts_strogatz_graph(6 + seed % 30, 4, 0.4, seed=seed) for seed in range(80)]
    rows = [
        {"nodes": ["n"] * len(g), "edges": list(g.to_directed().edges), "y": nx.diameter(g)} for g in graphs
    ]
    # The default readout also sums, and so would see the number of nodes.
    layers = ("--layer", "sage", "--layer", "gat", "--layer", "gin", "--set", "pooling=mean")
    *constant, gin = train(
        "--dataset", write(tmp_path / "g.jsonl", rows), *layers, "--epochs", 10, "--out", tmp_path
    )
    for record in constant:
        assert {record["metrics"][name] for name in ("kendall_tau", "spearman", "ndcg_at_10")} == {None}
        assert record["metrics"]["mae"] and not np.ptp(scored(record)["prediction"])
    assert gin["metrics"]["kendall_tau"] is not None and len(set(scored(gin)["prediction"])) > 10
    assert "predicts one value" in cli("report", tmp_path, "--format", "markdown").stdout
    lines = cli("predict", gin["path"], write(tmp_path / "copies.jsonl", rows[3:4] * 7)).stdout.splitlines()
    assert len({line.split(",")[1] for line in lines[1:]}) == 1


def test_neither_the_default_model_nor_ridge_is_clamped_to_the_training_labels(train, tmp_path):
    rows = [
        {"nodes": [[v], [v]], "edges": [[0, 1]], "y": v, "split": "train" if v < 10 else "test"}
        for v in np.random.default_rng(0).uniform(0, 14, 300).round(3).tolist()
    ]
    (record,) = train("--dataset", write(tmp_path / "g.jsonl", rows), "--layer", "upstream")
    assert scored(record)["prediction"].max() > 12
    assert record["context"]["ridge"]["mae"] < 0.001


@pytest.mark.parametrize(
    "plugin", ["pyg", pytest.param("autobuild", marks=pytest.mark.checkout("autobuild"))]
)
def test_labels_over_many_decades_get_positive_predictions(train, cli, tmp_path, plugin):
    path = write(
        tmp_path / "g.jsonl",
        [{"nodes": [[v / 10], [0]], "edges": [[0, 1]], "y": 10 ** (v / 10 - 6)} for v in range(120)],
    )
    (record,) = train(
        "--plugin",
        plugin,
        "--dataset",
        path,
        "--layer",
        "gin",
        "--set",
        "batch_size=16",
        "--set",
        "lr=0.003",
        "--epochs",
        30,
    )
    ratios = scored(record)["prediction"] / scored(record)["target"]
    assert ratios.min() > 0 and np.median(np.abs(np.log10(ratios))) < 1
    assert record["context"]["ridge"]["mape"] < 0.01
    assert "-" not in re.sub(r"e-", "", cli("predict", record["path"], path).stdout)


def test_errors_are_measured_in_the_units_of_the_predictions(train):
    (record,) = train("--plugin", TOY, "--layer", "gcn", "--target", "y", "--train-target", "cost")
    columns = scored(record)
    assert columns["train_target"] == pytest.approx(100 - columns["target"])
    assert record["metrics"]["mae"] == pytest.approx(
        np.abs(columns["prediction"] - columns["train_target"]).mean()
    )
    assert record["context"]["ridge"]["mae"] < 5


def test_a_label_that_only_scored_graphs_have_is_unseen(train, cli, tmp_path):
    rare = {"nodes": ["a", "rare"], "edges": [[0, 1]], "y": 9, "split": "test"}
    rows = [chain(n, y=n, split="train" if n % 4 else "test") for n in range(2, 14)]
    (record,) = train(
        "--dataset", write(tmp_path / "g.jsonl", [*rows, rare]), "--layer", "gcn", "--epochs", 1
    )
    assert record["split"]["unseen_share"] == 0.25
    refusal = cli("predict", record["path"], write(tmp_path / "new.jsonl", [rare]), status=2).stderr
    assert "'rare' is unseen in training" in refusal


def test_twins_in_a_file_stay_on_one_side_and_the_file_trains_on_labels(train, tmp_path):
    branches = itertools.combinations(itertools.product((2, 3, 4), repeat=2), 2)
    cells = [a + 5 * b + 5**4 * c + 5**5 * d for pair in branches for (a, c), (b, d) in (pair, pair[::-1])]
    path = write(
        tmp_path / "c.csv",
        "id,arch,y\n" + "".join(f"{n},{arch(cell)},{n // 2}\n" for n, cell in enumerate(cells)),
    )
    (record,) = train("--dataset", path, "--layer", "gcn", "--epochs", 1)
    assert set(np.unique(scored(record)["target"], return_counts=True)[1]) == {2}
    assert record["recipe"]["loss"] == "labels"


def test_a_benchmark_keeps_its_split_and_recipe_and_counts_its_twins(train):
    (record,) = train("--layer", "gcn", "--epochs", 1)
    assert (record["split"]["train"], record["split"]["test"], record["recipe"]["loss"]) == (
        469,
        15_156,
        "ranks",
    )
    assert record["split"]["duplicate_share"] > 0.1


@pytest.mark.parametrize("form", ["table", "json", "csv", "markdown", "latex"])
def test_every_format_states_the_changed_settings_and_the_split(cli, tmp_path_factory, form):
    out = tmp_path_factory.getbasetemp() / "changed"
    alone = cli("run", "--plugin", TOY, "--layer", "gcn", "--epochs", 1, "--out", out).stdout
    for text in (alone, cli("report", out, "--format", form).stdout):
        assert "epochs=1 (not 2)" in text
        assert "The split is random" in text


@pytest.mark.checkout("autobuild")
@pytest.mark.data("ofa-mbv3-dynast")
def test_autobuilds_seeds_score_different_logs(train):
    records = train(
        "--plugin", "autobuild", "--layer", "mlp", "--seeds", "0-2", "--epochs", 1, "--train-size", 64
    )
    assert len({record["split"]["test_set"] for record in records}) == 3
