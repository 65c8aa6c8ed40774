"""Building a chosen layer for a slot."""

import dataclasses

import torch
from torch import nn

from gnnswap.errors import GnnswapError, InputError
from gnnswap.layers.info import LayerChoice, Slot
from gnnswap.pointers import resolve


def build_layer(choice: LayerChoice, slot: Slot) -> nn.Module:
    """The layer, with lazy weights made real and its output width checked on a small graph."""
    if choice.info.build is None:
        raise InputError(f"Layer {choice} exists only inside a host.")
    if not choice.info.uses_edge_features:
        slot = dataclasses.replace(slot, edge_width=0)
    edge_index = torch.tensor([[0, 0, 1], [1, 2, 2]])
    edge_attr = torch.ones(3, slot.edge_width) if slot.edge_width else None
    try:
        layer = resolve(choice.info.build)(slot, **choice.options)
        with torch.no_grad():
            shape = tuple(layer.eval()(torch.ones(3, slot.in_width), edge_index, edge_attr, None).shape)
    except GnnswapError:
        raise
    except Exception as error:
        raise InputError(
            f"Layer {choice} cannot be built and called as (x, edge_index, edge_attr, batch): "
            f"{type(error).__name__}: {error}"
        ) from error
    if shape != (3, slot.out_width):
        raise InputError(
            f"Layer {choice} must give 3 x {slot.out_width} outputs for 3 nodes, but gives {shape}."
        )
    return layer.train()


def count_parameters(module: nn.Module) -> int:
    return sum(parameter.numel() for parameter in module.parameters() if parameter.requires_grad)
