"""`predict` with several runs."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gnnswap
from gnnswap.data.units import Calibration
from gnnswap.predicting.intervals import mean
from support.graph_files import chain, write
from support.predictions import PIPELINES, TINY, held_out, table

STORED = Path(__file__).parents[2] / "stored/format-1"


def test_a_layers_folder_gives_the_mean_the_spread_and_an_interval(cli, runs):
    result = cli("predict", runs[0].path.parent, PIPELINES)
    found, stored = table(result), pd.concat([held_out(run.path)["prediction"] for run in runs], axis=1)
    assert list(found) == ["prediction", "sd", "low", "high", "note"]
    scored = found.loc[stored.index]
    assert scored["prediction"].tolist() == pytest.approx(stored.mean(axis=1).tolist(), rel=1e-4)
    assert scored["sd"].tolist() == pytest.approx(stored.std(axis=1).tolist(), abs=1e-4)
    inside = held_out(runs[0].path)["target"].between(scored["low"] - 1e-4, scored["high"] + 1e-4)
    assert (inside.sum(), len(inside)) == (55, 60)  # nine tenths of 61, rounded up
    assert "mean of 3 models" in result.stderr and "calibrated on 60 held-out graphs" in result.stderr


def test_a_run_that_is_named_twice_counts_once(cli, runs):
    folder = runs[0].path.parent
    assert cli("predict", folder, runs[1].path, PIPELINES).stdout == cli("predict", folder, PIPELINES).stdout


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ((), "whether a higher label is better"),
        (("--lower-is-better", "--split-by", "size"), "kind of split"),
    ],
)
def test_tasks_are_not_mixed(cli, train, runs, change, cause):
    (other,) = train("--dataset", PIPELINES, "--layer", "gcn", *change, *TINY)
    result = cli("predict", runs[0].path, other["path"], PIPELINES, status=2)
    assert cause in result.stderr and not result.stdout


def test_nor_are_targets_files_or_a_folders_recipes(cli, train, runs, tmp_path):
    path = write(tmp_path / "g.jsonl", [chain(n, y=n, z=-n) for n in range(2, 20)])
    command = ("--dataset", path, "--layer", "gcn", *TINY)
    (y,), (z,) = train(*command, "--out", tmp_path), train(*command, "--target", "z")
    assert "the target (y and z)" in cli("predict", y["path"], z["path"], path, status=2).stderr
    assert "the data (g.jsonl and pipelines" in cli("predict", y["path"], runs[0].path, path, status=2).stderr
    (faster,) = train(*command, "--set", "lr=0.01", "--out", tmp_path)
    assert "different recipes: lr" in cli("predict", Path(y["path"]).parent, path, status=2).stderr
    named = cli("predict", y["path"], faster["path"], path)
    assert table(named)["sd"].notna().all() and table(named)[["low", "high"]].isna().all(axis=None)
    assert "an interval needs 20 held-out graphs" in named.stderr
    write(path, [chain(n, y=n + 1) for n in range(2, 20)])
    assert (
        "content of g.jsonl" in cli("predict", y["path"], train(*command)[0]["path"], path, status=2).stderr
    )


def test_a_failed_run_in_a_layers_folder_is_passed_over_aloud(cli, runs, tmp_path):
    folder = shutil.copytree(runs[0].path.parent, tmp_path / "gcn")
    shutil.copytree(STORED / "failed", folder / "seed9-000000000000")
    stderr = cli("predict", folder, PIPELINES).stderr
    assert "seed9-000000000000, which failed" in stderr and "mean of 3 models" in stderr


def test_a_graph_that_one_model_refuses_gets_no_prediction(cli, train, tmp_path):
    graphs = [chain(n, nodes=["a"] * (n - 1) + [f"k{n}" if n < 8 else "a"], y=n) for n in range(2, 14)]
    path = write(tmp_path / "g.jsonl", graphs)
    records = train("--dataset", path, "--layer", "gcn", "--seeds", "0-1", "--train-size", 8, *TINY)
    folders = [record["path"] for record in records]
    first, second = (table(cli("predict", folder, path))["prediction"].isna() for folder in folders)
    both = table(cli("predict", *folders, path))
    assert (first ^ second).any() and both["prediction"].isna().equals(first | second)
    assert both.loc[first ^ second, "note"].str.endswith("This holds for 1 of the 2 models.").all()


def test_intervals_of_a_model_on_a_log_scale_are_ratios(cli):
    found = table(cli("predict", STORED.parent / "format-2/log-labels", PIPELINES, "--interval"))
    ratios = [*(found["high"] / found["prediction"]), *(found["prediction"] / found["low"])]
    assert ratios == pytest.approx([ratios[0]] * len(ratios)) and ratios[0] > 1


@pytest.mark.checkout("autobuild")
@pytest.mark.checkout("flowerformer")
def test_models_of_different_upstreams_are_averaged(cli):
    folders = [STORED / name for name in ("autobuild", "flowerformer", "gen")]
    alone = pd.concat([table(cli("predict", folder, PIPELINES))["prediction"] for folder in folders], axis=1)
    together = table(cli("predict", *folders, PIPELINES))["prediction"]
    assert together.tolist() == pytest.approx(alone.mean(axis=1).tolist())


def test_the_mean_keeps_an_order_that_all_models_give_beyond_their_training_labels():
    rng = np.random.default_rng(0)
    outputs, beyond = rng.normal(size=(5, 400)), np.linspace(5, 5.01, 200, dtype=np.float32).astype(float)
    curves = [Calibration.fit(row, 90 + np.tanh(row) + rng.normal(0, 0.1, 400)) for row in outputs]
    assert (np.diff(mean(np.array([curve.to_labels(beyond) for curve in curves]))) > 0).all()


@pytest.mark.data("nb201")
def test_a_bundled_set_is_searched(cli, train, tmp_path):
    records = train("--dataset", "nb201", "--layer", "sage", "--seeds", "0-1", "--train-size", 60, *TINY)
    folder = Path(records[0]["path"]).parent
    every, top = (
        table(cli("predict", folder, "nb201", "--best-first", *more)) for more in ((), ("--top", 10))
    )
    assert list(top) == ["arch", "prediction", "sd", "low", "high", "trained_on", "note"]
    assert top.equals(every[:10]) and every["prediction"].is_monotonic_decreasing
    cells = gnnswap.load_dataset("nb201")
    assert top["arch"].tolist() == cells.columns["arch"][top.index.astype(int)].tolist()
    unseen = set.intersection(*(set(held_out(record["path"]).index) for record in records))
    assert set(every.index[every["trained_on"] == "no"]) == unseen
    assert "of the kind nb201" in cli("predict", folder, "esol", status=2).stderr

    few = cells.subset(range(0, 4000, 100))
    gnnswap.write_jsonl(few, tmp_path / "few.jsonl")
    (own,) = train("--dataset", tmp_path / "few.jsonl", "--layer", "sage", *TINY)
    marks = table(cli("predict", own["path"], "nb201"))["trained_on"][few.ids]
    assert set(marks.index[marks == "no"]) == set(held_out(own["path"]).index)
    (tmp_path / "few.jsonl").unlink()
    assert table(cli("predict", own["path"], "nb201", "--top", 3))["trained_on"].isna().all()
