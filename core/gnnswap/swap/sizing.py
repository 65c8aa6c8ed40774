"""`--match-params`: a layer's insides sized to the parameter count of the one it replaces."""

import dataclasses
import functools
import math
from bisect import bisect_left
from dataclasses import dataclass

from torch import Tensor, nn

from gnnswap.layers.build import build_layer, count_parameters
from gnnswap.layers.info import LayerChoice, Slot
from gnnswap.swap.streams import undisturbed

TOLERANCE = 0.1
_NARROWEST = 4  # below it, whole layers start with every ReLU shut
_WIDEST = 1 << 13


@dataclass(frozen=True)
class SizedSlot(Slot):
    """A slot whose layer works at `inner_width` and is mapped linearly to the slot's own widths."""

    inner_width: int = 0
    """Zero for a layer built at the slot's own widths."""
    maps_input: bool = False


class _Resized(nn.Module):
    def __init__(self, choice: LayerChoice, slot: SizedSlot) -> None:
        super().__init__()
        width = slot.inner_width
        self.before = nn.Linear(slot.in_width, width, bias=False) if slot.maps_input else nn.Identity()
        inner = Slot(width if slot.maps_input else slot.in_width, width, slot.edge_width, slot.degrees)
        self.layer = build_layer(choice, inner)
        self.after = nn.Linear(width, slot.out_width, bias=False)

    def forward(
        self, x: Tensor, edge_index: Tensor, edge_attr: Tensor | None, batch: Tensor | None
    ) -> Tensor:
        return self.after(self.layer(self.before(x), edge_index, edge_attr, batch))


def build_sized(choice: LayerChoice, slot: Slot) -> nn.Module:
    if isinstance(slot, SizedSlot) and slot.inner_width:
        return _Resized(choice, slot)
    return build_layer(choice, slot)


def is_matched(count: int, wanted: int) -> bool:
    return abs(count - wanted) <= TOLERANCE * wanted


def match_parameters(model: nn.Module, slots: dict[str, Slot], choice: LayerChoice) -> dict[str, Slot]:
    """`slots` of a model that still has its own layers, each sized as near to its layer as can be."""

    @functools.cache
    def count(slot: SizedSlot) -> int:
        return count_parameters(build_sized(choice, slot))

    # Only widths that the heads divide, or the count would not rise steadily with the width.
    step = int(choice.options.get("heads") or choice.options.get("base.heads") or 1)

    lowest = step * math.ceil(_NARROWEST / step)

    def nearest(plain: SizedSlot, maps_input: bool, wanted: int) -> list[SizedSlot]:
        def at(width: int) -> SizedSlot:
            return dataclasses.replace(plain, inner_width=width, maps_input=maps_input)

        top = lowest
        while count(at(top)) < wanted and top < _WIDEST:
            top *= 2
        widths = range(lowest, top + 1, step)
        position = bisect_left(widths, wanted, key=lambda width: count(at(width)))
        return [at(width) for width in widths[max(0, position - 1) : position + 1]]

    def size(slot: Slot, wanted: int) -> Slot:
        """The layer as it is if that will do, else with one linear map, else with two."""
        candidates = [SizedSlot(**dataclasses.asdict(slot))]
        for maps_input in (False, True):
            if not any(is_matched(count(candidate), wanted) for candidate in candidates):
                candidates += nearest(candidates[0], maps_input, wanted)
        return min(candidates, key=lambda candidate: abs(count(candidate) - wanted))

    with undisturbed():
        return {name: size(slot, count_parameters(model.get_submodule(name))) for name, slot in slots.items()}
