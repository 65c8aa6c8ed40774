"""A node embedding for the graphs that the upstream has none for."""

import torch
from torch import Tensor, nn

_TABLE_WIDTH = 8  # that of the upstream's table of ONNX operations


class DagEmbedding(nn.Module):
    """One non-negative scalar a feature, like the upstream's FE-MLP: label, depth, numeric features."""

    def __init__(self, labels: int, depths: int, features: int) -> None:
        super().__init__()
        self.label = _scalar_table(max(labels, 1))
        self.depth = _scalar_table(depths)
        # Features arrive in [0, 1]. A random start could fold that range at the absolute value.
        self.weight = nn.Parameter(torch.ones(features))
        self.bias = nn.Parameter(torch.zeros(features))
        self.out_embed_size = 2 + features

    def forward(self, rows: Tensor) -> Tensor:
        label, depth, numeric = rows[:, 0].long(), rows[:, 1].long(), rows[:, 2:]
        return torch.cat([self.label(label), self.depth(depth), numeric * self.weight + self.bias], 1).abs()


def _scalar_table(size: int) -> nn.Module:
    return nn.Sequential(nn.Embedding(size, _TABLE_WIDTH), nn.Linear(_TABLE_WIDTH, 1))
