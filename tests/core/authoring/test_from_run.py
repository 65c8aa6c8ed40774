from pathlib import Path

import pytest

from support.repositories import commit

GRAPHS = Path(__file__).parents[3] / "examples" / "graphs" / "pipelines.jsonl"
TRAINING = """
model = Net({built})
optimiser = torch.optim.RMSprop(model.parameters(), lr=0.02, momentum=0.5)
for epoch in range(2):
    optimiser.zero_grad()
    torch.nn.functional.l1_loss({called}.view(-1), torch.ones(2)).backward()
    optimiser.step()
"""
SPARSE = """
import argparse, torch
from torch_geometric.data import Batch, Data
from torch_geometric.nn import GINEConv
from torch_scatter import scatter_mean
args = argparse.Namespace(width=6, title='a "b"\\n')
class Net(torch.nn.Module):
    def __init__(self, sizes, activation):
        super().__init__()
        self.atoms, self.activation = torch.nn.Embedding(sizes["atoms"], args.width), activation()
        self.conv = GINEConv(torch.nn.Linear(args.width, args.width), edge_dim=3)
        self.head = torch.nn.Linear(args.width + 2, 1)
    def forward(self, data):
        x = self.activation(self.conv(self.atoms(data.x), data.edge_index, data.edge_attr))
        return x, self.head(torch.cat([scatter_mean(x, data.batch, dim=0), data.protein], 1))
edges = torch.tensor([[0, 1, 2], [1, 2, 3]])
graph = Data(torch.arange(5), edges, torch.rand(3, 3), protein=torch.rand(1, 2))
""" + TRAINING.format(
    built='{"atoms": 5000}, torch.nn.Tanh', called="model(Batch.from_data_list([graph] * 2))[1]"
)
DENSE = """
import torch
from torch_geometric.datasets import KarateClub
class Layer(torch.nn.Linear):
    def forward(self, x, adj):
        return super().forward(x + adj.mT @ x)
class Net(torch.nn.Module):
    def __init__(self, graphs, width):
        super().__init__()
        self.first, self.last = Layer(graphs[0].x.size(1) - graphs.num_features + 3, width), Layer(width, 1)
    def forward(self, x, adj):
        return self.last(self.first(x, adj).tanh(), adj).sum(1)
""" + TRAINING.format(
    built="KarateClub(), 7", called="model(torch.rand(2, 4, 3), torch.ones(2, 4, 4).triu(1))"
)


@pytest.fixture
def run(cli, tmp_path, monkeypatch):
    def start(source):
        commit(tmp_path / "net", {"train.py": source})
        monkeypatch.chdir(tmp_path / "net")
        cli("exec", "--layer", "upstream", "--out", "../runs", "train.py")
        monkeypatch.chdir(tmp_path)

    monkeypatch.setenv("GNNSWAP_VENDOR", str(tmp_path / "vendor"))
    monkeypatch.setenv("GNNSWAP_CACHE", str(tmp_path / "cache"))
    return start


@pytest.mark.parametrize(
    ("source", "todo"), [(SPARSE, "no protein"), (DENSE, "adjacency")], ids=["sparse", "dense"]
)
def test_the_plugin_runs_the_real_model(cli, run, source, todo):
    run(source)
    said = cli("plugin", "new", "--from-run", "runs").stdout
    assert "Model: train.Net" in said and todo in said
    written = Path("net_plugin.py").read_text()
    assert all(text in written for text in ("RMSprop", '"lr", 0.02', "momentum=0.5", "functional.l1_loss"))
    cli("plugin", "check", "net_plugin.py", "--dataset", GRAPHS, "--layer", "gen", "--layer", "pna")


def test_what_cannot_be_pinned_or_was_not_observed_is_refused(cli, run):
    run(DENSE)
    first = commit(Path("other"), {"a.py": ""})
    assert "no commit" in cli("plugin", "new", "--from-run", "runs", "--commit", first, status=2).stderr
    assert "no observed.json" in cli("plugin", "new", "--from-run", "other", status=2).stderr
    assert "either" in cli("plugin", "new", status=2).stderr
