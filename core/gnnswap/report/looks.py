"""Each layer's colour and marker. They follow from its name alone, so they are the same in every figure."""

import hashlib
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

from gnnswap.layers.info import UPSTREAM

INK, GREY = "#222222", "#767676"
# Okabe and Ito's palette for colour-blind readers, less the faint yellow, and three of Paul Tol's.
_BLUE, _RED, _GREEN, _PINK, _ORANGE, _SKY = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"
_INDIGO, _WINE, _OLIVE = "#332288", "#882255", "#999933"
_COLOURS = (_BLUE, _RED, _GREEN, _PINK, _ORANGE, _SKY, _INDIGO, _WINE, _OLIVE)
_MARKERS = "osDdpPX*h<>"
"""No triangle points up or down, as those are the verdicts."""
_HALVES = ("left", "right", "top", "bottom")


@dataclass(frozen=True)
class Look:
    colour: str
    marker: str
    fill: str = "full"
    dashes: str = "-"

    def point(self, size: float = 6.5) -> dict[str, Any]:
        """As arguments of `Axes.plot`."""
        return {
            "color": self.colour,
            "marker": self.marker,
            "fillstyle": self.fill,
            "markerfacecoloralt": "white",
            "markersize": size * (1.35 if self.marker == "*" else 1),
            "markeredgewidth": 0.8,
        }


_BUNDLED = MappingProxyType(
    {
        UPSTREAM: Look(INK, "s"),
        "mlp": Look(_RED, "X"),
        "gcn": Look(_SKY, "o"),
        "graphconv": Look(_OLIVE, "p"),
        "sage": Look(_GREEN, "D"),
        "gin": Look(_PINK, "P"),
        "gat": Look(_WINE, "<"),
        "gatv2": Look(_INDIGO, ">"),
        "transformer": Look(_ORANGE, "h"),
        "gen": Look(_BLUE, "*"),
        "pna": Look(_RED, "d"),
        "cheb": Look(_GREEN, "<"),
        "gine": Look(_PINK, "o"),
        "gatedgcn": Look(_SKY, "s"),
        "jacobi": Look(_ORANGE, "P"),
        "ak:base=gin": Look(_OLIVE, "X"),
        "akplus:base=gin": Look(_INDIGO, "D"),
        "esan:base=gin": Look(_WINE, "p"),
    }
)
_NO_GNN = MappingProxyType({"ridge": Look(GREY, "o", "none", "--"), "trees": Look(GREY, "D", "none", ":")})


def look_of(layer: str) -> Look:
    """A user's layer, or a bundled one with options, is half filled, so it never looks like a bundled one."""
    if layer in _BUNDLED:
        return _BUNDLED[layer]
    first, second, third = hashlib.sha256(layer.encode(errors="backslashreplace")).digest()[:3]
    return Look(_COLOURS[first % len(_COLOURS)], _MARKERS[second % len(_MARKERS)], _HALVES[third % 4])


def look_without_gnn(model: str) -> Look:
    return _NO_GNN.get(model, Look(GREY, look_of(model).marker, "none", "-."))
