"""The swap audit: faults that would still train to a believable score stop the run here."""

import copy
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from gnnswap.errors import AuditError
from gnnswap.layers.edges import one_way
from gnnswap.layers.info import Slot
from gnnswap.swap.arguments import ArgumentRoles
from gnnswap.swap.calls import Call, detached, node_rows
from gnnswap.swap.flow import carried, edge_pairs, edges_of, on_a_cycle, sample_edges
from gnnswap.swap.patch import Swap
from gnnswap.swap.probes import as_plain
from gnnswap.swap.streams import undisturbed
from gnnswap.swap.swapped import original_of

Forward = Callable[[nn.Module, Sequence[int]], Tensor]
"""Runs a model on some of the probe graphs, as one batch, and gives an output per graph."""


@dataclass(frozen=True)
class Audited:
    """What a passed audit saw of the slots."""

    dead_parameters: int
    directed: bool
    """Some edge lacks its reverse. Where none does, a layer that symmetrises sees nothing more."""


def audit(model: nn.Module, slots: Mapping[str, Slot], swap: Swap, forward: Forward, graphs: int) -> Audited:
    """Check a copy of `model` on `graphs` probe graphs."""
    with undisturbed():
        model = copy.deepcopy(model).eval()
        layers = {name: model.get_submodule(name) for name in slots}
        calls: dict[str, list[Call]] = defaultdict(list)
        reached: dict[str, list[bool]] = defaultdict(list)
        how = {name: swap.call_in(slot) for name, slot in slots.items()}
        hooks = []
        for name, layer in layers.items():
            before, after = partial(_keep_call, calls[name], how[name]), partial(_watch_output, reached[name])
            hooks += [
                layer.register_forward_pre_hook(before, with_kwargs=True),
                layer.register_forward_hook(after),
            ]
        together = forward(model, range(graphs))
        for hook in hooks:
            hook.remove()
        if not together.isfinite().all():
            raise AuditError(f"With layer {swap.layer}, the untrained model's output is not finite.")
        # Unequal weights, as a plain sum has no gradient through a normalisation across the batch.
        (together * torch.arange(1, len(together) + 1).to(together)).sum().backward()
        for name, layer in layers.items():
            if not calls[name]:
                raise AuditError(f"The model never calls its layer {name}, so swapping it changes nothing.")
            check_gradient(name, layer, reached[name])
            if isinstance(roles := how[name], ArgumentRoles):
                for call in calls[name]:
                    check_messages_by_roles(name, layer, roles, call, swap)
            else:
                check_messages(name, layer, calls[name], swap)
        if graphs > 1:
            _check_batch_independence(model, forward, together.detach(), swap)
        return Audited(
            sum(p.numel() for layer in layers.values() for p in _trainable(layer) if not _has_gradient(p)),
            any(
                one_way(_edges(layers[name], call, how[name]).T).any()
                for name in slots
                for call in calls[name]
            ),
        )


def check_gradient(name: str, layer: nn.Module, reached: Sequence[bool]) -> None:
    """`reached` is for its outputs. They count too, as attention over one predecessor has no gradient."""
    if not any([*reached, *map(_has_gradient, _trainable(layer))]):
        raise AuditError(f"No gradient reaches the layer at {name}: it does not affect the prediction.")


def check_messages_by_roles(
    name: str, layer: nn.Module, roles: ArgumentRoles, call: Call, swap: Swap
) -> None:
    """The same audit for a call of any shape, on a copy of `layer`."""
    probe, plain = as_plain(layer, roles, call)
    check_messages(name, probe, [plain], swap)


def check_messages(name: str, layer: nn.Module, calls: Sequence[Call], swap: Swap) -> None:
    """The layer must carry messages where the original did, and nowhere else unless it says so."""
    info = swap.layer.info
    if not info.passes_messages:
        return
    original = original_of(layer).eval()
    with_edges = [(call, edges) for call in calls if (edges := sample_edges(original, call))]
    if not with_edges:
        raise AuditError(f"The layer at {name} is given no edges, so no layer could pass a message there.")
    for position in sorted({0, len(with_edges) - 1}):
        call, edges = with_edges[position]
        pairs = {*edges, *(edge[::-1] for edge in edges)}
        new = carried(layer, original, call, pairs)
        if not new:
            raise AuditError(f"Layer {swap.layer} passes no messages at {name}; it would train as an MLP.")
        if original is layer:
            continue
        original.to(next(layer.parameters(), torch.empty(0)).device)
        host = carried(original, original, call, pairs)
        host |= {edge for edge in edges if edge[::-1] not in host}
        against = {pair for pair in new - host if not (info.multi_hop and on_a_cycle(original, call, pair))}
        if against and not (info.symmetrises or swap.both_directions):
            raise AuditError(
                f"Layer {swap.layer} passes messages against the host's direction at {name}. "
                "If the layer has to, declare symmetrises=True; otherwise the seam reverses the edges."
            )
        if any(not {pair, pair[::-1]} & host & new for pair in host):
            raise AuditError(
                f"Layer {swap.layer} passes no messages along some of the host's edges at {name}. "
                "A layer that normalises by out-degree does this to the sinks of a directed graph."
            )


@torch.no_grad()
def _check_batch_independence(model: nn.Module, forward: Forward, together: Tensor, swap: Swap) -> None:
    half = (len(together) + 1) // 2
    gap = float((forward(model, range(half)) - together[:half]).abs().max())
    if gap > 1e-5 + 1e-4 * float(together.abs().max()):
        raise AuditError(
            f"With layer {swap.layer}, a graph's output depends on its batch-mates (by {gap:.2g}). "
            "Something normalises, attends or samples across the batch in evaluation mode."
        )


def _edges(layer: nn.Module, call: Call, roles: object) -> Tensor:
    if isinstance(roles, ArgumentRoles):
        return edge_pairs(roles.graph(call).edge_index)
    return edges_of(original_of(layer), call)


def _keep_call(
    calls: list[Call], roles: object, layer: nn.Module, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> None:
    """The first and the last call that have edges, or else any one: a host may make hundreds."""
    if not calls or len(_edges(layer, Call(args, kwargs), roles)):
        kept = 1 if calls and len(_edges(layer, calls[0], roles)) else 0
        calls[kept:] = [Call(detached(args), detached(kwargs))]


def _watch_output(reached: list[bool], layer: nn.Module, args: tuple[Any, ...], output: Any) -> None:
    if (rows := node_rows(output)).requires_grad:
        rows.register_hook(lambda gradient: reached.append(gradient is not None and bool(gradient.any())))


def _trainable(layer: nn.Module) -> list[Tensor]:
    return [parameter for parameter in layer.parameters() if parameter.requires_grad]


def _has_gradient(tensor: Tensor) -> bool:
    return tensor.grad is not None and bool(tensor.grad.any())
