import csv
import dataclasses
import json
import signal
from pathlib import Path

import pytest

import gnnswap
from support import tunable
from support.commands import predictions, start, starts, wait_until
from support.graph_files import write

PLUGIN = ("--plugin", tunable.__file__)
RATES = ("--tune", 4, "--search", "lr=1e-6,0.03,1e30")


def search_of(record):
    return {key: value for key, value in record["tuning"].items() if key != "seconds"}


def test_the_best_candidate_is_trained_in_full_and_a_diverged_one_loses(train, cli, tmp_path):
    (tuned,) = train(*PLUGIN, "--layer", "gin", *RATES, "--metric", "mae", "--out", tmp_path)
    by_rate = {each["values"]["lr"]: each for each in tuned["tuning"]["candidates"]}
    assert list(by_rate) == [0.003, 1e-6, 0.03, 1e30]
    assert by_rate[1e30]["score"] is None and by_rate[1e30]["error"]
    assert [each["epochs"] for each in by_rate.values()] == [3, 1, 3, 1]
    assert by_rate[0.03]["score"] < by_rate[0.003]["score"]
    assert (tuned["tuning"]["chosen"], tuned["recipe"]["lr"], tuned["split"]["train"]) == (
        {"lr": 0.03},
        0.003,
        40,
    )
    assert predictions([tuned]) == predictions(train(*PLUGIN, "--layer", "gin", "--set", "lr=0.03"))
    assert len(gnnswap.load_results(tmp_path)) == 1


@pytest.mark.parametrize("validation", [False, True])
def test_test_labels_change_nothing_that_is_chosen(train, tmp_path, validation):
    files = (
        write(tmp_path / f"{flip}.jsonl", list(tunable.rows(flip, validation))) for flip in (False, True)
    )
    first, second = (
        train("--dataset", file, "--layer", "gat", "--tune", 4, "--epochs", 6)[0] for file in files
    )
    assert search_of(first) == search_of(second)
    assert first["metrics"]["mae"] != second["metrics"]["mae"]
    assert first["validation_metrics"] == second["validation_metrics"]
    assert bool(first["validation_metrics"]) == validation


def test_candidates_see_only_the_training_graphs(train, tmp_path):
    (record,) = train(*PLUGIN, "--layer", "gcn", *RATES, "--set", f"trace={tmp_path}")
    with Path(record["path"], "predictions.csv").open() as stream:
        held_out = {row["id"] for row in csv.DictReader(stream)}
    trials = [seen for seen in starts(tmp_path).values() if seen["epochs"] < 9]
    assert len(trials) == 4 + 2 * 2
    assert {(len(seen["all"]), len(seen["train"])) for seen in trials} == {(40, 30)}
    assert not held_out & {name for seen in trials for name in seen["all"]}


def test_layers_share_candidates_and_the_choice_ignores_jobs(train):
    command = (*PLUGIN, "--layer", "upstream", "--layer", "gat", "--tune", 4)
    alone, together = (train(*command, "--jobs", jobs) for jobs in (1, 3))
    assert list(map(search_of, alone)) == list(map(search_of, together))
    rates = [[each["values"]["lr"] for each in record["tuning"]["candidates"]] for record in alone]
    assert rates[0] == rates[1] and sorted(set(rates[0])) == [3e-4, 3e-3, 3e-2]


def test_a_killed_search_resumes_without_repeating_its_candidates(train, tmp_path):
    (trace := tmp_path / "trace").mkdir()
    (switch := tmp_path / "switch").write_text("hang")
    command = (*PLUGIN, "--layer", "gin", *RATES, "--set", f"trace={trace}", "--set", f"switch={switch}")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(Path(tunable.__file__).parents[1]), prepend=":")
        process = start("run", *command, "--jobs", 1, "--out", tmp_path / "runs")
    wait_until(lambda: len(starts(trace)) == 3, "the third candidate")
    process.send_signal(signal.SIGKILL)
    process.communicate()
    switch.unlink()
    (resumed,) = train(*command, "--out", tmp_path / "runs")
    assert [seen["lr"] for seen in starts(trace).values() if seen["epochs"] == 1].count(1e-6) == 1
    assert search_of(resumed) == search_of(train(*command)[0])
    before = starts(trace)
    assert train(*command, "--out", tmp_path / "runs") == [resumed] and starts(trace) == before


def test_a_killed_candidate_fails_the_run_and_does_not_lose(train, tmp_path):
    (switch := tmp_path / "switch").write_text("kill")
    (record,) = train(*PLUGIN, "--layer", "gin", *RATES, "--set", f"switch={switch}", status=1)
    assert "SIGKILL" in record["error"] and record["tuning"]["chosen"] is None


def test_a_stored_tuned_model_is_rebuilt_with_its_chosen_values(train, cli, tmp_path):
    file = write(tmp_path / "g.jsonl", list(tunable.rows()))
    search = ("--search", "lr=0.01", "--search", "width=12", "--search", "layer.heads=3")
    fixed = ("--set", "layers=1", "--set", "dropout=0", "--set", "pooling=sum", "--set", "edges=host")
    (record,) = train("--dataset", file, "--layer", "gat", "--tune", 2, *search, *fixed, "--epochs", 3)
    assert record["tuning"]["candidates"][1]["values"] == {"width": 12, "lr": 0.01, "layer.heads": 3}
    folder = Path(record["path"])
    (plain,) = train("--dataset", file, "--layer", "gat:heads=3", *fixed, "--set", "width=12", "--epochs", 3)
    # Whichever won, the folder is made to say that the second did.
    record["tuning"]["chosen"] = record["tuning"]["candidates"][1]["values"]
    (folder / "result.json").write_text(json.dumps({**record, "checksums": plain["checksums"]}))
    for name in plain["checksums"]:
        (folder / name).write_bytes(Path(plain["path"], name).read_bytes())
    assert cli("predict", folder, file).stdout == cli("predict", plain["path"], file).stdout


def test_a_study_tunes_and_a_task_can_opt_out(warm, tmp_path):
    study = {"plugins": [tunable.__file__], "layers": ["gcn"], "tune": 2, "search": {"lr": [0.03]}}
    results = gnnswap.run_study({**study, "metric": "rmse", "task": [{}, {"tune": 0}]}, tmp_path)
    tuned, plain = (json.loads(text)["tuning"] for text in results["record"])
    assert (tuned["metric"], tuned["ranges"], plain) == ("rmse", {"lr": "0.03"}, None)


def test_split_seed_gives_all_seeds_that_seeds_split(train):
    (own,) = train(*PLUGIN, "--layer", "gcn", "--seeds", 7)
    pinned = train(*PLUGIN, "--layer", "gcn", "--seeds", "1,2", "--set", "split_seed=7")
    assert {record["split"]["test_set"] for record in pinned} == {own["split"]["test_set"]}
    assert len({record["metrics"]["mae"] for record in pinned}) == 2


@pytest.mark.parametrize(
    ("plugin", "arguments"),
    [
        pytest.param(name, arguments, marks=[pytest.mark.checkout(name), *marks])
        for name, arguments, marks in (
            ("pinat", ("--target", "cifar10_valid", "--train-size", 40), []),
            ("autobuild", ("--train-size", 40), []),
            ("flowerformer", ("--target", "cifar10_valid", "--set", "layers=1", "--set", "width=8"), []),
        )
    ],
)
def test_the_wrapped_repositories_tune(train, tmp_path, plugin, arguments):
    cells = gnnswap.load_dataset("nb201").subset(range(0, 15_625, 120))
    rows = [
        {"arch": arch, "cifar10_valid": y}
        for arch, y in zip(cells.columns["arch"], cells.targets["cifar10_valid"], strict=True)
    ]
    size = () if "--train-size" in arguments else ("--train-size", 40)
    file = write(tmp_path / "cells.jsonl", rows)
    (record,) = train(
        "--plugin",
        plugin,
        "--dataset",
        file,
        "--layer",
        "gen",
        "--tune",
        2,
        "--metric",
        "mae",
        "--epochs",
        3,
        *arguments,
        *size,
    )
    scores = [each["score"] for each in record["tuning"]["candidates"]]
    assert None not in scores and len(set(scores)) == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--search", "lr=1,2"), "add --tune"),
        (("--tune", 0), "1 to 1,000"),
        (("--tune", 2, "--metric", "rsme"), "rmse"),
        (("--tune", 2, "--search", "heads=1,2"), "layer.heads"),
        (("--tune", 2, "--search", "lr=2..1"), "from low to high"),
        (("--tune", 2, "--search", "lr=fast"), "takes a finite number"),
        (("--tune", 2, "--search", "edges=host..both"), "List its values"),
        (("--tune", 2, "--search", "train_size=10,20"), "cannot be searched"),
        (("--tune", 2, "--search", "lr=1,2", "--set", "lr=1"), "both set and searched"),
        (("--tune", 2, "--search", "layer.heads=1,2", "--layer", "gat:heads=4"), "both searched and set"),
    ],
)
def test_a_bad_search_is_refused(cli, tmp_path, arguments, message):
    assert message in cli("run", *PLUGIN, "--layer", "gat", "--out", tmp_path, *arguments, status=2).stderr


@pytest.mark.checkout("qua2sedimo")
def test_qua2sedimo_tunes(train, launcher, settings, tmp_path):
    launcher.call("support.qua_caches:write_caches", dataclasses.replace(settings, data=tmp_path))
    task = ("--plugin", "qua2sedimo", "--dataset", "dit", "--data", tmp_path, "--set", "width=8")
    (record,) = train(
        *task, "--layer", "sage", "--tune", 2, "--search", "lr=0.01", "--metric", "mae", "--epochs", 3
    )
    scores = [each["score"] for each in record["tuning"]["candidates"]]
    assert None not in scores and len(set(scores)) == 2
