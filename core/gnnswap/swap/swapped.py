"""The module that stands where a host's layer stood."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from gnnswap.layers.edges import with_reverse_edges
from gnnswap.swap.calls import detached
from gnnswap.swap.streams import Stream, current_state, moved_since


@dataclass(frozen=True)
class Placement:
    """How a new layer sits in its slot. Kept apart, so that the original is no part of the model."""

    original: nn.Module
    call: Callable[..., Any]
    stream: Stream
    both_directions: bool
    edge_features: bool
    draws: bool = True
    """Whether the layer needs its stream in training. Switching streams can cost a tenth of a step."""


class Swapped(nn.Module):
    """Takes the host's call, and leaves the host's random stream as the original would have left it."""

    def __init__(self, layer: nn.Module, placement: Placement) -> None:
        super().__init__()
        self.layer = layer
        self.placement = placement
        self._original_draws: bool | None = None

    def __getattr__(self, name: str) -> Any:
        """Hosts read plain settings, such as `out_channels`, from their layers."""
        try:
            return super().__getattr__(name)
        except AttributeError:
            placement = self.__dict__.get("placement")
            setting = placement and vars(placement.original).get(name)
            if isinstance(setting, bool | int | float | str):
                return setting
            raise

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        if self.training and self._original_draws is not False:
            self._repeat_original_draws(args, kwargs)
        with self.placement.stream.active() if self.training and self.placement.draws else nullcontext():
            return self.placement.call(_LayerCall(self.layer, self.placement), *args, **kwargs)

    def reset_parameters(self) -> None:
        _reset(self.placement.original)
        with self.placement.stream.active():
            _reset(self.layer)

    def _repeat_original_draws(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        """An original with dropout moves the stream that also shuffles batches, so it has to keep running."""
        before = current_state()
        original = self.placement.original.to(next(self.layer.parameters(), torch.empty(0)).device)
        with torch.no_grad():
            original.train()(*detached(args), **detached(kwargs))
        self._original_draws = self._original_draws or moved_since(before)


def original_of(layer: nn.Module) -> nn.Module:
    """The host's own layer for a slot, whether it was replaced or not."""
    return layer.placement.original if isinstance(layer, Swapped) else layer


class _LayerCall:
    """What a seam's `call` is given as its layer."""

    def __init__(self, layer: nn.Module, placement: Placement) -> None:
        self._layer, self._placement = layer, placement
        self.original = placement.original

    def __call__(
        self, x: Tensor, edge_index: Tensor, edge_attr: Tensor | None = None, batch: Tensor | None = None
    ) -> Tensor:
        if not self._placement.edge_features:
            edge_attr = None
        if self._placement.both_directions:
            edge_index, edge_attr = with_reverse_edges(edge_index, edge_attr)
        return self._layer(x, edge_index, edge_attr, batch)


def _reset(module: nn.Module) -> None:
    if callable(reset := getattr(module, "reset_parameters", None)):
        reset()
    else:
        for child in module.children():
            _reset(child)
