"""Every plugin and kind of run, on a device that refuses what CUDA refuses."""

import csv
import dataclasses
import json
import random
from pathlib import Path

import pytest

from gnnswap.analysis.tasks import environment_of
from gnnswap.execute.engine import Engine
from gnnswap.execute.launcher import Launcher
from gnnswap.layers.catalog import BUNDLED
from gnnswap.plan.planner import make_plan
from gnnswap.plan.request import Request
from gnnswap.results.record import read_record
from support import autobuild_caches
from support.flowerformer_graphs import genotypes, write_jsonl
from support.graph_files import arch, chain, write
from support.pretend_cuda import HARDWARE, PEAK_MB, on_pretend_gpu
from support.pretend_device import MIXED

VARIANTS = (
    *("ak:drop=random", "akplus:drop=farthest", "akplus:drop=greedy,pooling=mean"),
    *("esan:policy=nd,depth=3,sample=0.5", "esan:policy=ed,depth=3,network=ds"),
    *("jacobi:basis=bernstein,k=2", "gat:heads=3,dropout=0.1"),
)
SMALL = ("--epochs", 1, "--set", "width=8", "--set", "layers=1")
PLANTED = {
    "torch.zeros(x.size(1)).add(x).sum()": MIXED,
    "torch.zeros(len(x))[edge_index[0]].sum()": MIXED,
    "torch.stack([x.sum(), torch.tensor(0.0)]).sum()": MIXED,
    "edge_index.numpy().size": "can't convert",
    "torch.rand(1, generator=torch.Generator(), device=x.device)": "device type for generator",
    "torch.tensor(1.0) + 0 * x[torch.arange(len(x))].sum()": None,
}
"""What a layer adds to its output, and how that is refused. All of these work on a CPU."""
FAULTY = f"""
import gnnswap, torch
from torch_geometric.nn import SAGEConv

class Faulty(SAGEConv):
    def __init__(self, slot, term):
        super().__init__(slot.in_width, slot.out_width)
        self.term = term

    def forward(self, x, edge_index, edge_attr=None, batch=None):
        return super().forward(x, edge_index) + eval(self.term)

@gnnswap.hookimpl
def register_layers():
    for index, term in enumerate({list(PLANTED)}):
        yield gnnswap.LayerInfo(f"faulty{{index}}", lambda slot, term=term: Faulty(slot, term))
"""
NETWORK = """
import gnnswap, numpy as np
from gnnswap.data.sets.networks import network

def load(targets, settings):
    rng, types = np.random.default_rng(0), np.arange(60) // 30 * {typed}
    linked = (rng.random((60, 60)) < 0.2) & ((types[:, None] < types) | (not {typed}))
    return network(rng.random((60, 4)), np.argwhere(linked), [f"type{{t}}" for t in types] if {typed} else ())

@gnnswap.hookimpl
def register_datasets():
    return [gnnswap.DatasetInfo("small", "", load, (gnnswap.Target("links"),), family="network")]
"""
SCRIPT = """
import sys, torch
from torch_geometric.nn import GCNConv

x, edges = torch.randn(4, 3), torch.tensor([[0, 0, 1, 2], [1, 2, 2, 3]])
model = GCNConv(3, 2)
if sys.argv[1] == "later":
    model(x, edges)
if sys.argv[1] != "never":
    model, x, edges = model.cuda(), x.cuda(), edges.to("cuda")
optimiser = torch.optim.Adam(model.parameters())
for _ in range(3):
    optimiser.zero_grad()
    loss = model(x, edges).square().mean()
    loss.backward()
    optimiser.step()
print("loss", loss.item())
"""


@pytest.fixture(autouse=True)
def gpu(monkeypatch, tmp_path):
    """Every worker has the pretend GPU."""
    call = Launcher.call

    def on_gpu(launcher, *arguments, **options):
        return call(launcher, on_pretend_gpu, tmp_path, *arguments, **options)

    monkeypatch.setattr(Launcher, "call", on_gpu)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setenv("GNNSWAP_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def graphs(tmp_path):
    rng = random.Random(0)
    lines = [
        chain(
            size,
            nodes=rng.choices("abc", k=size),
            edge_features=[[rng.random()]] * (size - 1),
            y=rng.random(),
        )
        for size in rng.choices(range(3, 8), k=30)
    ]
    return write(tmp_path / "graphs.jsonl", lines)


def words(option, *values):
    return [word for value in values for word in (option, value)]


def records_of(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def assert_trained_there(records, count=1):
    """The pretend GPU reports a peak only once it has run a backward pass."""
    costs = [(record["cost"]["hardware"], record["cost"]["peak_memory_mb"]) for record in records]
    assert costs == [(HARDWARE, PEAK_MB)] * count


def predictions_in(text):
    return {row["id"]: float(row["prediction"]) for row in csv.DictReader(text.splitlines())}


def assert_predicts_as_stored(cli, record, file, device="cuda"):
    stored = predictions_in(Path(record["path"], "predictions.csv").read_text())
    again = predictions_in(cli("predict", record["path"], file, "--device", device).stdout)
    assert {name: again[name] for name in stored} == pytest.approx(stored, rel=1e-3)


def test_planted_faults_are_caught_but_not_what_cuda_allows(launcher, graphs, tmp_path):
    layers, plugins = (
        [f"faulty{index}" for index in range(len(PLANTED))],
        [write(tmp_path / "faulty.py", FAULTY)],
    )
    outcomes = launcher.call("support.gpu_probes:train_layers", graphs, layers, plugins)
    for outcome, refusal in zip(outcomes, PLANTED.values(), strict=True):
        assert refusal in outcome if refusal else outcome == "cuda"


def test_a_layer_draws_from_its_own_stream_on_the_device(launcher):
    plain, beside_a_layer, the_layers = launcher.call("support.gpu_probes:draws")
    assert plain == beside_a_layer != the_layers


def test_every_layer(launcher, graphs):
    layers = [*(layer.name for layer in BUNDLED), *VARIANTS]
    outcomes = launcher.call("support.gpu_probes:train_layers", graphs, layers)
    assert dict(zip(layers, outcomes, strict=True)) == dict.fromkeys(layers, "cuda")


def test_the_stand_ins_give_there_what_they_give_on_the_cpu(launcher):
    on_cpu, on_gpu = (launcher.call("support.gpu_probes:stand_ins", device) for device in ("cpu", "cuda"))
    assert on_gpu == [("cuda", values) for _, values in on_cpu]


def test_a_stored_model_predicts_on_either_device_and_teaches(train, cli, graphs):
    (record,) = train("--plugin", "pyg", "--dataset", graphs, "--layer", "pna", "--match-params", *SMALL)
    assert record["swap"]["edge_features"] and record["cost"]["latency_ms_per_graph"]
    for device in ("cuda", "cpu"):
        assert_predicts_as_stored(cli, record, graphs, device)
    assert_trained_there(records_of(cli("distill", record["path"], "--json", "--set", "epochs=1")), 3)


def test_several_runs_share_the_gpu_by_default_but_scripts_do_not(warm, settings, graphs, monkeypatch):
    monkeypatch.setattr("gnnswap.machine.cores", lambda: 4)
    monkeypatch.setattr("gnnswap.execute.engine.free_memory_mb", lambda: 64_000)
    with Engine(settings) as engine:
        (spec,) = engine.plan(make_plan, [Request(("pyg",), ("gcn",), (str(graphs),))]).specs
        assert (engine.slots(spec), engine.slots(dataclasses.replace(spec, kind="script"))) == (4, 1)


def test_a_trial_is_scored(launcher, graphs):
    measured = launcher.call("support.gpu_probes:trial", graphs)
    assert (measured.undefined_because, measured.cost.peak_memory_mb) == (None, PEAK_MB)
    assert measured.metrics["mae"] > 0


@pytest.mark.checkout("pinat")
def test_pinat(train, cli, tmp_path):
    rows = (f"{arch(number * 487)},{80 + number / 3}\n" for number in range(1, 31))
    file = write(tmp_path / "cells.csv", "arch,y\n" + "".join(rows))
    options = ("--dataset", file, "--epochs", 1, "--train-size", 10, *words("--layer", "upstream", "gen"))
    assert_trained_there(records := train("--plugin", "pinat", *options), 2)
    assert_predicts_as_stored(cli, records[-1], file)


@pytest.mark.checkout("flowerformer")
@pytest.mark.parametrize(("cells", "layer"), [(1, "upstream"), (2, "gen")])
def test_flowerformer(train, cli, graphs, tmp_path, cells, layer):
    file = graphs if cells == 1 else write_jsonl(tmp_path / "cells.jsonl", genotypes(30))
    options = words("--set", f"cells={cells}", "width=16", "layers=1", "warmup_epochs=1", "epochs=2")
    assert_trained_there(
        records := train("--plugin", "flowerformer", "--dataset", file, "--layer", layer, *options)
    )
    assert_predicts_as_stored(cli, records[0], file)


@pytest.mark.checkout("autobuild")
def test_autobuild(train, cli, graphs):
    options = (
        "--dataset",
        graphs,
        "--epochs",
        1,
        "--set",
        "num_layers=2",
        *words("--layer", "upstream", "gen"),
    )
    assert_trained_there(records := train("--plugin", "autobuild", *options), 2)
    assert_predicts_as_stored(cli, records[-1], graphs)


@pytest.mark.checkout("autobuild")
def test_autobuild_on_a_search_space(train, cli, tmp_path):
    (data := tmp_path / "data").mkdir()
    autobuild_caches.write(data, "ofa-mbv3", autobuild_caches.sequence_entries(3, 30))
    options = ("--dataset", "ofa-mbv3", "--data", data, "--epochs", 1, "--set", "gnn_dim=8")
    assert_trained_there(records := train("--plugin", "autobuild", "--layer", "upstream", *options))
    cli("explain", records[0]["path"], "--out", tmp_path / "shown", "--data", data, "--device", "cuda")


@pytest.mark.checkout("qua2sedimo")
def test_qua2sedimo(train, cli, launcher, settings, tmp_path):
    launcher.call("support.qua_caches:write_caches", dataclasses.replace(settings, data=tmp_path))
    options = ("--dataset", "dit", "--data", tmp_path, "--train-size", 4, "--epochs", 1)
    options += (*words("--set", "width=8", "batch_size=4"), "--layer", "sage")
    assert_trained_there(records := train("--plugin", "qua2sedimo", *options))
    cli("explain", records[0]["path"], "--out", tmp_path / "shown", "--data", tmp_path, "--device", "cuda")


@pytest.mark.parametrize(("typed", "setting"), [(False, "inductive"), (True, "transductive")])
def test_linkpred(train, tmp_path, typed, setting):
    file = write(tmp_path / "small.py", NETWORK.format(typed=typed))
    options = (
        "--dataset",
        "small",
        "--layer",
        "upstream",
        *words("--set", "epochs=2", "width=8", f"setting={setting}"),
    )
    assert_trained_there(train("--plugin", "linkpred", "--plugin", file, *options))


@pytest.mark.parametrize(("moves", "device"), [("first", "cuda"), ("later", "cuda"), ("never", "cpu")])
def test_exec_records_the_device_that_the_script_used(cli, tmp_path, monkeypatch, moves, device):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "train.py", SCRIPT)
    command = ("exec", "--swap", "GCNConv", "--layer", "pna", "--metric", "loss=loss ([0-9.]+)", "--json")
    (record,) = records_of(cli(*command, "--", "train.py", moves))
    assert (record["provenance"]["device"], record["training"]["device"]) == ("cuda", device)
    cost = record["cost"]
    assert (cost["hardware"] == HARDWARE, cost["peak_memory_mb"] == PEAK_MB) == (device == "cuda",) * 2
    assert records_of(cli(*command, "--", "train.py", moves)) == [record]
    assert (HARDWARE in environment_of(read_record(Path(record["path"])))) == (device == "cuda")
    assert any("several devices" in text for text in record["departures"]) == (moves == "later")
