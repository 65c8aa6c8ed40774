import json
import math
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gnnswap
from gnnswap.api import plan_runs
from gnnswap.errors import InputError
from gnnswap.execute.engine import Engine
from gnnswap.plan.request import Request, Search
from gnnswap.results.store import Store
from gnnswap.search.budget import Limits, Pace, choose_effort
from gnnswap.search.selection import Selector
from support import tunable
from support.commands import predictions
from support.graph_files import write

QUICK = ("--plugin", tunable.__file__, "--layer", "gin", "--layer", "mlp", "--tune", 2, "--budget", "none")


@pytest.fixture(scope="module")
def answers(cli, tmp_path_factory):
    """For a file, and for the same with other test labels."""
    folder = tmp_path_factory.mktemp("select")
    files = [write(folder / f"{flip}.jsonl", list(tunable.rows(flip, True))) for flip in (False, True)]
    return [
        json.loads(cli("select", *QUICK, "--dataset", file, "--out", file.with_suffix(""), "--json").stdout)
        for file in files
    ]


def members(answer):
    return [
        pd.read_csv(file)["prediction"].tolist()
        for file in sorted(Path(answer["path"]).glob("*/predictions.csv"))
    ]


def test_test_labels_change_nothing_that_is_chosen(answers):
    first, second = answers
    assert (first["layer"], first["recipe"], members(first)) == (
        second["layer"],
        second["recipe"],
        members(second),
    )
    assert first["metrics"]["mae"] != second["metrics"]["mae"]


def test_the_scores_are_those_of_the_ensembles_mean(answers):
    labels = [row["y"] for row in tunable.rows() if row["split"] == "test"]
    assert len(members(answers[0])) == 5
    assert answers[0]["metrics"]["mae"] == pytest.approx(
        np.abs(np.mean(members(answers[0]), 0) - labels).mean()
    )
    assert answers[0]["gain"].keys() == {"mean", "low", "high"}


def test_its_command_trains_the_same_models(answers, train):
    again = train(*shlex.split(answers[0]["command"])[2:])
    kept = sorted(file.read_bytes() for file in Path(answers[0]["path"]).glob("*/predictions.csv"))
    assert sorted(predictions(again).values()) == kept


def test_its_folder_reports_one_task_of_confirming_runs(answers):
    rows = gnnswap.compare(Path(answers[0]["path"]).parent)
    assert rows["task"].nunique() == 1 and "upstream" in set(rows["layer"])
    assert set(gnnswap.load_results(Path(answers[0]["path"]).parent)["seed"]) == {1, 2, 3, 4, 5}


def test_from_python_it_reuses_the_runs_and_answers_in_sentences(answers, warm):
    out = Path(answers[0]["path"]).parent
    found = gnnswap.select(
        out.with_suffix(".jsonl"),
        plugin=tunable.__file__,
        layers=["gin", "mlp"],
        tune=2,
        budget=None,
        out=out,
    )
    assert (found.metrics, found.gain) == (answers[0]["metrics"], answers[0]["gain"])
    assert str(found).startswith(f"Use {found.layer} with ") and "gnnswap predict" in str(found)


def test_a_layer_that_is_too_slow_is_not_chosen(cli, answers):
    out = Path(answers[0]["path"]).parent
    command = ("select", *QUICK, "--dataset", out.with_suffix(".jsonl"), "--out", out, "--max-latency", 1e-9)
    assert "The fastest" in cli(*command, status=2).stderr


def test_a_latency_that_was_not_measured_is_not_taken_for_zero(cli, answers, tmp_path):
    out = shutil.copytree(stored := Path(answers[0]["path"]).parent, tmp_path / "runs")
    for file in out.rglob("result.json"):
        record = json.loads(file.read_text())
        record["cost"]["latency_ms_per_graph"] = None
        file.write_text(json.dumps(record))
    command = ("select", *QUICK, "--dataset", stored.with_suffix(".jsonl"), "--out", out)
    assert "cannot be checked" in cli(*command, "--max-latency", 1, status=1).stderr
    assert "ms for a graph" not in cli(*command).stdout


def test_more_time_never_buys_less_and_each_plan_fits():
    pace = Pace(epoch_seconds=1, overhead_seconds=1, epochs=100, folds=2, trained_share=0.75, slots=2)
    budgets = (60, 200, 500, 800, math.inf)
    efforts = [choose_effort(pace, 12, 4, seconds) for seconds in budgets]
    needed = [effort.search_seconds(pace, 12) + effort.confirm_seconds(pace) for effort in efforts]
    assert needed == sorted(set(needed)) and all(map(float.__le__, needed, map(float, budgets)))
    assert [effort.epochs < 1 for effort in efforts] == [True, True, False, False, False]
    with pytest.raises(InputError, match="Raise --budget"):
        choose_effort(pace, 12, 4, 5)


@pytest.mark.parametrize(
    ("text", "seconds"), [("90s", 90), ("1h30m", 5400), ("2.5 Min", 150), (30, 30), (None, math.inf)]
)
def test_budgets(text, seconds):
    assert Limits.of(text, None).seconds == seconds


@pytest.mark.parametrize("text", ["10", "0m", "-5m", "10ms", "soon"])
def test_a_budget_needs_a_unit(text):
    with pytest.raises(InputError, match="such as 90s"):
        Limits.of(text, None)


def test_a_round_that_the_budget_cuts_short_does_not_decide(warm, settings, tmp_path, monkeypatch):
    """Only `upstream`, which goes first, would have a score in it."""
    layers, search = ("upstream", "gin", "sage"), Search(2, {"lr": "0.03"}, "mae")
    request = Request((tunable.__file__,), layers, overrides={"split_seed": 0}, search=search)
    with Engine(settings, jobs=1) as engine:
        selector = Selector(
            engine, plan_runs(engine, [request]).specs, Store(tmp_path), Limits.of(None, None)
        )
        submit = engine.submit

        def only_the_first_round(specs, store):
            submit(specs if specs[0].recipe["epochs"] == 1 else specs[:2], store)

        monkeypatch.setattr(engine, "submit", only_the_first_round)
        found = selector.search()
    assert {arm.candidate.round for arm in found.arms} == {1}
    assert found.winner.candidate.score == min(arm.candidate.score for arm in found.arms)
    assert selector.cuts == ["some runs were dropped"]


def test_a_model_that_collapsed_is_left_out_of_the_ensemble(cli, answers, tmp_path):
    out = Path(answers[0]["path"]).parent
    copy = shutil.copytree(out, tmp_path / "out")
    name = min(Path(answers[0]["path"]).glob("seed*")).name
    (file,) = copy.glob(f"tunable/*/*/{name}/result.json")
    file.write_text(json.dumps({**json.loads(file.read_text()), "undefined_because": "it is constant"}))
    cli("select", *QUICK, "--dataset", out.with_suffix(".jsonl"), "--out", copy)
    kept = [folder.name for folder in (copy / "best").glob("seed*")]
    assert len(kept) == 4 and name not in kept


def test_the_pace_comes_from_a_candidate_that_did_not_diverge(warm, settings, tmp_path):
    source = Path(tunable.__file__).read_text().replace('Option("batch_size", 10),', 'Option("lr", 1e30),')
    (plugin := tmp_path / "wild.py").write_text(source)
    request = Request((str(plugin),), ("upstream",), search=Search(2, {"lr": "0.01"}, "mae"))
    with Engine(settings, jobs=1) as engine:
        specs = plan_runs(engine, [request]).specs
        selector = Selector(engine, specs, Store(tmp_path), Limits.of(None, None))
    assert len([*tmp_path.glob(".work/trials/**/result.json")]) == 2
    assert selector._pace.epoch_seconds > 0
