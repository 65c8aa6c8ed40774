"""Runs that fail, commands that are killed, and commands that share a folder."""

import errno
import json
import os
import signal
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from gnnswap.api import plan_runs, run_plan
from gnnswap.execute.engine import Engine
from gnnswap.plan.request import Request
from gnnswap.results.store import Store
from support.commands import TOY, is_gone, predictions, start, starts, wait_until

ON_TOY = ("--plugin", TOY, "--layer", "gcn")


@pytest.fixture
def switch(tmp_path):
    (tmp_path / "switch").touch()
    return tmp_path / "switch"


@pytest.fixture
def trace(tmp_path):
    (tmp_path / "trace").mkdir()
    return tmp_path / "trace"


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("raise", "ZeroDivisionError: on purpose"),
        ("killed", "memory"),
        ("disk", "No space"),
        ("diverge", "diverged"),
    ],
)
def test_a_failed_run_is_recorded_stops_no_other_and_is_retried(train, tmp_path, switch, fault, cause):
    command = (
        *ON_TOY,
        "--seeds",
        "1-2",
        "--set",
        f"fault={fault}",
        "--set",
        f"switch={switch}",
        "--out",
        tmp_path,
    )
    failed, fine = train(*command, "--jobs", 1, status=1)
    assert (failed["status"], fine["status"]) == ("failed", "ok")
    assert cause in failed["error"]
    assert {file.name for file in Path(failed["path"]).iterdir()} == {"result.json", "log.txt"}
    switch.unlink()
    retried, kept = train(*command)
    assert (retried["status"], kept) == ("ok", fine)


def test_a_forced_run_that_fails_keeps_the_finished_result(train, tmp_path):
    switch = tmp_path / "switch"
    command = (*ON_TOY, "--seeds", 1, "--set", "fault=raise", "--set", f"switch={switch}", "--out", tmp_path)
    finished = train(*command)
    switch.touch()
    assert train(*command, "--force", status=1)[0]["path"] is None
    assert train(*command) == finished


def test_a_disk_too_full_for_the_record_still_gives_the_cause(train, tmp_path, monkeypatch):
    def full(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Store, "publish", full)
    (record,) = train(*ON_TOY, "--out", tmp_path, status=1)
    assert "No space left" in record["error"]
    assert list(tmp_path.rglob("result.json")) == []


def test_two_commands_on_one_folder_repeat_nothing(warm, settings, tmp_path, trace):
    request = Request((str(TOY),), ("gcn",), seeds=(0, 2, 3), overrides={"trace": str(trace)})

    def command(_):
        with Engine(settings, jobs=1) as engine:
            return run_plan(engine, plan_runs(engine, [request]), Store(tmp_path / "runs"), force=False)

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(command, range(2))
    assert first == second
    assert sorted(run["seed"] for run in starts(trace).values()) == [0, 2, 3]


@pytest.mark.parametrize(
    ("sent", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130), (signal.SIGTERM, 143)]
)
def test_a_stopped_driver_leaves_no_worker_and_the_command_carries_on(
    train, tmp_path, switch, trace, sent, status
):
    options = ("--set", "fault=hang", "--set", f"switch={switch}", "--set", f"trace={trace}")
    command = (*ON_TOY, "--seeds", "0-2", "--jobs", 1, *options)
    (tmp_path / "tmp").mkdir()
    environment = {**os.environ, "TMPDIR": str(tmp_path / "tmp")}
    with start("run", *command, "--out", tmp_path / "runs", env=environment) as driver:
        try:
            pid = wait_until(lambda: [p for p, run in starts(trace).items() if run["seed"] == 1], "seed 1")[0]
            driver.send_signal(sent)
            assert "Traceback" not in driver.communicate()[1]
        finally:
            driver.kill()
    assert driver.returncode == status
    if sent != signal.SIGKILL:
        assert [*tmp_path.glob("tmp/gnnswap-*"), *tmp_path.glob("runs/.work/*/")] == []
    wait_until(
        lambda: is_gone(pid) and is_gone(starts(trace)[pid]["server"]), "the worker and its server to end"
    )
    stored = [json.loads(file.read_text()) for file in (tmp_path / "runs").rglob("result.json")]
    assert [(record["seed"], record["status"]) for record in stored] == [(0, "ok")]
    switch.unlink()
    resumed = train(*command, "--out", tmp_path / "runs")
    assert sorted(run["seed"] for run in starts(trace).values()) == [0, 1, 1, 2]
    assert predictions(resumed) == predictions(train(*command))


def test_a_bug_in_the_driver_gives_one_line_and_a_log(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(Store, "create", lambda store: {}["on purpose"])
    (line,) = cli("pack", tmp_path, status=1).stderr.splitlines()
    assert line.startswith("Error: KeyError: 'on purpose' See ")
    assert "Traceback" in Path(line.rpartition(" See ")[2]).read_text()


def test_so_does_a_bug_while_planning(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (tmp_path / "toy.py").write_text(TOY.read_text().replace("rng = np", "rng = 1 / 0 + np"))
    (line,) = cli("run", "--plugin", tmp_path / "toy.py", "--layer", "gcn", status=1).stderr.splitlines()
    assert "toy.py" in Path(line.rpartition(" See ")[2]).read_text()


def test_the_engine_takes_specs_while_it_yields_outcomes(warm, settings, tmp_path):
    store, seeds = Store(tmp_path), []
    with Engine(settings, jobs=2) as engine:
        (spec,) = plan_runs(engine, [Request((str(TOY),), ("gcn",))]).specs
        engine.submit([spec], store)
        for outcome in engine.outcomes():
            seeds.append((outcome.record.seed, outcome.reused))
            if len(seeds) < 3:
                engine.submit([replace(spec, seed=2)], store)
    assert seeds == [(0, False), (2, False), (2, True)]
