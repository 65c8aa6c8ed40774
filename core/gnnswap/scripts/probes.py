"""Trying a script's layer, and the one that replaces it, on copies of a call that the script made."""

import copy
import dataclasses
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from gnnswap.scripts.arguments import Reading
from gnnswap.swap.audit import check_messages
from gnnswap.swap.calls import Call, detached, node_rows
from gnnswap.swap.patch import Swap
from gnnswap.swap.swapped import Swapped


@torch.no_grad()
def reads_features(original: nn.Module, reading: Reading, call: Call) -> bool:
    """Some layers take edge features and ignore them. A new layer that used them would know more."""
    if reading.features is None:
        return False
    features, original = reading.named(call)[reading.features], _for_probing(original)
    # Random on both sides, so that zeros among the script's own values cannot hide a dependence.
    call = reading.with_nodes(call, torch.randn_like(reading.graph(call).x))
    calls = (reading.with_value(call, reading.features, torch.rand_like(features)) for _ in range(2))
    first, second = (node_rows(original(*detached(each.args), **detached(each.kwargs))) for each in calls)
    return not features.numel() or not torch.allclose(first, second)


def audit_messages(place: str, layer: nn.Module, reading: Reading, call: Call, swap: Swap) -> None:
    """The core's check, which knows only plain calls, on a call of any shape. `layer` is left alone."""
    call = Call(detached(call.args), detached(call.kwargs))
    graph = reading.graph(call)
    if isinstance(layer, Swapped):
        original = _Plain(_for_probing(layer.fitting.original), reading, call)
        fitting = dataclasses.replace(layer.fitting, original=original, call=partial(_plainly, reading, call))
        probe: nn.Module = Swapped(copy.deepcopy(layer.layer), fitting)
    else:
        probe = _Plain(_for_probing(layer), reading, call)
    check_messages(place, probe.eval(), [Call((graph.x, graph.edge_index), {})], swap)


class _Plain(nn.Module):
    """A script's layer as `(x, edge_index)`, on the structure of one call."""

    def __init__(self, layer: nn.Module, reading: Reading, call: Call) -> None:
        super().__init__()
        self.layer, self.reading, self.call = layer, reading, call

    def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:
        call = self.reading.with_nodes(self.call, x)
        return _all_rows(self.layer(*detached(call.args), **detached(call.kwargs)), x)


def _plainly(reading: Reading, call: Call, layer: Any, x: Tensor, edge_index: Tensor) -> Tensor:
    call = reading.with_nodes(call, x)
    return _all_rows(reading(layer, *call.args, **call.kwargs), x)


def _all_rows(output: Any, x: Tensor) -> Tensor:
    """Zeros stand for the sources of a bipartite call."""
    rows = node_rows(output)
    return nn.functional.pad(rows, (0, 0, len(x) - len(rows), 0))


def _for_probing(original: nn.Module) -> nn.Module:
    """A copy with no cache, as `SGConv(cached=True)` would answer every probe with its first result."""
    # What a layer keeps from its last call may be part of an autograd graph, and those cannot be copied.
    kept = (value for module in original.modules() for value in vars(module).values())
    memo = {id(value): value.detach() for value in kept if isinstance(value, Tensor) and not value.is_leaf}
    probe = copy.deepcopy(original, memo).eval()
    for module in probe.modules():
        for name in vars(module):
            if name == "cached" or name.startswith("_cached"):
                vars(module)[name] = None
    return probe
