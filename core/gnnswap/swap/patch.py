"""Putting the chosen layer into a model's slots.

The host is built with its own layers, each marked with its slot. Only then are they exchanged, so
whatever the host's constructor draws, resets or copies is the same for every layer.
"""

import copy
import dataclasses
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gnnswap.errors import AuditError, InputError
from gnnswap.layers.edges import with_reverse_edges
from gnnswap.layers.info import LayerChoice, Slot
from gnnswap.swap.arguments import ArgumentRoles
from gnnswap.swap.calls import bind
from gnnswap.swap.reuse import normalise_by_node
from gnnswap.swap.seam import Seam
from gnnswap.swap.sizing import build_sized
from gnnswap.swap.streams import Stream, undisturbed
from gnnswap.swap.swapped import Placement, Swapped


@dataclass(frozen=True)
class Swap:
    """One layer, going into one seam, at one seed."""

    seam: Seam
    layer: LayerChoice
    seed: int
    both_directions: bool = False

    def call_in(self, slot: Slot) -> Callable[..., Any]:
        return ArgumentRoles(*slot.roles) if slot.roles else self.seam.call

    def replacement(self, original: nn.Module, slot: Slot, index: int) -> nn.Module:
        """What takes the place of `original`, the `index`-th layer of its host."""
        if self.layer.is_upstream:
            if self.both_directions:
                _give_reverse_edges(original)
            return original
        stream = Stream(self.seed, index)
        with stream.active():
            layer = build_sized(self.layer, slot)
        if slot.reused:
            normalise_by_node(layer)
        edge_features = self.layer.info.uses_edge_features and slot.edge_width > 0
        draws = self.layer.info.draws or bool(self.layer.options.get("dropout"))
        return Swapped(
            layer, Placement(original, self.call_in(slot), stream, self.both_directions, edge_features, draws)
        )

    def install(self, model: nn.Module, slots: dict[str, Slot]) -> None:
        if not slots:
            raise AuditError(
                f"Patching {self.seam.target} replaced nothing: the model holds no layer built through that "
                "name. Patch the name in the module that uses it, not the one that defines it."
            )
        _exchange(model, slots, self.replacement)

    def with_degrees(
        self, model: nn.Module, slots: dict[str, Slot], run_training_graphs: Callable[[nn.Module], object]
    ) -> dict[str, Slot]:
        """`slots`, each with the in-degrees that its layer would see on the training graphs."""
        counters = [_DegreeCounter(slot.out_width) for slot in slots.values()]

        def counting(original: nn.Module, slot: Slot, index: int) -> nn.Module:
            placement = Placement(
                original, self.call_in(slot), Stream(self.seed, index), self.both_directions, False
            )
            return Swapped(counters[index], placement)

        with undisturbed(), torch.no_grad():
            probe = copy.deepcopy(model)
            _exchange(probe, slots, counting)
            run_training_graphs(probe.eval())
        return {
            name: dataclasses.replace(slot, degrees=tuple(counter.histogram.tolist()))
            for (name, slot), counter in zip(slots.items(), counters, strict=True)
        }


def _exchange(
    model: nn.Module, slots: dict[str, Slot], new: Callable[[nn.Module, Slot, int], nn.Module]
) -> None:
    """A layer that the host holds under several names stays shared."""
    originals = [model.get_submodule(name) for name in slots]
    replacements = {
        id(original): new(original, slot, index)
        for index, (original, slot) in enumerate(zip(originals, slots.values(), strict=True))
    }
    for name, module in list(model.named_modules(remove_duplicate=False)):
        if id(module) in replacements:
            parent, _, child = name.rpartition(".")
            setattr(model.get_submodule(parent), child, replacements[id(module)])


class _DegreeCounter(nn.Module):
    def __init__(self, out_width: int) -> None:
        super().__init__()
        self.out_width = out_width
        self.histogram = np.zeros(1, np.int64)

    def forward(self, x: Tensor, edge_index: Tensor, edge_attr: None, batch: Tensor | None) -> Tensor:
        degrees = np.bincount(edge_index[1].cpu().numpy(), minlength=len(x))
        seen = np.bincount(degrees, minlength=len(self.histogram))
        seen[: len(self.histogram)] += self.histogram
        self.histogram = seen
        return x.new_zeros(len(x), self.out_width)


def _give_reverse_edges(original: nn.Module) -> None:
    if "edge_index" not in inspect.signature(original.forward).parameters:
        raise InputError(f"edges=both cannot reach {type(original).__name__}: it takes no `edge_index`.")
    original.register_forward_pre_hook(_add_reverse_edges, with_kwargs=True)


def _add_reverse_edges(
    original: nn.Module, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[Sequence[Any], dict[str, Any]]:
    call = bind(original, args, kwargs)
    edge_index = call.arguments["edge_index"]
    for name in ("edge_attr", "edge_weight"):
        if call.arguments.get(name) is not None:
            call.arguments[name] = with_reverse_edges(edge_index, call.arguments[name])[1]
    call.arguments["edge_index"] = with_reverse_edges(edge_index, None)[0]
    return call.args, call.kwargs
