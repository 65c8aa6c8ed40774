"""A real scheduler and two workers, all on 127.0.0.1."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from support.commands import TOY, is_gone, predictions, start, starts, wait_until
from support.resuming import RESTLESS, RESUMED, outcome, states, stopping

distributed = pytest.importorskip("distributed")

SCRIPT = Path(__file__).parents[2] / "stored/inputs/train.py"
PIPELINES = Path(__file__).parents[3] / "examples/graphs/pipelines.jsonl"
LAYER = """
import gnnswap
import pathlib, sys
sys.path.insert(0, str(pathlib.Path(__file__).parent))
from base import LEConv

class Mine(LEConv):
    def forward(self, x, edge_index, edge_attr, batch):
        return super().forward(x, edge_index)

@gnnswap.hookimpl
def register_layers():
    return [gnnswap.LayerInfo("mine", lambda slot: Mine(slot.in_width, slot.out_width))]
"""


@pytest.fixture
def cluster(tmp_path):
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=0, scheduler_port=0, protocol="tcp", **loopback) as scheduler:
        command = [
            sys.executable,
            "-m",
            "distributed.cli.dask_worker",
            scheduler.scheduler_address,
            "--nthreads=1",
        ]
        command += ["--no-nanny", "--no-dashboard", "--host=127.0.0.1", "--dashboard-address=127.0.0.1:0"]
        (tmp_path / "workers").mkdir()
        environment = {**os.environ, "GNNSWAP_CACHE": str(tmp_path / "cache")}
        workers = [subprocess.Popen(command, cwd=tmp_path / "workers", env=environment) for _ in range(2)]
        try:
            scheduler.wait_for_workers(2, timeout=300)
            yield scheduler.scheduler_address, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_tuning_chooses_on_a_cluster_as_it_does_here(train, cluster):
    command = ("--dataset", PIPELINES, "--layer", "gin", "--tune", 2, "--epochs", 3, "--metric", "mae")
    here, there = train(*command), train(*command, "--scheduler", cluster[0])
    assert here[0]["tuning"]["candidates"] == there[0]["tuning"]["candidates"]
    assert predictions(here) == predictions(there)


def test_a_worker_that_sees_the_results_folder_resumes_from_it(train, cluster, tmp_path):
    command, out = ("--plugin", "pyg", "--dataset", PIPELINES, *RESTLESS, "--epochs", 3), tmp_path / "runs"
    with stopping("kill", out):
        train(*command, "--out", out, status=1)
    (resumed,) = train(*command, "--out", out, "--scheduler", cluster[0])
    assert resumed["training"][RESUMED] == [1] and not states(out)
    assert outcome(resumed) == outcome(train(*command)[0])


def test_files_travel_and_a_lost_workers_run_is_retried(train, cluster, tmp_path):
    address, workers = cluster
    switch, trace, mine = tmp_path / "switch", tmp_path / "trace", tmp_path / "mine"
    switch.touch()
    trace.mkdir()
    mine.mkdir()
    shutil.copy(TOY, mine / "toy.py")
    (mine / "layer.py").write_text(LAYER)
    (mine / "base.py").write_text("from torch_geometric.nn import LEConv")
    graphs = [
        {"nodes": ["a"] * n + ["b"], "edges": [[i, i + 1] for i in range(n)], "y": n} for n in range(1, 41)
    ]
    (mine / "graphs.jsonl").write_text("\n".join(map(json.dumps, graphs)))
    command = ("--plugin", mine / "toy.py", "--plugin", mine / "layer.py", "--dataset", mine / "graphs.jsonl")
    command += ("--layer", "mine", "--seeds", "0-2")
    command += ("--set", "fault=hang", "--set", f"switch={switch}", "--set", f"trace={trace}")

    with start("run", *command, "--scheduler", address, "--json", "--out", tmp_path / "runs") as driver:
        try:
            pid = wait_until(lambda: [p for p, run in starts(trace).items() if run["seed"] == 1], "seed 1")[0]
            wait_until(lambda: len(list(tmp_path.glob("runs/toy/*/*/*"))), "another seed to finish")
            (mine / "graphs.jsonl").rename(mine / "moved")
            switch.unlink()
            ancestors = {parent.pid for parent in psutil.Process(pid).parents()}
            next(worker for worker in workers if worker.pid in ancestors).kill()
            stdout, stderr = driver.communicate(timeout=300)
        finally:
            driver.kill()
    assert driver.returncode == 0, stderr
    wait_until(lambda: is_gone(pid), "the lost worker's run to end")
    assert [run["seed"] for run in starts(trace).values()].count(1) == 2
    records = [json.loads(line) for line in stdout.splitlines()]
    assert records[0]["files"] == [str(mine / "toy.py"), str(mine / "layer.py")]
    (mine / "moved").rename(mine / "graphs.jsonl")
    local = train(*command)
    assert predictions(records) == predictions(local)
    assert [Path(record["path"]).name for record in records] == [
        Path(record["path"]).name for record in local
    ]


def test_distill_verify_and_exec_run_on_the_cluster_too(cli, train, cluster, tmp_path, monkeypatch):
    address, workers = cluster
    (tmp_path / "trace").mkdir()
    measure = "measure=lambda run, d: os.getppid(), expected=0, tolerance=1e9"
    reference = f'gnnswap.Measurement(name="pid", source="", {measure})'
    (tmp_path / "toy.py").write_text(
        TOY.read_text().replace('name="toy",', f'name="toy", references=({reference},),')
    )
    plugin = ("--plugin", tmp_path / "toy.py")

    def lines(command, *arguments):
        return [json.loads(line) for line in cli(command, "--json", *arguments).stdout.splitlines()]

    def is_remote(pid):
        return bool({parent.pid for parent in psutil.Process(pid).parents()} & {w.pid for w in workers})

    (check,) = lines("verify", *plugin, "--published", "--scheduler", address)
    assert is_remote(int(check["measured"]))

    (teacher,) = train(*plugin, "--layer", "gen", "--set", f"trace={tmp_path / 'trace'}")
    distill = ("distill", teacher["path"], "--seeds", "0-1", "--set", "epochs=2", "--out")
    remote = lines(*distill, tmp_path / "remote", "--scheduler", address)
    assert sum(is_remote(run["server"]) for run in starts(tmp_path / "trace").values()) == 5
    assert predictions(remote) == predictions(lines(*distill, tmp_path / "local"))

    monkeypatch.chdir(tmp_path)
    Path("train.py").write_text(SCRIPT.read_text() + "import os; print('server', os.getppid())")
    options = ("--swap", "GCNConv", "--layer", "sage", "--metric", r"server:min=server (\d+)")
    (record,) = lines("exec", *options, "--scheduler", address, "train.py")
    assert is_remote(int(record["metrics"]["server"]))


def test_a_scheduler_with_no_workers_is_not_waited_for_in_silence(settings, monkeypatch):
    from gnnswap.execute import cluster

    said = []

    def note(text):
        said.append(text)
        if len(said) == 2:
            scheduler.scale(1)

    monkeypatch.setattr(cluster, "note", note)
    monkeypatch.setattr(cluster, "_LOOK_SECONDS", 0.05)
    monkeypatch.setattr(cluster, "_REMINDER_SECONDS", 0)
    monkeypatch.setattr(cluster, "_describe_machine", str.upper)
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
    with (
        distributed.LocalCluster(n_workers=0, scheduler_port=0, processes=False, **loopback) as scheduler,
        contextlib.closing(cluster.Cluster(scheduler.scheduler_address, "cpu")) as ours,
    ):
        assert ours.machine() == "CPU"
    assert "has no workers" in said[1]
