"""Any other PyG conv, by class name. Its options are read from its constructor."""

import inspect
from collections.abc import Mapping
from functools import partial
from typing import Any

from torch_geometric.nn import conv as pyg_convs

from gnnswap.errors import InputError
from gnnswap.layers.info import LayerInfo, Slot
from gnnswap.layers.standard import Conv
from gnnswap.options import Option, Value

# Set by the slot, or (`cached`) wrong whenever batches differ.
_FIXED = ("in_channels", "out_channels", "edge_dim", "concat", "cached")


def conv_classes() -> dict[str, Any]:
    return {name: getattr(pyg_convs, name) for name in pyg_convs.__all__ if name.endswith("Conv")}


def describe(conv: Any, given: Mapping[str, Value]) -> LayerInfo:
    """A record for `conv`. Whether it really passes messages is for the audit to say."""
    name, parameters = conv.__name__, inspect.signature(conv).parameters
    if list(parameters)[:2] != ["in_channels", "out_channels"]:
        raise InputError(
            f"{name} is not built from (in_channels, out_channels), so it does not fit a slot as it is. "
            "Wrap it in a file with a register_layers hook."
        )
    options, arguments = [], {}
    for key, parameter in parameters.items():
        if key in _FIXED or parameter.kind is parameter.VAR_KEYWORD:
            continue
        if parameter.default is parameter.empty and parameter.annotation in (int, float):
            if key.lower() not in given:
                raise InputError(f"{name} needs a value for {key}: write {name}:{key.lower()}=VALUE.")
            # Zero stands for "no default", so that the value is always part of the layer's name.
            options.append(Option(key.lower(), parameter.annotation(0)))
        elif isinstance(parameter.default, Value):
            options.append(Option(key.lower(), parameter.default))
        arguments[key.lower()] = key
    edges = "edge_dim" in parameters and "edge_attr" in inspect.signature(conv.forward).parameters
    build = partial(_build, conv, arguments, edges)
    return LayerInfo(name, build, f"PyG's {name}", tuple(options), edges, attention="heads" in parameters)


def _build(conv: Any, arguments: Mapping[str, str], edges: bool, slot: Slot, **options: Any) -> Conv:
    keywords = {arguments[key]: value for key, value in options.items()}
    if edges and slot.edge_width:
        keywords["edge_dim"] = slot.edge_width
    if "concat" in inspect.signature(conv).parameters and "heads" in keywords:
        keywords["concat"] = False
    return Conv(conv(slot.in_width, slot.out_width, **keywords), "edge_dim" in keywords)
