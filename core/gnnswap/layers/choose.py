"""From `NAME:key=value,key=value` to a layer."""

import re
from collections.abc import Mapping, Sequence

from gnnswap.errors import InputError, unknown
from gnnswap.layers.info import LayerChoice, LayerInfo
from gnnswap.layers.wrapping import around, as_base, base_options
from gnnswap.options import Value, parse_pairs, resolve_options


def plain_name(name: str) -> str:
    """Case, `-`, `_` and a `Conv` suffix do not matter, and `+` is `plus`."""
    return re.sub(r"[-_\s]", "", name.lower()).replace("+", "plus").removesuffix("conv")


def choose_layer(text: str, layers: Sequence[LayerInfo]) -> LayerChoice:
    """One of `layers`, else a PyG conv by its class name."""
    name, _, rest = text.partition(":")
    return _choose(name, parse_pairs(rest.split(",")) if rest.strip() else {}, layers)


def _choose(name: str, given: Mapping[str, Value], layers: Sequence[LayerInfo]) -> LayerChoice:
    info = _find(name, layers)
    if info.wraps:
        base_name = str(given.get("base", next(item.default for item in info.options if item.name == "base")))
        if ":" in base_name:
            inner, _, option = base_name.partition(":")
            raise InputError(f"Give the options of a base like this: {info.name}:base={inner},base.{option}")
        base = _choose(base_name, base_options(given), layers)
        info, given = around(info, base.info), {**given, **as_base(base)}
    values = resolve_options(info.options, given, info.name)
    for required in info.required:
        if required not in given:
            raise InputError(f"{info.name} has no default for {required}. Add the option {required}=VALUE.")
    if info.refine:
        info = info.refine(info, values)
        values = resolve_options(info.options, given, info.name)
    return LayerChoice(info, values)


def _find(name: str, layers: Sequence[LayerInfo]) -> LayerInfo:
    for layer in layers:
        if plain_name(layer.name) == plain_name(name):
            return layer
    from gnnswap.layers import by_class  # imports torch, which the bundled names do not need

    taken = {plain_name(layer.name) for layer in layers}
    classes = {key: conv for key, conv in by_class.conv_classes().items() if plain_name(key) not in taken}
    for key, conv in classes.items():
        if plain_name(key) == plain_name(name):
            return by_class.describe(conv)
    raise unknown("layer", name, [*(layer.name for layer in layers), *classes])
