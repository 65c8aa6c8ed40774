"""The regressor: an input layer, residual blocks around the layers of PyG's `BasicGNN`, and a readout."""

import torch
from torch import Tensor, nn
from torch_geometric.data import Batch
from torch_geometric.nn import GCNConv
from torch_geometric.nn.models.basic_gnn import BasicGNN
from torch_geometric.utils import scatter

from gnnswap import State

_LARGEST_EXPONENT = 30.0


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


class _Transform(nn.Module):
    """Takes the logarithm of skewed columns, as `asinh`, which allows any sign. Then standardises."""

    def __init__(self, transform: Tensor, one_hot: int = 0) -> None:
        super().__init__()
        units, means, sds = torch.cat([torch.tensor([[0.0], [0.0], [1.0]]).repeat(1, one_hot), transform], 1)
        self.logged = nn.Buffer(units.nonzero()[:, 0])
        self.units, self.means, self.sds = map(nn.Buffer, (units[self.logged], means.clone(), sds.clone()))

    def forward(self, rows: Tensor) -> Tensor:
        if len(self.logged):
            rows = rows.index_copy(1, self.logged, torch.asinh(rows[:, self.logged] / self.units))
        return (rows - self.means) / self.sds


class _Pooled(nn.Module):
    """A two-layer head on pooled nodes. `mixed` gives it both their mean and their sum."""

    def __init__(self, width: int, pooling: str, typical_nodes: float) -> None:
        super().__init__()
        self.pooling, self.typical_nodes = pooling, typical_nodes
        pooled = 2 * width if pooling == "mixed" else width
        self.head = nn.Sequential(nn.Linear(pooled, width), nn.SiLU(), nn.Linear(width, 1))

    def forward(self, nodes: Tensor, inputs: Tensor, graphs: Batch) -> Tensor:
        counts = graphs.ptr.diff()[:, None]
        if self.pooling == "max":
            return self.head(scatter(nodes, graphs.batch, dim_size=len(counts), reduce="max"))
        total = scatter(nodes, graphs.batch, dim_size=len(counts))
        parts = {"mean": total / counts, "sum": total / self.typical_nodes}
        return self.head(parts[self.pooling] if self.pooling in parts else torch.cat([*parts.values()], 1))


class _Additive(nn.Module):
    """The sum of a share for each node. `in_logs` makes the shares positive, and gives the sum's logarithm.

    A share is then the exponential of a linear function, so it can be a product of powers of the inputs.
    """

    def __init__(self, width: int, in_logs: bool, typical_nodes: float) -> None:
        super().__init__()
        self.in_logs, self.typical_nodes = in_logs, typical_nodes
        self.share = nn.Linear(width, 1)
        self.constant = None if in_logs else nn.Parameter(torch.zeros(1))
        with torch.no_grad():
            self.share.weight *= 0.1
            self.share.bias.zero_()

    def forward(self, nodes: Tensor, inputs: Tensor, graphs: Batch) -> Tensor:
        shares = self.share(torch.cat([nodes, inputs], 1))
        if self.in_logs:
            shares = shares.clamp(-_LARGEST_EXPONENT, _LARGEST_EXPONENT).exp()
        total = scatter(shares, graphs.batch, dim_size=len(graphs.ptr) - 1) / self.typical_nodes
        return total.log() if self.constant is None else total + self.constant


class Regressor(nn.Module):
    def __init__(self, state: State, width: int, layers: int, dropout: float) -> None:
        super().__init__()
        self.nodes = _Transform(state["node_transform"], state["node_labels"])
        self.edges = _Transform(state["edge_transform"])
        columns, values = state["node_levels"]
        self.level_columns = nn.Buffer(columns.long() + state["node_labels"])
        self.level_values = nn.Buffer(values.clone())
        in_width, edge_width = len(self.nodes.means) + len(values), len(self.edges.means)
        self.embed = nn.Linear(in_width, width)
        self.convs = Backbone(width, width, layers, edge_width=edge_width).convs
        self.norms = nn.ModuleList(nn.BatchNorm1d(width) for _ in range(layers))
        self.dropout = nn.Dropout(dropout)
        self.readout = (
            _Additive(width + in_width, state["in_logs"], state["typical_nodes"])
            if state["pooling"] == "additive"
            else _Pooled(width, state["pooling"], state["typical_nodes"])
        )

    def forward(self, graphs: Batch) -> Tensor:
        levels = graphs.x[:, self.level_columns] == self.level_values
        inputs = torch.cat([self.nodes(graphs.x), levels], 1)
        edge_attr = None if graphs.edge_attr is None else self.edges(graphs.edge_attr)
        nodes = self.embed(inputs)
        for conv, norm in zip(self.convs, self.norms, strict=True):
            nodes = nodes + self.dropout(norm(conv(nodes, graphs.edge_index, edge_attr=edge_attr)).relu())
        return self.readout(nodes, inputs, graphs)
