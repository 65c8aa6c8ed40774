"""An ordinary PyG script, for timing `exec`: `python benchmarks/plain_script.py EPOCHS`."""

import sys

import torch
from torch_geometric.datasets import FakeDataset
from torch_geometric.loader import DataLoader
from torch_geometric.nn import GCN, global_mean_pool

torch.manual_seed(0)
graphs = FakeDataset(1000, avg_num_nodes=30, avg_degree=3, num_channels=16, num_classes=2, task="graph")
model = GCN(16, 64, num_layers=3, out_channels=2)
optimiser = torch.optim.Adam(model.parameters())


def scores(batch):
    return global_mean_pool(model(batch.x, batch.edge_index), batch.batch)


for _ in range(int(sys.argv[1])):
    for batch in DataLoader(graphs[:800], 32, shuffle=True):
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(scores(batch), batch.y).backward()
        optimiser.step()
(test,) = DataLoader(graphs[800:], 200)
print(f"Test accuracy: {(scores(test).argmax(1) == test.y).float().mean():.4f}")
