"""A sound plugin passes, and each check catches the fault that it is there for."""

from pathlib import Path

import pytest

from gnnswap.checks.conformance import check
from gnnswap.settings import Settings
from gnnswap.testing import check_plugin
from support.repositories import commit

GRAPHS = Path(__file__).parents[3] / "examples" / "graphs" / "pipelines.jsonl"
NET = """
import torch
from torch_geometric.nn import GraphConv, global_add_pool
class Net(torch.nn.Module):
    def __init__(self, width):
        super().__init__()
        self.conv, self.head, self.shift = GraphConv(width, 4), torch.nn.Linear(4, 1), 0
    def forward(self, batch):
        return self.head(global_add_pool(self.conv(batch.x, batch.edge_index), batch.batch)) + self.shift
"""
PLUGIN = """
import gnnswap, numpy as np, torch
FAULT = {fault!r}

def call(layer, x, edge_index):
    return layer(x, edge_index.flip(0) if FAULT == "backwards" else edge_index)

@gnnswap.hookimpl
def describe():
    upstream = gnnswap.Upstream({url!r}, {pinned!r})
    seam = gnnswap.Seam("net.GraphConv", gnnswap.Slot, call)
    return gnnswap.PluginInfo(name="net", upstream=upstream, seam=seam)

@gnnswap.hookimpl
def load_data(run, dataset):
    split = gnnswap.random_split(len(dataset), 40, run.seed + (FAULT == "split" and run.layer.is_upstream))
    if FAULT != "returns":
        return gnnswap.Prepared(run.settle(split, dataset), gnnswap.Scaling(), dict(n=dataset.node_width))

@gnnswap.hookimpl
def build_predictor(state):
    from net import Net
    if FAULT == "fixed seed":
        torch.manual_seed(1)
    return Net(state["n"])

@gnnswap.hookimpl
def fit(run, dataset, data, model):
    if FAULT == "weights":
        for weight in model.parameters():
            torch.nn.init.normal_(weight)
    if FAULT == "order":
        torch.rand(sum(weight.numel() for weight in model.parameters()) + run.layer.is_upstream)
    scale = np.random.default_rng().random() if FAULT == "chance" else 1
    optimiser = torch.optim.SGD(model.parameters(), 1e-5 * scale)
    for rows in data.split.train[torch.randperm(len(data.split.train))[:30]].reshape(3, 10):
        model(gnnswap.to_batch(dataset.subset(rows))).sum().backward()
        optimiser.step()
    model.shift = 1 if FAULT == "unsaved" else 0
    if FAULT == "writes" and run.seed == 1:
        (next(run.settings.vendor.glob("repo-*")) / "cache.txt").touch()
"""


@pytest.fixture
def plugin(tmp_path, monkeypatch, warm):
    monkeypatch.setenv("GNNSWAP_VENDOR", str(tmp_path / "vendor"))
    pinned = commit(tmp_path / "repo", {"net.py": NET})

    def write(fault, url=str(tmp_path / "repo")):
        (tmp_path / "plugin.py").write_text(PLUGIN.format(fault=fault, url=url, pinned=pinned))
        return tmp_path / "plugin.py"

    return write


def test_a_sound_plugin_passes_every_check(plugin, cli):
    lines = cli("plugin", "check", plugin(""), "--dataset", GRAPHS, "--layer", "gcn").stdout.splitlines()
    assert [line.split()[0] for line in lines] == ["passed"] * 6


@pytest.mark.parametrize(
    ("fault", "name", "cause"),
    [
        ("returns", "hooks", "must return a Prepared"),
        ("backwards", "audit", "against the host's direction"),
        ("chance", "determinism", "other predictions"),
        ("fixed seed", "determinism", "same weights"),
        ("split", "pairing", "different splits"),
        ("weights", "pairing", "different host weights"),
        ("order", "pairing", "different batch order"),
        ("unsaved", "save and reload", "differ by up to 1"),
        ("writes", "clean checkout", "cache.txt"),
    ],
)
def test_each_check_can_fail(plugin, fault, name, cause):
    checks = check(str(plugin(fault)), str(GRAPHS), ["gcn"], {}, Settings.from_environment())
    assert cause in next(each.detail for each in checks if each.name == name and each.status == "failed")


def test_a_misspelt_hook_fails_the_command_and_the_pytest_helper(plugin, cli):
    path = plugin("")
    path.write_text(path.read_text().replace("def fit", "def fitt"))
    assert "Did you mean fit" in cli("plugin", "check", path, status=1).stdout
    with pytest.raises(pytest.fail.Exception, match=r"hooks: .*fitt"):
        check_plugin(path)


def test_the_pytest_helper_skips_where_the_upstream_cannot_be_had(plugin, tmp_path):
    with pytest.raises(pytest.skip.Exception, match="Cannot fetch"):
        check_plugin(plugin("", url=str(tmp_path / "absent")), dataset=GRAPHS)
