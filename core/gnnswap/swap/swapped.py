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
class Fitting:
    """How a new layer sits in its slot. Kept apart, so that the original is no part of the model."""

    original: nn.Module
    call: Callable[..., Any]
    stream: Stream
    both_directions: bool
    edge_features: bool


class Swapped(nn.Module):
    """Takes the host's call, and leaves the host's random stream as the original would have left it."""

    def __init__(self, layer: nn.Module, fitting: Fitting) -> None:
        super().__init__()
        self.layer = layer
        self.fitting = fitting
        self._original_draws: bool | None = None

    def __getattr__(self, name: str) -> Any:
        """Hosts read plain settings, such as `out_channels`, from their layers."""
        try:
            return super().__getattr__(name)
        except AttributeError:
            fitting = self.__dict__.get("fitting")
            setting = fitting and vars(fitting.original).get(name)
            if isinstance(setting, bool | int | float | str):
                return setting
            raise

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        if self.training and self._original_draws is not False:
            self._repeat_original_draws(args, kwargs)
        with self.fitting.stream.active() if self.training else nullcontext():
            return self.fitting.call(_LayerCall(self.layer, self.fitting), *args, **kwargs)

    def reset_parameters(self) -> None:
        _reset(self.fitting.original)
        with self.fitting.stream.active():
            _reset(self.layer)

    def _repeat_original_draws(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        """An original with dropout moves the stream that also shuffles batches, so it has to keep running."""
        before = current_state()
        original = self.fitting.original.to(next(self.layer.parameters(), torch.empty(0)).device)
        with torch.no_grad():
            original.train()(*detached(args), **detached(kwargs))
        self._original_draws = self._original_draws or moved_since(before)


def original_of(layer: nn.Module) -> nn.Module:
    """The host's own layer for a slot, whether it was replaced or not."""
    return layer.fitting.original if isinstance(layer, Swapped) else layer


class _LayerCall:
    """What a seam's `call` is given as its layer."""

    def __init__(self, layer: nn.Module, fitting: Fitting) -> None:
        self._layer, self._fitting = layer, fitting
        self.original = fitting.original

    def __call__(
        self, x: Tensor, edge_index: Tensor, edge_attr: Tensor | None = None, batch: Tensor | None = None
    ) -> Tensor:
        if not self._fitting.edge_features:
            edge_attr = None
        if self._fitting.both_directions:
            edge_index, edge_attr = with_reverse_edges(edge_index, edge_attr)
        return self._layer(x, edge_index, edge_attr, batch)


def _reset(module: nn.Module) -> None:
    if callable(reset := getattr(module, "reset_parameters", None)):
        reset()
    else:
        for child in module.children():
            _reset(child)
