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
from gnnswap.kinds.script.optimisers import Held, Optimisers
from gnnswap.kinds.script.site import real_weights
from gnnswap.results.record import SwapSummary
from gnnswap.swap.audit import check_gradient
from gnnswap.swap.swapped import Swapped

_MISSED = 3
"""Fewer steps in a row than this may be those of a second optimiser, for the rest of the model."""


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
    is_new: bool = False
    made_at: int = 0
    called: "weakref.ref[nn.Module] | None" = None
    called_at: int = -1
    """The number of steps before its last call that could train it."""
    was_updated: bool = False
    """An optimiser that holds it has stepped since it was last reset."""
    missed: int = 0
    """The steps in a row that left it out, although it had a gradient."""
    missed_by_later: bool = False
    """Those steps were by an optimiser made after the swap, which might have held the original."""


class Ledger:
    def __init__(self, on_step: Callable[[int], None]) -> None:
        self.entries: list[Entry] = []
        self.departures: dict[str, None] = {}
        self._on_step = on_step
        self.optimisers = Optimisers()
        self._steps = 0
        self._first_model: SwapSummary | None = None

    def install(self) -> None:
        self.optimisers.install()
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
        entry = Entry(number, place, layer, start, originals, *sizes, edges, late, loaded)
        entry.is_new, entry.made_at = isinstance(layer, Swapped), next(self.optimisers.clock)
        self.entries.append(entry)
        return len(self.entries) - 1

    def look(self, entry: Entry, layer: nn.Module) -> None:
        """Before each call. `layer` is the entry's, or the script's copy of that."""
        if torch.is_grad_enabled():
            entry.called, entry.called_at = weakref.ref(layer), self._steps
        self._see_change(entry, layer)

    def after_reset(self, entry: Entry) -> None:
        self._end_stretch(entry)
        entry.was_updated = False

    def _end_stretch(self, entry: Entry) -> None:
        """Judge the latest steps, if they passed over a layer that had a gradient."""
        if entry.missed >= _MISSED:
            if entry.is_new and entry.missed_by_later and not (entry.was_updated or entry.loaded):
                raise AuditError(
                    f"The new layer at {entry.place} stayed untrained for {entry.missed} steps: gradient "
                    "reaches it, but the script left it out of an optimiser. It may pick weights by name."
                )
            self.note(f"A layer built at {entry.place} has a gradient in steps that do not update it.")
        entry.missed = 0

    def _see_change(self, entry: Entry, layer: nn.Module | None) -> None:
        if entry.layer is None or layer is None:
            return
        entry.layer = layer
        pairs = ((entry.start[name], new) for name, new in layer.named_parameters() if name in entry.start)
        entry.changed = entry.changed or not all(torch.equal(old.to(new), new) for old, new in pairs)
        if entry.changed and entry.has_gradient:
            entry.layer, entry.start, entry.originals = None, {}, ()

    def check_faults(self) -> None:
        """Call once the script has ended."""
        for entry in self.entries:
            self._see_change(entry, entry.layer)
            self._end_stretch(entry)
            if entry.is_late_copy and not (entry.changed or entry.loaded):
                raise AuditError(
                    f"A copy of the layer built at {entry.place} was first called after training had begun, "
                    "and was never trained itself. Call an averaged model once before updating it."
                )

    def check_trained(self) -> None:
        """Some layers may be untrained by design, but not all of them."""
        idle = []
        for entry in self.entries:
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
        held = self.optimisers.held(optimiser)
        since, held.last_step = held.last_step or self._steps - 1, self._steps
        for entry in self.entries:
            if entry.called_at >= since and entry.called and (layer := entry.called()):
                self._follow(entry, layer, held)
            if entry.layer is not None and not entry.has_gradient:
                with contextlib.suppress(AuditError):  # a later step may still reach it
                    check_gradient(entry.place, entry.layer, ())
                    entry.has_gradient = True
                    entry.unshared = all(weight.grad is None for weight in entry.originals)
        if not self._first_model and any(entry.has_gradient for entry in self.entries):
            groups = (group for each in self.optimisers.living for group in each.param_groups)
            live = {id(w): w.numel() for group in groups for w in group["params"] if w.grad is not None}
            weights = (w for entry in self.entries if entry.layer for w in real_weights(entry.layer).values())
            dead = _count(weight for weight in weights if weight.grad is None)
            self._first_model = self._sizes(sum(live.values()) + dead, dead)

    def _follow(self, entry: Entry, layer: nn.Module, held: Held) -> None:
        if any(id(weight) in held.weights for weight in layer.parameters()):
            entry.was_updated = True
            self._end_stretch(entry)
        elif any(weight.requires_grad and weight.grad is not None for weight in layer.parameters()):
            entry.missed += 1
            entry.missed_by_later = held.made_at > entry.made_at

    def _sizes(self, total: int, dead: int) -> SwapSummary:
        new = sum(entry.parameters for entry in self.entries)
        return SwapSummary(
            layer_parameters=new,
            original_parameters=sum(entry.original_parameters for entry in self.entries),
            total_parameters=max(total, new),
            dead_parameters=dead,
        )


def _count(weights: Iterable[nn.Parameter]) -> int:
    return sum(weight.numel() for weight in weights if weight.requires_grad)
