"""Where a host builds its layers, and how it calls them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from gnnswap.layers.info import Slot


def plain_call(layer: Callable[..., Any], x: Any, edge_index: Any, edge_attr: Any = None) -> Any:
    """For a host that calls `conv(x, edge_index)` or `conv(x, edge_index, edge_attr)`."""
    return layer(x, edge_index, edge_attr, None)


@dataclass(frozen=True)
class Seam:
    target: str
    """The dotted name of the class or factory to patch, as the host looks it up."""
    slot: Callable[..., Slot] | None = None
    """Takes the arguments of that class or factory.

    With none, `target` is a class. Its widths and its call are then observed in a pass over the model.
    """
    call: Callable[..., Any] = plain_call
    """Takes the new layer, then the arguments that the host passes to the original's `forward`.

    The layer is called as `(x, edge_index, edge_attr, batch)`. Its `original` attribute is the module
    that it replaced, for a seam that needs to read a setting from there.
    """
    original_uses_edge_features: bool = False
