"""From `NAME:key=value,key=value` to a layer."""

import re
from collections.abc import Sequence

from gnnswap.errors import unknown
from gnnswap.layers.info import LayerChoice, LayerInfo
from gnnswap.options import parse_pairs, resolve_options


def plain_name(name: str) -> str:
    """Case, `-`, `_` and a `Conv` suffix do not matter."""
    return re.sub(r"[-_\s]", "", name.lower()).removesuffix("conv")


def choose_layer(text: str, layers: Sequence[LayerInfo]) -> LayerChoice:
    """One of `layers`, else a PyG conv by its class name."""
    name, _, rest = text.partition(":")
    given = parse_pairs(rest.split(",")) if rest.strip() else {}
    info = next((layer for layer in layers if plain_name(layer.name) == plain_name(name)), None)
    if info is None:
        from gnnswap.layers import by_class  # imports torch, which the bundled names do not need

        classes = by_class.conv_classes()
        conv = next((conv for key, conv in classes.items() if plain_name(key) == plain_name(name)), None)
        if conv is None:
            bundled = {plain_name(layer.name) for layer in layers}
            others = [key for key in classes if plain_name(key) not in bundled]
            raise unknown("layer", name, [*(layer.name for layer in layers), *others])
        info = by_class.describe(conv, given)
    return LayerChoice(info, resolve_options(info.options, given, info.name))
