"""PyG's convs behind the one layer call: `[N, in], [2, E], [E, edge] or None, [N] or None -> [N, out]`."""

from typing import Any

import torch
from torch import Tensor, nn
from torch_geometric import nn as pyg

from gnnswap.layers.edges import with_reverse_edges
from gnnswap.layers.info import Slot


class Conv(nn.Module):
    """Calls a conv with the arguments that it takes."""

    def __init__(self, conv: nn.Module, takes_edge_attr: bool = False) -> None:
        super().__init__()
        self.conv = conv
        self.takes_edge_attr = takes_edge_attr

    def forward(
        self, x: Tensor, edge_index: Tensor, edge_attr: Tensor | None, batch: Tensor | None
    ) -> Tensor:
        if self.takes_edge_attr:
            return self.conv(x, edge_index, edge_attr=edge_attr)
        return self.conv(x, edge_index)


class _Pointwise(Conv):
    def forward(
        self, x: Tensor, edge_index: Tensor, edge_attr: Tensor | None, batch: Tensor | None
    ) -> Tensor:
        return self.conv(x)


class _Cheb(Conv):
    """ChebConv normalises by out-degree, so on directed edges a sink would get no message."""

    def forward(
        self, x: Tensor, edge_index: Tensor, edge_attr: Tensor | None, batch: Tensor | None
    ) -> Tensor:
        return self.conv(x, with_reverse_edges(edge_index, None)[0], lambda_max=2.0)


class _Gine(Conv):
    """GINEConv insists on edge features; without any, its messages are relu(x)."""

    def forward(
        self, x: Tensor, edge_index: Tensor, edge_attr: Tensor | None, batch: Tensor | None
    ) -> Tensor:
        features = edge_attr if self.takes_edge_attr else x.new_zeros(edge_index.size(1), x.size(1))
        return self.conv(x, edge_index, features)


def _two_layers(slot: Slot) -> nn.Module:
    width = slot.out_width
    return nn.Sequential(nn.Linear(slot.in_width, width), nn.ReLU(), nn.Linear(width, width))


def _with_edges(conv: Any, slot: Slot, width: int | None = None, **options: Any) -> Conv:
    built = conv(slot.in_width, width or slot.out_width, edge_dim=slot.edge_width or None, **options)
    return Conv(built, slot.edge_width > 0)


def _attention(conv: Any, slot: Slot, heads: int, **options: Any) -> Conv:
    concat = slot.out_width % heads == 0
    width = slot.out_width // heads if concat else slot.out_width
    return _with_edges(conv, slot, width, heads=heads, concat=concat, **options)


def mlp(slot: Slot) -> Conv:
    return _Pointwise(_two_layers(slot))


def gcn(slot: Slot) -> Conv:
    return Conv(pyg.GCNConv(slot.in_width, slot.out_width))


def graphconv(slot: Slot, aggr: str) -> Conv:
    return Conv(pyg.GraphConv(slot.in_width, slot.out_width, aggr=aggr))


def sage(slot: Slot, aggr: str) -> Conv:
    return Conv(pyg.SAGEConv(slot.in_width, slot.out_width, aggr=aggr))


def gin(slot: Slot, train_eps: bool) -> Conv:
    return Conv(pyg.GINConv(_two_layers(slot), train_eps=train_eps))


def gine(slot: Slot, train_eps: bool) -> Conv:
    conv = pyg.GINEConv(_two_layers(slot), train_eps=train_eps, edge_dim=slot.edge_width or None)
    return _Gine(conv, slot.edge_width > 0)


def gat(slot: Slot, **options: Any) -> Conv:
    return _attention(pyg.GATConv, slot, **options)


def gatv2(slot: Slot, **options: Any) -> Conv:
    return _attention(pyg.GATv2Conv, slot, **options)


def transformer(slot: Slot, **options: Any) -> Conv:
    return _attention(pyg.TransformerConv, slot, **options)


def gen(slot: Slot, aggr: str, learn_t: bool, norm: str, p: float = 1.0) -> Conv:
    return _with_edges(
        pyg.GENConv, slot, aggr=aggr, learn_t=learn_t, p=p, norm=None if norm == "none" else norm
    )


def pna(slot: Slot, post_layers: int) -> Conv:
    # The scalers divide by the mean log-degree, which is zero if no training graph has an edge.
    degrees = slot.degrees if any(slot.degrees[1:]) else (0, 1)
    return _with_edges(
        pyg.PNAConv,
        slot,
        aggregators=["mean", "min", "max", "std"],
        scalers=["identity", "amplification", "attenuation"],
        deg=torch.tensor(degrees),
        post_layers=post_layers,
    )


def cheb(slot: Slot, k: int) -> Conv:
    return _Cheb(pyg.ChebConv(slot.in_width, slot.out_width, K=k))


def gatedgcn(slot: Slot) -> Conv:
    return _with_edges(pyg.ResGatedGraphConv, slot)
