import re
import runpy
from functools import partial
from pathlib import Path

import pytest

from gnnswap import testing
from support.repositories import commit

GRAPHS = Path(__file__).parents[3] / "examples" / "graphs" / "pipelines.jsonl"
MODEL = """
import torch, wandb_like
from torch_geometric.nn import GATConv
from torch_scatter import scatter_mean
class Net(torch.nn.Module):
    def __init__(self, num_features, hidden, num_classes, dropout=0.1):
        super().__init__()
        self.conv = GATConv(num_features, hidden, heads=2)
        self.head = torch.nn.Linear(2 * hidden, num_classes)
    def forward(self, x, edge_index, batch):
        return self.head(scatter_mean(self.conv(x, edge_index), batch, dim=0))
"""
OPAQUE = """
import torch
from torch_geometric.nn import GINEConv
def build(config):
    return GINEConv(config.mlp)
"""


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GNNSWAP_VENDOR", str(tmp_path / "vendor"))
    return tmp_path


@pytest.mark.parametrize("source", [MODEL, OPAQUE])
def test_a_new_plugin_is_pinned_and_passes_its_own_test(cli, here, monkeypatch, source):
    pinned = commit(here / "My-Net", {"net.py": source})
    assert "a plain stack" in cli("plugin", "new", "My-Net").stdout
    commit(here / "My-Net", {"net.py": "raise SystemExit"})
    written = Path("my_net_plugin.py").read_text()
    assert pinned in written
    assert "not the upstream's model" in written
    monkeypatch.setattr(
        testing, "check_plugin", partial(testing.check_plugin, dataset=GRAPHS, layers=["gen"])
    )
    runpy.run_path("test_my_net_plugin.py")["test_the_plugin_conforms"]()


def test_nothing_is_overwritten_and_nothing_unpinned_or_unusable_is_written(cli, here):
    commit(here / "net", {"net.py": MODEL})
    commit(here / "script", {"train.py": MODEL + "for epoch in range(9): pass"})
    Path("net_plugin.py").write_text("mine")
    Path("loose").mkdir()
    for arguments, cause in (
        (["net"], "exists already"),
        (["net", "--name", "pyg"], "is taken"),
        (["net", "--name", "../x"], "will not do"),
        (["net", "--name", "x", "--seam", "net.GATconv"], "Did you mean net.GATConv"),
        (["script"], "gnnswap exec"),
        (["loose"], "no commit to pin"),
    ):
        assert cause in cli("plugin", "new", *arguments, status=2).stderr
    assert [path.read_text() for path in here.glob("*.py")] == ["mine"]


def test_check_shows_an_import_error_and_the_log(cli, here):
    commit(here / "net", {"net.py": OPAQUE})
    cli("plugin", "new", "net")
    broken = commit(here / "net", {"net.py": "print('reading')\nfrom numpy import gone"})
    plugin = Path("net_plugin.py")
    plugin.write_text(re.sub("[0-9a-f]{40}", broken, plugin.read_text()))
    shown = cli("plugin", "check", plugin, "--dataset", GRAPHS, status=1).stdout
    for text in ("cannot import name 'gone'", '"net.py", line 2', "reading"):
        assert text in shown
