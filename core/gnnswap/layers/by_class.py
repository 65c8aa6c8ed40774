"""Any other PyG conv, by class name. Its options are read from its constructor."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from torch import Tensor, nn
from torch_geometric.nn import conv as pyg_convs

from gnnswap.errors import InputError
from gnnswap.layers.edges import with_reverse_edges
from gnnswap.layers.effects import refuse_idle_options
from gnnswap.layers.info import LayerInfo, Slot
from gnnswap.layers.standard import Conv
from gnnswap.options import Option, Value

_WIDTHS = ("in_channels", "out_channels", "channels")
_EDGE_WIDTHS = ("edge_dim", "in_edge_channels", "dim")
# Set by the slot; or wrong whenever batches differ (`cached`); or idle without edge types.
_FIXED = (*_WIDTHS, *_EDGE_WIDTHS, "cached", "num_relations")

# What the signatures do not show. Some of these would run, and compute something other than their paper's.
_UNFIT = {
    "DNAConv": "it needs the outputs of all the earlier layers",
    "FastRGCNConv": "it needs a type for each edge",
    "GMMConv": "it needs coordinates for each edge",
    "GPSConv": "it attends over a whole graph, and most hosts do not say where one ends",
    "MeshCNNConv": "it needs a triangle mesh",
    "PANConv": "it needs torch_sparse",
    "RGATConv": "it needs a type for each edge",
    "RGCNConv": "it needs a type for each edge",
    "SplineConv": "it needs coordinates for each edge",
    "SuperGATConv": "it needs its attention loss added to the host's",
    "WLConv": "it gives discrete colours, which have no gradient",
}
# These divide by the root of the in-degree at both ends. With no self-loops a source then sends nothing.
_NORMALISED = (
    "APPNP",
    "ARMAConv",
    "EGConv",
    "LGConv",
    "MixHopConv",
    "PDNConv",
    "SGConv",
    "SSGConv",
    "TAGConv",
)
# The option that counts a conv's hops. MixHopConv always has two.
_HOPS = {
    **dict.fromkeys(("APPNP", "SGConv", "SSGConv", "TAGConv"), "k"),
    **dict.fromkeys(("ARMAConv", "GatedGraphConv"), "num_layers"),
    "AntiSymmetricConv": "num_iters",
}


def conv_classes() -> dict[str, Any]:
    return {name: getattr(pyg_convs, name) for name in pyg_convs.__all__ if name != "MessagePassing"}


def describe(conv: Any) -> LayerInfo:
    """A record for `conv`. Whether it really passes messages is for the audit to say."""
    name, parameters = conv.__name__, _parameters(conv)
    if reason := _why_unfit(conv):
        raise InputError(
            f"{name} does not fit a slot as it is: {reason}. Wrap it in a file with a register_layers hook."
        )
    options, required = [], []
    for key, parameter in parameters.items():
        if key not in _FIXED and parameter.default is parameter.empty:
            options.append(Option(key.lower(), parameter.annotation()))
            required.append(key.lower())
        elif key not in _FIXED and isinstance(parameter.default, Value):
            options.append(Option(key.lower(), parameter.default))
    return LayerInfo(
        name,
        _Build(conv),
        f"PyG's {name}",
        tuple(options),
        uses_edge_features=any(key in parameters for key in _EDGE_WIDTHS),
        required=tuple(required),
        refine=_refine,
        check=refuse_idle_options,
    )


def _parameters(function: Any) -> dict[str, inspect.Parameter]:
    return {
        key: parameter
        for key, parameter in inspect.signature(function).parameters.items()
        if key != "self" and parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    }


def _why_unfit(conv: Any) -> str | None:
    if conv.__name__.startswith("CuGraph"):
        return "it needs cuGraph"
    if conv.__name__ in _UNFIT:
        return _UNFIT[conv.__name__]
    inputs = [key for key, item in _parameters(conv.forward).items() if item.default is item.empty]
    if inputs != ["x", "edge_index"]:
        return f"it is called with ({', '.join(inputs) or '...'}), not with (x, edge_index)"
    for key, parameter in _parameters(conv).items():
        if (
            key not in _FIXED
            and parameter.default is parameter.empty
            and parameter.annotation not in (int, float)
        ):
            return f"its argument {key} is no number"
    return None


def _refine(info: LayerInfo, values: Mapping[str, Value]) -> LayerInfo:
    hops = int(values[_HOPS[info.name]]) if info.name in _HOPS else 1
    if hops < 1:
        raise InputError(f"{info.name} passes no messages unless {_HOPS[info.name]} is at least 1.")
    return replace(
        info,
        symmetrises=_mutes_sources(info.name, values),
        multi_hop=hops > 1 or info.name == "MixHopConv",
        attention=bool(values.get("attention", info.name == "AGNNConv")),
    )


def _mutes_sources(name: str, values: Mapping[str, Value]) -> bool:
    return name in _NORMALISED and bool(values.get("normalize", True)) and not values.get("add_self_loops")


@dataclass(frozen=True)
class _Build:
    conv: Any

    def __call__(self, slot: Slot, **options: Any) -> nn.Module:
        name, parameters = self.conv.__name__, _parameters(self.conv)
        keywords = {key: options[key.lower()] for key in parameters if key.lower() in options}
        # A conv that has only one width, or none, works on a linear map of the input.
        maps_width = "in_channels" in parameters and "out_channels" in parameters
        has_width = any(key in parameters for key in _WIDTHS)
        mapped_first = not maps_width and (slot.in_width != slot.out_width or not has_width)
        # EGConv splits its width between heads, and MixHopConv joins three outputs of that width.
        heads = options.get("num_heads", 1)
        width = -(-slot.out_width // heads) * heads
        given_width = 3 * width if name == "MixHopConv" else width
        keywords |= {key: width for key in _WIDTHS if key in parameters}
        if maps_width:
            keywords["in_channels"] = slot.in_width
        for key in set(_EDGE_WIDTHS) & set(parameters):
            if slot.edge_width or parameters[key].default is inspect.Parameter.empty:
                keywords[key] = slot.edge_width or 1
        return _Fitted(
            nn.Linear(slot.in_width, width) if mapped_first else nn.Identity(),
            Conv(self.conv(**keywords), slot.edge_width > 0),
            nn.Linear(given_width, slot.out_width) if given_width != slot.out_width else nn.Identity(),
            _mutes_sources(name, options),
        )


class _Fitted(nn.Module):
    def __init__(self, before: nn.Module, conv: Conv, after: nn.Module, symmetrises: bool) -> None:
        super().__init__()
        self.before, self.conv, self.after = before, conv, after
        self.symmetrises = symmetrises

    def forward(
        self, x: Tensor, edge_index: Tensor, edge_attr: Tensor | None, batch: Tensor | None
    ) -> Tensor:
        if self.symmetrises:
            edge_index, edge_attr = with_reverse_edges(edge_index, edge_attr)
        return self.after(self.conv(self.before(x), edge_index, edge_attr, batch))
