"""`gnnswap refit`"""

from dataclasses import replace
from pathlib import Path

import pytest

import gnnswap
from gnnswap.errors import InputError
from gnnswap.predicting.ensemble import read_manifest, read_members, write_ensemble
from gnnswap.predicting.held_out import HeldOut
from gnnswap.results.record import read_record
from support.graph_files import arch, chain, write
from support.predictions import PIPELINES, TINY, table

STORED = Path(__file__).parents[2] / "stored"


def members(folder):
    return read_members(folder, read_manifest(folder))


@pytest.fixture(scope="module")
def selected(cli, runs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("select")
    write_ensemble(runs, folder / "best")
    assert "was never scored" in cli("refit", folder, "--jobs", 2).stdout
    return folder


def test_it_trains_on_every_graph_and_scores_none(selected):
    for member in members(selected / "refit"):
        assert (member.split.train, member.split.test, member.metrics) == (150, 0, {})
        assert not (member.path / "predictions.csv").exists()


def test_it_carries_the_scores_and_the_interval_of_its_runs(cli, runs, selected):
    assert (
        read_manifest(selected / "refit").held_out.metrics
        == read_manifest(selected / "best").held_out.metrics
    )
    result = cli("predict", selected / "refit", PIPELINES)
    found, reach = table(result), HeldOut.of(runs).interval(runs).constant
    assert (found["high"] - found["prediction"]).tolist() == pytest.approx([reach] * 150)
    assert (found["prediction"] != table(cli("predict", selected, PIPELINES))["prediction"]).all()
    assert "a refit on 150 graphs" in result.stderr and "those of its recipe" in result.stderr


def test_its_interval_is_not_of_logarithms_unless_its_own_models_are():
    run = read_record(STORED / "format-2/log-labels")
    assert HeldOut.of([run]).interval([run]).log
    assert not HeldOut.of([run]).interval([replace(run, training={})]).log


def test_it_is_never_taken_for_a_run(cli, runs, selected):
    one = members(selected / "refit")[0].path
    for folder in (selected, one):
        with pytest.raises(InputError, match="no results"):
            gnnswap.load_results(folder)
    assert "one model of a refit" in cli("predict", one, PIPELINES, status=2).stderr
    assert "Name it alone" in cli("predict", selected / "refit", runs[0].path, PIPELINES, status=2).stderr
    assert "a refit already" in cli("refit", selected / "refit", status=2).stderr
    assert "would be lost" in cli("refit", selected, "--out", selected / "best", status=2).stderr


def test_a_second_refit_reuses_the_first(cli, selected):
    assert cli("refit", selected).stderr.count("already done") == 3


def test_a_limit_must_not_be_below_what_the_scores_were_measured_with(cli, runs, tmp_path):
    command = ("refit", runs[0].path, "--out", tmp_path / "model", "--train-size")
    assert "from 90 to 150" in cli(*command, 89, status=2).stderr
    cli(*command, 100)
    assert members(tmp_path / "model")[0].split.train == 100


def test_it_has_the_tuned_recipe_and_learns_the_held_out_labels(cli, train, tmp_path):
    parts = ("train", "train", "train", "test")
    graphs = [chain(n, y=n, split=parts[n % 4]) for n in range(2, 30)]
    rare = chain(3, nodes=["a", "rare", "a"], y=3, split="test")
    path = write(tmp_path / "g.jsonl", [*graphs, rare])
    search = ("--tune", 2, "--search", "lr=0.0000001,0.02", "--metric", "mae")
    (record,) = train("--dataset", path, "--layer", "gcn", *TINY, *search)
    cli("refit", record["path"], "--out", tmp_path / "model")
    (member,) = members(tmp_path / "model")
    assert member.recipe.items() >= record["tuning"]["chosen"].items() and member.split.train == 29
    assert table(cli("predict", record["path"], path))["prediction"].isna().sum() == 1
    assert table(cli("predict", tmp_path / "model", path))["prediction"].notna().all()
    write(path, graphs)
    assert "has changed" in cli("refit", record["path"], "--out", tmp_path / "other", status=2).stderr


def test_runs_that_differ_only_in_their_split_stay_different_models(cli, train, tmp_path):
    command = ("--dataset", PIPELINES, "--layer", "gcn", *TINY)
    folders = [train(*command, "--set", f"split_seed={seed}")[0]["path"] for seed in (1, 2)]
    cli("refit", *folders, "--out", tmp_path / "model")
    assert (table(cli("predict", tmp_path / "model", PIPELINES))["sd"] > 0).all()


def test_a_run_of_another_results_version_is_refused(cli, tmp_path):
    result = cli("refit", STORED / "format-1/gen", "--out", tmp_path / "model", status=2)
    assert "another release" in result.stderr and not (tmp_path / "model").exists()


@pytest.mark.parametrize(
    ("plugin", "more", "validation"),
    [
        pytest.param(plugin, more, validation, marks=pytest.mark.checkout(plugin))
        for plugin, more, validation in (
            ("autobuild", (), 0),
            ("pinat", ("--train-size", 20), 0),
            ("flowerformer", ("--set", "checkpoint=best", "--set", "width=8", "--set", "layers=1"), 4),
        )
    ],
)
def test_other_plugins_are_refitted(cli, train, tmp_path, plugin, more, validation):
    path = write(tmp_path / "c.csv", "arch,y\n" + "".join(f"{arch(n * 371)},{n}\n" for n in range(40)))
    (record,) = train("--plugin", plugin, "--dataset", path, "--layer", "gcn", "--epochs", 1, *more)
    cli("refit", record["path"], "--out", tmp_path / "model")
    (member,) = members(tmp_path / "model")
    assert (member.split.train, member.split.validation) == (40 - validation, validation)
    assert table(cli("predict", tmp_path / "model", path))["prediction"].nunique() > 1
