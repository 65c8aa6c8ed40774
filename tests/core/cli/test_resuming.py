"""Runs of the default loop that are stopped part of the way through."""

import json
import shutil
import signal
from pathlib import Path

import pytest

from support.commands import TOY, predictions
from support.resuming import RESTLESS, RESUMED, outcome, signal_the_driver, states, stopping

PIPELINES = Path(__file__).parents[3] / "examples/graphs/pipelines.jsonl"
SMALL = ("--set", "width=8", "--set", "layers=1", "--set", "dropout=0.2", "--set", "batch_size=2")
RECIPE = ("--epochs", 8, "--train-size", 50, *SMALL)
COMMAND = ("--plugin", "pyg", "--dataset", PIPELINES, *RESTLESS, *RECIPE, "--device", "cpu")
"""With 25 steps in an epoch, its norms freeze after the fourth."""


@pytest.fixture(scope="module")
def whole(train):
    return train(*COMMAND)[0]


@pytest.fixture(scope="module")
def killed(cli, tmp_path_factory):
    out = tmp_path_factory.mktemp("killed")
    with stopping("kill", out, 5):
        assert "its training is saved" in cli("run", *COMMAND, "--out", out, status=1).stderr
    return out


@pytest.fixture
def out(killed, tmp_path):
    """A folder in which the worker was killed after five epochs."""
    return shutil.copytree(killed, tmp_path / "runs")


def test_a_killed_worker_resumes_and_says_so(cli, whole, out):
    result = cli("run", *COMMAND, "--out", out, "--json")
    record = json.loads(result.stdout)
    assert result.stderr.count("resuming after epoch 5 of 8") == 1
    assert record["training"][RESUMED] == [5]
    assert outcome(record) == outcome(whole)
    assert len(outcome(record)["log"]) == 8
    assert list(out.glob(".work/*/")) == []


@pytest.mark.parametrize("sent", [signal.SIGKILL, signal.SIGINT])
def test_so_does_a_stopped_driver(train, whole, out, sent):
    signal_the_driver(sent, COMMAND, out)
    (record,) = train(*COMMAND, "--out", out)
    assert record["training"][RESUMED] == [5, 6]
    assert outcome(record) == outcome(whole)


def test_a_best_checkpoint_from_before_the_kill_is_still_the_one_scored(train, tmp_path):
    """The validation labels are the reverse of the training labels, so the model only gets worse on them."""
    rows = []
    for index in range(90):
        split, count = ("train", "validation", "test")[index % 3], index // 3 % 10
        nodes, edges = ["a"] * count + ["b"] * (12 - count), [[node, node + 1] for node in range(11)]
        label = 9 - count if split == "validation" else count
        rows.append(json.dumps({"nodes": nodes, "edges": edges, "y": label, "split": split}))
    (tmp_path / "graphs.jsonl").write_text("\n".join(rows))
    command = ("--plugin", "pyg", "--dataset", tmp_path / "graphs.jsonl", *RESTLESS, "--epochs", 8, *SMALL)
    with stopping("kill", tmp_path / "runs", 6):
        train(*command, "--out", tmp_path / "runs", status=1)
    (resumed,) = train(*command, "--out", tmp_path / "runs")
    assert resumed["training"]["scored_epoch"] < resumed["training"][RESUMED][0]
    assert outcome(resumed) == outcome(train(*command)[0])


def test_a_refit_resumes(cli, whole, tmp_path):
    def refit(folder, status=0):
        return cli("refit", whole["path"], "--out", folder / "model", status=status).stderr

    with stopping("kill", tmp_path / "stopped"):
        refit(tmp_path / "stopped", status=1)
    assert "resuming after epoch 1" in refit(tmp_path / "stopped")
    refit(tmp_path / "whole")
    resumed, expected = (
        [file.read_bytes() for file in (tmp_path / name).glob(".work/refits/**/model.pt")]
        for name in ("stopped", "whole")
    )
    assert expected and resumed == expected


def test_force_starts_again_and_another_recipe_leaves_the_state_alone(train, whole, out):
    assert RESUMED not in train(*COMMAND, "--set", "lr=0.001", "--out", out)[0]["training"]
    assert len(states(out)) == 1
    (forced,) = train(*COMMAND, "--out", out, "--force")
    assert RESUMED not in forced["training"] and not states(out)
    assert outcome(forced) == outcome(whole)


def test_a_damaged_state_starts_again_with_a_note(cli, whole, out):
    (state,) = states(out)
    state.write_bytes(state.read_bytes()[:-100])
    result = cli("run", *COMMAND, "--out", out, "--json")
    assert "its saved state is damaged, so it starts again" in result.stderr
    assert outcome(json.loads(result.stdout)) == outcome(whole)


def test_a_run_that_fails_for_good_leaves_no_state(train, out):
    with stopping("diverge", out):
        assert "diverged" in train(*COMMAND, "--out", out, status=1)[0]["error"]
    assert list(out.glob(".work/*/")) == []


def test_a_trial_resumes_and_the_choice_is_the_same(train, tmp_path):
    command = (*COMMAND, "--tune", 2, "--search", "lr=0.001,0.01", "--metric", "mae", "--jobs", 1)
    with stopping("kill", tmp_path):
        train(*command, "--out", tmp_path, status=1)
    assert states(tmp_path)
    (resumed,), (whole,) = train(*command, "--out", tmp_path), train(*command)
    trials = [json.loads(file.read_text()) for file in tmp_path.glob(".work/trials/**/result.json")]
    assert any(RESUMED in trial["training"] for trial in trials)
    assert resumed["tuning"]["candidates"] == whole["tuning"]["candidates"]
    assert predictions([resumed]) == predictions([whole])


def test_a_student_resumes_with_its_adapter(cli, train, tmp_path, monkeypatch):
    """Its state is kept from one whole run, as a student has no layer of ours that could stop it."""
    (teacher,) = train("--plugin", TOY, "--layer", "gcn", "--out", tmp_path)
    command = ("distill", teacher["path"], "--seeds", 0, "--json", "--set", "epochs=4", "--set", "width=8")
    monkeypatch.setenv("GNNSWAP_SAVE_SECONDS", "0")
    monkeypatch.setattr("gnnswap.results.store.Store.drop_saved", lambda store, spec: None)
    whole = [json.loads(line) for line in cli(*command).stdout.splitlines()][1:]
    expected = predictions(whole)
    for record in whole:
        shutil.rmtree(record["path"])
    resumed = [json.loads(line) for line in cli(*command).stdout.splitlines()][1:]
    assert [record["training"][RESUMED] for record in resumed] == [[3], [3]]
    assert predictions(resumed) == expected


@pytest.mark.parametrize("text", ["soon", "-1", "nan"])
def test_the_interval_must_be_a_number_of_seconds(cli, monkeypatch, tmp_path, text):
    monkeypatch.setenv("GNNSWAP_SAVE_SECONDS", text)
    assert "GNNSWAP_SAVE_SECONDS" in cli("run", *COMMAND, "--out", tmp_path, status=2).stderr
