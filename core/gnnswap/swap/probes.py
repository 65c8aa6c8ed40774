"""Trying a host's layer, and the one that replaces it, on copies of a call that the host made."""

import copy
import dataclasses
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_leaves
from torch_geometric.data import Data

from gnnswap.errors import AuditError
from gnnswap.layers.info import Slot
from gnnswap.swap.arguments import ArgumentRoles, is_dense
from gnnswap.swap.calls import Call, detached, node_rows
from gnnswap.swap.flow import carried
from gnnswap.swap.inference import infer_roles
from gnnswap.swap.swapped import Swapped, original_of


def observe(
    original: nn.Module, forward: Callable[..., Any], call: Call, output: Any, place: str
) -> tuple[ArgumentRoles, Slot]:
    """What one call shows of a layer. `forward` is its method, and `output` what that returned."""
    roles = infer_roles(original, forward, call, place)
    graph, values = roles.graph(call), roles.named(call)
    features = values.get(roles.features or "")
    extras = output[1:] if isinstance(output, tuple | list) else None
    returns_edges = bool(extras) and [getattr(each, "shape", 0) for each in extras or ()] == [
        getattr(features, "shape", None)
    ]
    if not graph.fits(output) or (extras is not None and not returns_edges):
        given = list(output.shape) if isinstance(output, Tensor) else type(output).__name__
        raise AuditError(
            f"The layer built at {place} returns {given}, where a new layer gives only one row for "
            "each node. Attention weights or new edge features cannot be had from it."
        )
    if not (returns_edges or _reads_features(original, roles, call)):
        roles = dataclasses.replace(roles, features=None, categories=0)
    if is_dense(values[roles.edges]) and not roles.table:
        roles = _with_direction(original, roles, call)
    roles = dataclasses.replace(roles, returns_data=isinstance(output, Data), returns_edges=returns_edges)
    edge_attr = roles.graph(call).edge_attr
    return roles, Slot(
        graph.x.size(1), node_rows(output).size(-1), 0 if edge_attr is None else edge_attr.size(1)
    )


@torch.no_grad()
def _reads_features(original: nn.Module, roles: ArgumentRoles, call: Call) -> bool:
    """Whether the original uses the edge features that it takes. If not, a new layer must not get them."""
    if roles.features is None:
        return False
    features, original = roles.named(call)[roles.features], for_probing(original)
    # Random on both sides, so that zeros among the host's own values cannot hide a dependence.
    call = roles.with_nodes(call, torch.randn_like(roles.graph(call).x))
    if features.is_floating_point():
        trials = [torch.rand_like(features), torch.rand_like(features)]
    else:
        bits = torch.randint_like(features, 2, dtype=torch.long)
        trials = [bits.to(features), (1 - bits).to(features)]
    try:
        first, second = (_output(original, roles.with_value(call, roles.features, each)) for each in trials)
    except IndexError:  # it looks them up in a table of one row
        return True
    return not features.numel() or not torch.allclose(first, second)


@torch.no_grad()
def _with_direction(original: nn.Module, roles: ArgumentRoles, call: Call) -> ArgumentRoles:
    """A layer may multiply by its adjacency matrix, by the transpose or by both. One entry tells which."""
    like = roles.named(call)[roles.edges]
    if like.size(-1) < 2 or like.size(-1) != like.size(-2):
        return roles
    adjacency = torch.eye(like.size(-1)).to(like).expand_as(like).clone()
    adjacency[..., 0, 1] = 1
    call = roles.with_value(call, roles.edges, adjacency)
    layer, plain = as_plain(original, roles, call)
    found = carried(layer, layer, plain, {(0, 1), (1, 0)})
    return dataclasses.replace(roles, backwards=found == {(0, 1)}, two_way=len(found) == 2)


def as_plain(layer: nn.Module, roles: ArgumentRoles, call: Call) -> tuple[nn.Module, Call]:
    """A copy of `layer` and of `call` in the form `(x, edge_index)`, which the message audit takes."""
    call = Call(detached(call.args), detached(call.kwargs))
    original, graph = _Plain(for_probing(original_of(layer)), roles, call), roles.graph(call)
    plain = Call((graph.x, graph.edge_index), {})
    if not isinstance(layer, Swapped):
        return original.eval(), plain
    placement = dataclasses.replace(layer.placement, original=original, call=partial(_plainly, roles, call))
    return Swapped(copy.deepcopy(layer.layer), placement).eval(), plain


def _output(layer: nn.Module, call: Call) -> Tensor:
    return node_rows(layer(*detached(call.args), **detached(call.kwargs)))


class _Plain(nn.Module):
    """A host's layer as `(x, edge_index)`, on the structure of one call."""

    def __init__(self, layer: nn.Module, roles: ArgumentRoles, call: Call) -> None:
        super().__init__()
        self.layer, self.roles, self.call = layer, roles, call

    def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:
        return self.roles.graph(self.call).rows(_output(self.layer, self.roles.with_nodes(self.call, x)))


def _plainly(roles: ArgumentRoles, call: Call, layer: Any, x: Tensor, edge_index: Tensor) -> Tensor:
    call = roles.with_nodes(call, x)
    return roles.graph(call).rows(roles(layer, *call.args, **call.kwargs))


def for_probing(original: nn.Module) -> nn.Module:
    """A copy with no cache, as `SGConv(cached=True)` would answer every probe with its first result."""
    # What a layer keeps from its last call may be part of an autograd graph, and those cannot be copied.
    kept = tree_leaves([vars(module) for module in original.modules()])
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
