"""An ONNX model as a graph: a node for each input, and for each operation that depends on one."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
from onnx import TensorProto, helper

from gnnswap.data.graphs import Graph
from gnnswap.data.operators import Operators, encode
from gnnswap.data.user.faults import BadRow
from gnnswap.data.user.networks.given_shapes import GivenShapes, Shape
from gnnswap.data.user.networks.loading import in_order, load_model
from gnnswap.data.user.networks.macs import KERNEL_AT, count_macs
from gnnswap.data.user.networks.tensors import Tensor, Tensors, named


class _Numbers(NamedTuple):
    """One row of each field of `Operators`."""

    inputs: Shape
    kernels: Shape
    strides: Shape
    outputs: Shape
    groups: int
    counted_macs: int
    details: Shape


def read_network(path: Path, shapes: GivenShapes) -> Graph:
    model = load_model(path)
    tensors = Tensors(model, shapes)
    maker = {name: position for position, name in enumerate(tensors.inputs)}
    nodes = [_node(onnx.NodeProto(op_type="Input"), {}, [each]) for each in tensors.inputs.values()]
    edges: list[tuple[int, int]] = []
    for node in in_order(model.graph.node):
        outputs = tensors.add(node)
        if outputs[0].constant:
            continue
        sources = sorted({maker[name] for name in node.input if name in maker})
        edges += [(source, len(nodes)) for source in sources]
        maker |= dict.fromkeys(filter(None, node.output), len(nodes))
        try:
            nodes.append(_node(node, tensors.read_by(node), outputs))
        except (LookupError, TypeError, ValueError):
            raise BadRow(
                f"{named(node)} has inputs or attributes that its operation does not take."
            ) from None
    if not edges:
        raise BadRow("none of its operations depends on an input.")
    labels, rows = zip(*nodes, strict=True)
    fields = zip(_Numbers._fields, zip(*rows, strict=True), strict=True)
    operators = Operators(**{name: np.array(values, float) for name, values in fields})
    return Graph("", np.array(edges), labels, encode(operators))


def _node(
    node: onnx.NodeProto, inputs: Mapping[int, Tensor], outputs: Sequence[Tensor]
) -> tuple[str, _Numbers]:
    label, output = node.op_type, outputs[0]
    attributes = {each.name: helper.get_attribute_value(each) for each in node.attribute}
    macs = count_macs(node, attributes, inputs, outputs) if inputs else 0
    read = [each for each in inputs.values() if not each.constant]
    source = read[0].shape if read else None
    window, groups = attributes.get("kernel_shape", ()), attributes.get("group", int(macs > 0))
    if label in KERNEL_AT:
        window = inputs[KERNEL_AT[label]].shape[2:]
        label = f"Depthwise{label}" if 1 < groups == inputs[0].shape[1] else label
    elif label.startswith("Global"):
        window = inputs[0].shape[2:]
    details = (
        output.shape[0] if len(output.shape) > 1 else 1,
        groups,
        max(attributes.get("dilations") or [1]) if window else 0,
        sum(each.size for each in read),
        sum(each.size for each in outputs),
        # Integer constants of 64 bits are shapes, axes and indices.
        sum(
            each.size for each in inputs.values() if each.constant and each.element_type != TensorProto.INT64
        ),
        8 * helper.tensor_dtype_to_np_dtype((read or [output])[0].element_type).itemsize,
    )
    return label, _Numbers(
        (0, 0, 0) if source is None else _sample(source),
        _plane(window),
        _plane(attributes.get("strides") or [1] * len(window)),
        _sample(output.shape),
        groups,
        macs,
        details,
    )


def _sample(shape: Shape) -> Shape:
    """Height, width and channels, from ONNX's order of batch, channels and then any spatial axes."""
    return (*_plane(shape[2:]), shape[1] if len(shape) > 1 else math.prod(shape))


def _plane(sizes: Sequence[int]) -> Shape:
    """One axis is a width with a height of 1. A third axis multiplies the height."""
    return (math.prod(sizes[:-1]), sizes[-1]) if sizes else (0, 0)
