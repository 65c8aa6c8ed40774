"""Checking that each replaced layer is trained: the part of the audit that needs the script's training."""

import contextlib
import weakref
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import Optimizer
from torch.optim.optimizer import register_optimizer_step_post_hook

from gnnswap.errors import AuditError
from gnnswap.kinds.script.site import real_weights
from gnnswap.results.record import SwapSummary
from gnnswap.swap.audit import check_gradient


@dataclass
class Entry:
    """One replaced layer."""

    number: int
    place: str
    layer: nn.Module | None
    """Set to None once the layer is seen to train, so that its memory can be freed."""
    start: dict[str, Tensor]
    originals: Sequence[nn.Parameter]
    parameters: int
    original_parameters: int
    edge_features: bool
    is_late_copy: bool
    """It was copied from a layer before either was called, and that one has been trained since."""
    loaded: bool
    changed: bool = False
    has_gradient: bool = False
    unshared: bool = False
    """The rest of the model is known to make no use of the original's weights."""


class Ledger:
    def __init__(self, on_step: Callable[[int], None]) -> None:
        self.entries: list[Entry] = []
        self.departures: dict[str, None] = {}
        self._on_step = on_step
        self._optimisers: list[weakref.ref[Optimizer]] = []
        self._steps = 0
        self._first_model: SwapSummary | None = None

    def install(self) -> None:
        initialise = Optimizer.__init__

        def tracked(optimiser: Optimizer, *args: Any, **kwargs: Any) -> None:
            initialise(optimiser, *args, **kwargs)
            self._optimisers.append(weakref.ref(optimiser))

        Optimizer.__init__ = tracked  # type: ignore[method-assign, assignment]
        register_optimizer_step_post_hook(self._after_step)

    def note(self, departure: str) -> None:
        self.departures[departure] = None

    def add(
        self,
        number: int,
        place: str,
        layer: nn.Module,
        originals: list[nn.Parameter],
        edges: bool,
        loaded: bool,
    ) -> int:
        """Returns the new entry's position."""
        start = {name: weight.detach().clone() for name, weight in real_weights(layer).items()}
        sizes = _count(real_weights(layer).values()), _count(originals)
        late = any(entry.number == number and entry.changed for entry in self.entries)
        self.entries.append(Entry(number, place, layer, start, originals, *sizes, edges, late, loaded))
        return len(self.entries) - 1

    def enrol(self, originals: Sequence[nn.Parameter], layer: nn.Module) -> None:
        """Add the new weights to the original's optimiser groups, matrices and vectors each to their own."""
        optimisers = self._living()
        for optimiser in optimisers:
            group_of = {id(weight): group for group in optimiser.param_groups for weight in group["params"]}
            groups = {old.dim() > 1: group_of[id(old)] for old in reversed(originals) if id(old) in group_of}
            if not originals and optimiser is optimisers[-1]:
                groups = {True: optimiser.param_groups[0]}
            for name, weight in layer.named_parameters() if groups else ():
                group = groups.get(weight.dim() > 1) or next(iter(groups.values()))
                group["params"].append(weight)
                group.get("param_names", []).append(name)

    def look(self, entry: Entry, layer: nn.Module | None) -> None:
        """Note whether `layer` has changed. It is the entry's layer, or the script's copy of that."""
        if entry.layer is None or layer is None:
            return
        entry.layer = layer
        pairs = ((entry.start[name], new) for name, new in layer.named_parameters() if name in entry.start)
        entry.changed = entry.changed or not all(torch.equal(old.to(new), new) for old, new in pairs)
        if entry.changed and entry.has_gradient:
            entry.layer, entry.start, entry.originals = None, {}, ()

    def check(self) -> None:
        """Call once the script has ended. Some layers may be untrained by design, but not all of them."""
        idle = []
        for entry in self.entries:
            self.look(entry, entry.layer)
            if entry.is_late_copy and not (entry.changed or entry.loaded):
                raise AuditError(
                    f"A copy of the layer built at {entry.place} was first called after training had begun, "
                    "and was never trained itself. Call an averaged model once before updating it."
                )
            trained = entry.changed and (entry.has_gradient or not self._steps)
            if entry.parameters and not (trained or entry.loaded):
                idle.append(entry)
                self.note(f"A layer built at {entry.place} was called but never trained.")
        if len(idle) == len(self.entries):
            raise AuditError(
                f"The layer built at {idle[0].place} was never trained: "
                + (
                    "gradient reaches it, but no optimiser updates it."
                    if idle[0].has_gradient
                    else "no gradient reaches it, or no optimiser step follows."
                )
            )

    def sizes(self) -> SwapSummary:
        """The parameter counts of the first model trained. A script may build one model for each fold."""
        return self._first_model or self._sizes(0, 0)

    def _after_step(self, optimiser: Optimizer, args: Any, kwargs: Any) -> None:
        self._steps += 1
        self._on_step(self._steps)
        for entry in self.entries:
            if entry.layer is not None and not entry.has_gradient:
                with contextlib.suppress(AuditError):  # a later step may still reach it
                    check_gradient(entry.place, entry.layer, ())
                    entry.has_gradient = True
                    entry.unshared = all(weight.grad is None for weight in entry.originals)
        if not self._first_model and any(entry.has_gradient for entry in self.entries):
            groups = (group for each in self._living() for group in each.param_groups)
            live = {id(w): w.numel() for group in groups for w in group["params"] if w.grad is not None}
            weights = (w for entry in self.entries if entry.layer for w in real_weights(entry.layer).values())
            dead = _count(weight for weight in weights if weight.grad is None)
            self._first_model = self._sizes(sum(live.values()) + dead, dead)

    def _sizes(self, total: int, dead: int) -> SwapSummary:
        new = sum(entry.parameters for entry in self.entries)
        return SwapSummary(
            layer_parameters=new,
            original_parameters=sum(entry.original_parameters for entry in self.entries),
            total_parameters=max(total, new),
            dead_parameters=dead,
        )

    def _living(self) -> list[Optimizer]:
        return [optimiser for reference in self._optimisers if (optimiser := reference()) is not None]


def _count(weights: Iterable[nn.Parameter]) -> int:
    return sum(weight.numel() for weight in weights if weight.requires_grad)
