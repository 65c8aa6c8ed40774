"""The regressor around `BasicGNN`."""

import numpy as np
import torch
from torch import Tensor, nn
from torch_geometric.data import Batch
from torch_geometric.nn import GCNConv
from torch_geometric.nn.models.basic_gnn import BasicGNN
from torch_geometric.utils import scatter

from gnnswap import Dataset, State


class Backbone(BasicGNN):
    """PyG's own `GCN` would keep edge features from the layers that can use them."""

    supports_edge_weight = False
    supports_edge_attr = True

    def init_conv(self, in_channels: int, out_channels: int, edge_width: int) -> nn.Module:
        return _EdgeBlindGCN(in_channels, out_channels)


class _EdgeBlindGCN(nn.Module):
    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__()
        self.conv = GCNConv(in_channels, out_channels)

    def reset_parameters(self) -> None:
        self.conv.reset_parameters()

    def forward(self, x: Tensor, edge_index: Tensor, edge_attr: Tensor | None = None) -> Tensor:
        return self.conv(x, edge_index)


class Regressor(nn.Module):
    def __init__(self, moments: State, width: int, layers: int, pooling: str) -> None:
        super().__init__()
        self.node_moments = nn.Buffer(moments["nodes"])
        self.edge_moments = nn.Buffer(moments["edges"])
        in_width, edge_width = self.node_moments.size(1), self.edge_moments.size(1)
        self.backbone = Backbone(in_width, width, layers, norm="batch_norm", jk="cat", edge_width=edge_width)
        self.pooling = pooling
        self.head = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 1))

    def forward(self, graphs: Batch) -> Tensor:
        x = (graphs.x - self.node_moments[0]) / self.node_moments[1]
        edge_attr = graphs.edge_attr
        if edge_attr is not None:
            edge_attr = (edge_attr - self.edge_moments[0]) / self.edge_moments[1]
        nodes = self.backbone(x, graphs.edge_index, edge_attr=edge_attr)
        return self.head(scatter(nodes, graphs.batch, dim_size=len(graphs.ptr) - 1, reduce=self.pooling))


def input_moments(training: Dataset) -> State:
    """The mean and sd that standardise each input column, from the training graphs."""
    return {"nodes": _moments(training.node_matrix()), "edges": _moments(training.edge_features)}


def _moments(rows: np.ndarray) -> Tensor:
    """Indicator columns stay as they are. So do constant ones, which a sum over neighbours can count."""
    moments = torch.tensor([[0.0], [1.0]]).repeat(1, rows.shape[1])
    for index, column in enumerate(rows.T):
        if not np.isin(column, (0, 1)).all() and np.ptp(column):
            moments[:, index] = torch.tensor([column.mean(dtype=float), column.std(dtype=float)])
    return moments
