"""Trying a script's layer, and the one that replaces it, on copies of a call that the script made."""

import copy
import dataclasses
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from gnnswap.kinds.script.arguments import ArgumentRoles
from gnnswap.swap.audit import check_messages
from gnnswap.swap.calls import Call, detached, node_rows
from gnnswap.swap.patch import Swap
from gnnswap.swap.swapped import Swapped


@torch.no_grad()
def reads_features(original: nn.Module, roles: ArgumentRoles, call: Call) -> bool:
    """Whether the original uses the edge features that it takes. If not, a new layer must not get them."""
    if roles.features is None:
        return False
    features, original = roles.named(call)[roles.features], _for_probing(original)
    # Random on both sides, so that zeros among the script's own values cannot hide a dependence.
    call = roles.with_nodes(call, torch.randn_like(roles.graph(call).x))
    calls = (roles.with_value(call, roles.features, torch.rand_like(features)) for _ in range(2))
    first, second = (node_rows(original(*detached(each.args), **detached(each.kwargs))) for each in calls)
    return not features.numel() or not torch.allclose(first, second)


def audit_messages(place: str, layer: nn.Module, roles: ArgumentRoles, call: Call, swap: Swap) -> None:
    """Run the core's message audit on a copy of `layer`, whatever the shape of the script's call."""
    call = Call(detached(call.args), detached(call.kwargs))
    graph = roles.graph(call)
    if isinstance(layer, Swapped):
        original = _Plain(_for_probing(layer.placement.original), roles, call)
        placement = dataclasses.replace(
            layer.placement, original=original, call=partial(_plainly, roles, call)
        )
        probe: nn.Module = Swapped(copy.deepcopy(layer.layer), placement)
    else:
        probe = _Plain(_for_probing(layer), roles, call)
    check_messages(place, probe.eval(), [Call((graph.x, graph.edge_index), {})], swap)


class _Plain(nn.Module):
    """A script's layer as `(x, edge_index)`, on the structure of one call."""

    def __init__(self, layer: nn.Module, roles: ArgumentRoles, call: Call) -> None:
        super().__init__()
        self.layer, self.roles, self.call = layer, roles, call

    def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:
        call = self.roles.with_nodes(self.call, x)
        return _all_rows(self.layer(*detached(call.args), **detached(call.kwargs)), x)


def _plainly(roles: ArgumentRoles, call: Call, layer: Any, x: Tensor, edge_index: Tensor) -> Tensor:
    call = roles.with_nodes(call, x)
    return _all_rows(roles(layer, *call.args, **call.kwargs), x)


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


_MADE_BY = "gnnswap.made_by"


def mark_output(layer: nn.Module, rows: Tensor) -> None:
    """For `comes_from`, which finds a layer that is fed its own output. `swap/reuse.py` has the reason.

    A plugin's layer gets layer norm then. A script's is refused, as its weights are already in the optimiser.
    """
    if rows.grad_fn is not None:
        rows.grad_fn.metadata[_MADE_BY] = id(layer)  # type: ignore[index]


def comes_from(layer: nn.Module, rows: Tensor) -> bool:
    """Whether `rows` were computed from a marked output of `layer`."""
    seen, waiting = set(), [rows.grad_fn]
    while waiting:
        if (step := waiting.pop()) is not None and step not in seen:
            if step.metadata.get(_MADE_BY) == id(layer):  # type: ignore[attr-defined]
                return True
            seen.add(step)
            waiting += (earlier for earlier, _ in step.next_functions)
    return False
