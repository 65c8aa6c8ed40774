"""Batch norm in a layer that its host calls several times in one pass."""

import pytest
import torch
from torch import nn
from torch_geometric import nn as pyg

from gnnswap.layers.build import count_parameters
from gnnswap.layers.catalog import BUNDLED
from gnnswap.layers.choose import choose_layer
from gnnswap.layers.info import LayerChoice, LayerInfo, Slot
from gnnswap.swap import reuse
from gnnswap.swap.patch import Swap
from gnnswap.swap.seam import Seam
from gnnswap.swap.slots import marked_slots, patched

Conv = pyg.GraphConv
SEAM = Seam(f"{__name__}.Conv", Slot)
X, EDGES = torch.arange(48.0).view(6, 8).sin(), torch.tensor([[0, 0, 1, 2, 3, 4], [1, 2, 3, 3, 4, 5]])


class Looping(nn.Module):
    def __init__(self):
        super().__init__()
        self.once, self.again = Conv(8, 8), Conv(8, 8)

    def forward(self, x):
        for step in range(3):
            x = self.again(x + step, EDGES).tanh()
        return x, self.once(x, EDGES)


class WithNorms(nn.Module):
    def __init__(self, slot):
        super().__init__()
        self.conv = pyg.GraphConv(slot.in_width, slot.out_width)
        self.wrapped, self.channels_second = pyg.BatchNorm(slot.out_width), nn.BatchNorm1d(2, affine=False)

    def forward(self, x, edge_index, edge_attr, batch):
        return self.channels_second(self.wrapped(self.conv(x, edge_index)).unflatten(1, (2, -1))).flatten(1)


def build(layer, marked=True):
    torch.manual_seed(0)
    with patched(SEAM):
        model = Looping()
    slots = marked_slots(model)
    if marked:
        slots = reuse.with_reuse(model, slots, lambda probe: probe(X))
    Swap(SEAM, choose_layer(layer, BUNDLED) if isinstance(layer, str) else layer, 0).install(model, slots)
    return model


def gap_between_modes(model):
    """Once the running statistics have settled on the one batch."""
    with torch.no_grad():
        trained = [model.train()(X)[0] for _ in range(60)][-1]
        return float((trained - model.eval()(X)[0]).abs().max())


@pytest.mark.parametrize(
    "layer",
    ["gen", "ak:base=gen,dropout=0", "esan:base=gin", LayerChoice(LayerInfo("own", WithNorms))],
    ids=str,
)
def test_a_reused_layer_is_scored_as_it_was_trained(layer):
    model, unmarked = build(layer), build(layer, marked=False)
    assert gap_between_modes(model) < 1e-5
    assert gap_between_modes(unmarked) > 0.1
    assert count_parameters(model) == count_parameters(unmarked)
    assert reuse.departures(model) == [reuse.DEPARTURE]


def test_only_the_reused_layer_changes_and_gen_becomes_its_layer_norm_variant():
    model = build("gen")
    assert reuse.has_batch_norm(model.once)
    assert torch.equal(model(X)[0], build("gen:norm=layer")(X)[0])


def test_a_layer_without_batch_norm_has_no_departure():
    assert reuse.departures(build("gin")) == []
