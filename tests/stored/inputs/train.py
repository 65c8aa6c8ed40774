"""A small script for the stored `exec` run."""

import torch
from torch_geometric.nn import GCNConv

edges = torch.tensor([[0, 0, 1, 2], [1, 2, 2, 3]])
x, y = torch.randn(4, 3), torch.arange(4.0)
conv = GCNConv(3, 1)
optimiser = torch.optim.Adam(conv.parameters(), 0.05)
for _ in range(5):
    optimiser.zero_grad()
    loss = (conv(x, edges)[:, 0] - y).square().mean()
    loss.backward()
    optimiser.step()
print(f"loss {loss.item():.8f}")
