"""Keeping each new layer in the optimisers that hold the weights which it replaced.

A script may list its weights before the swap, and make an optimiser from that list at any later time.
"""

import itertools
import weakref
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from torch import Tensor, nn
from torch.optim import Optimizer
from torch.optim.optimizer import register_optimizer_step_pre_hook


@dataclass
class Held:
    """What is known of one optimiser."""

    made_at: int
    """Its place in the order in which optimisers and new layers were made."""
    weights: set[int] = field(default_factory=set)
    """The ids of its weights."""
    last_step: int = 0
    checked: tuple[int, int] = (0, 0)


class Optimisers:
    def __init__(self) -> None:
        self.living: weakref.WeakKeyDictionary[Optimizer, Held] = weakref.WeakKeyDictionary()
        self.clock = itertools.count()
        self._layers: weakref.WeakKeyDictionary[nn.Module, list[nn.Parameter]] = weakref.WeakKeyDictionary()
        """Each new layer, and the weights that it replaced."""
        self._enrolled = 0

    def install(self) -> None:
        initialise = Optimizer.__init__

        def tracked(optimiser: Optimizer, *args: Any, **kwargs: Any) -> None:
            initialise(optimiser, *args, **kwargs)
            self.held(optimiser)
            for layer, originals in self._layers.items():
                self._join(optimiser, layer, originals)

        Optimizer.__init__ = tracked  # type: ignore[method-assign, assignment]
        register_optimizer_step_pre_hook(self._before_step)
        for name in ("clip_grad_norm_", "clip_grad_value_"):
            setattr(nn.utils, name, self._with_new_weights(getattr(nn.utils, name)))

    def held(self, optimiser: Optimizer) -> Held:
        if optimiser not in self.living:
            self.living[optimiser] = Held(next(self.clock))
        return self.living[optimiser]

    def enrol(self, layer: nn.Module, originals: list[nn.Parameter]) -> None:
        self._layers[layer] = originals
        self._enrolled += 1
        optimisers = list(self.living)
        for optimiser in optimisers:
            self._join(optimiser, layer, originals)
        if optimisers and not originals:
            for name, weight in layer.named_parameters():
                _append(optimisers[-1].param_groups[0], name, weight)

    def _before_step(self, optimiser: Optimizer, args: Any, kwargs: Any) -> None:
        """Groups can be added at any time, and a choice by name can miss some of a new layer's weights."""
        held = self.held(optimiser)
        if held.checked != (self._enrolled, sum(len(group["params"]) for group in optimiser.param_groups)):
            for layer, originals in self._layers.items():
                self._join(optimiser, layer, originals)
                self._join(optimiser, layer, list(layer.parameters()))
            held.weights = set(_groups(optimiser))
            held.checked = self._enrolled, len(held.weights)

    def _join(self, optimiser: Optimizer, layer: nn.Module, like: list[nn.Parameter]) -> None:
        """Add the layer's weights to the groups of `like`, matrices and vectors each to their own."""
        group_of = _groups(optimiser)
        groups = {old.dim() > 1: group_of[id(old)] for old in reversed(like) if id(old) in group_of}
        elsewhere = {key for other in self.living if other is not optimiser for key in _groups(other)}
        left_to_others = {old.dim() > 1 for old in like if id(old) in elsewhere} - groups.keys()
        split_up = elsewhere & set(map(id, like))
        for name, weight in layer.named_parameters() if groups else ():
            is_matrix = weight.dim() > 1
            if id(weight) not in group_of and id(weight) not in split_up and is_matrix not in left_to_others:
                _append(groups.get(is_matrix) or next(iter(groups.values())), name, weight)

    def _with_new_weights(self, clip: Callable[..., Any]) -> Callable[..., Any]:
        def clipping(parameters: Tensor | Iterable[Tensor], *args: Any, **kwargs: Any) -> Any:
            given = {id(w): w for w in ([parameters] if isinstance(parameters, Tensor) else parameters)}
            for layer, originals in self._layers.items():
                if any(id(weight) in given for weight in originals):
                    given |= {id(weight): weight for weight in layer.parameters()}
            return clip(list(given.values()), *args, **kwargs)

        return clipping


def _groups(optimiser: Optimizer) -> dict[int, dict[str, Any]]:
    return {id(weight): group for group in optimiser.param_groups for weight in group["params"]}


def _append(group: dict[str, Any], name: str, weight: nn.Parameter) -> None:
    group["params"].append(weight)
    group.get("param_names", []).append(name)
