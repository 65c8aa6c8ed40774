"""Pickled ONNX-IR graphs as data set records, with the 21 shape and attribute values that AutoBuild reads."""

from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import Any

from gnnswap import Graph

_SHAPE_SCALES = (256, 128, 128)  # channels, height, width
_SHAPES = 2
_ATTRIBUTES = 9


class _Pickled:
    """Takes an object's attributes. None of the upstream's code runs on reading."""


PICKLED_CLASSES = MappingProxyType(
    {
        "onnx_ir.graph.Graph": _Pickled,
        "onnx_ir.node.Node": _Pickled,
        # An adjacency list may be a `defaultdict` of sets or of lists.
        "collections.defaultdict": lambda factory=None: {},
        "builtins.list": list,
    }
)


def onnx_graph(name: str, pickled: Any) -> Graph:
    nodes = pickled.nodes
    position = {node.str_id: index for index, node in enumerate(nodes)}
    # Sorted, as the order of a set of names changes from one process to the next.
    edges = sorted(
        (position[source], position[target])
        for source, targets in pickled.src2dst.items()
        for target in targets
    )
    features = [[*_shapes(node.inputs), *_shapes(node.outputs), *_attributes(node)] for node in nodes]
    return Graph(name, edges, [str(node.op_type) for node in nodes], features)


def _dimensions(tensor: Mapping[str, Any]) -> list[int]:
    return [int(dimension["dimValue"]) for dimension in tensor["type"]["tensorType"]["shape"].get("dim", ())]


def _shapes(tensors: list[Mapping[str, Any]]) -> list[float]:
    scaled = (
        size / scale
        for tensor in tensors[:_SHAPES]
        for size, scale in zip(_dimensions(tensor)[1:], _SHAPE_SCALES, strict=False)
    )
    return _padded(scaled, _SHAPES * len(_SHAPE_SCALES))


def _attributes(node: Any) -> list[float]:
    """MaxPool has none, as in the upstream, whose table spells it `Maxpool`."""
    if node.op_type not in ("Conv", "ConvTranspose", "AveragePool"):
        return [0.0] * _ATTRIBUTES
    listed = node.attribute if isinstance(node.attribute, list) else [node.attribute]
    named = {attribute["name"]: attribute for attribute in listed}
    kernel = _padded((int(size) / 3 for size in named["kernel_shape"]["ints"]), 3)
    if node.op_type == "AveragePool":
        return _padded(kernel, _ATTRIBUTES)
    group_share = int(named["group"]["i"]) / _dimensions(node.outputs[0])[1]
    dilations = _padded(map(int, named["dilations"]["ints"]), 3) if "dilations" in named else [1.0] * 3
    has_bias = any(weight.endswith("bias") for weight in node.initializer or ())
    return [*kernel, group_share, 0.0, *dilations, float(has_bias)]


def _padded(values: Iterable[float], length: int) -> list[float]:
    listed = list(values)
    return listed + [0.0] * (length - len(listed))
