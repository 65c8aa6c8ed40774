"""The `swap` section of a record."""

from collections.abc import Mapping
from typing import Any

from torch import nn

from gnnswap.layers.build import count_parameters
from gnnswap.layers.info import Slot
from gnnswap.swap.audit import Audited
from gnnswap.swap.patch import Swap
from gnnswap.swap.sizing import is_matched
from gnnswap.swap.swapped import original_of


def describe_swap(
    model: nn.Module, slots: Mapping[str, Slot], swap: Swap, audited: Audited
) -> dict[str, Any]:
    info = swap.layer.info
    takes_edges = swap.seam.original_uses_edge_features if swap.layer.is_upstream else info.uses_edge_features
    layers = [model.get_submodule(name) for name in slots]
    new, old = (sum(map(count_parameters, modules)) for modules in (layers, map(original_of, layers)))
    return {
        "seam": swap.seam.target,
        "replaced": len(slots),
        "layer_parameters": new,
        "original_parameters": old,
        "params_matched": is_matched(new, old),
        "total_parameters": count_parameters(model),
        "dead_parameters": audited.dead_parameters,
        "edge_features": takes_edges and any(slot.edge_width for slot in slots.values()),
        "symmetrised": audited.directed and (info.symmetrises or swap.both_directions),
        "attention": info.attention,
    }
