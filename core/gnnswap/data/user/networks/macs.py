"""The multiply-accumulates of an ONNX operation, over its whole batch. Adding a bias is not counted."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import onnx

from gnnswap.data.user.faults import BadRow
from gnnswap.data.user.networks.tensors import Tensor, named

KERNEL_AT = {"Conv": 1, "ConvInteger": 1, "ConvTranspose": 1, "DeformConv": 1, "QLinearConv": 3}
"""The convolutions, each with the position of its weights among its inputs."""
_UNCOUNTED = ("Det", "DFT", "STFT")
"""A count of zero would be wrong for these."""
_LAST_OPSET = 24
"""Operations that came later are refused, as some of them are products too."""


def count_macs(
    node: onnx.NodeProto,
    attributes: Mapping[str, Any],
    inputs: Mapping[int, Tensor],
    outputs: Sequence[Tensor],
) -> int:
    operation, written = node.op_type, outputs[0].size
    if operation in _UNCOUNTED or not onnx.defs.has(operation, _LAST_OPSET):
        raise BadRow(f"the MACs of {named(node)} cannot be counted.")
    if operation in KERNEL_AT:
        first, second, *window = inputs[KERNEL_AT[operation]].shape
        transposed = operation == "ConvTranspose"
        if inputs[0].shape[1] != (first if transposed else second * attributes.get("group", 1)):
            raise BadRow(f"the weights of {named(node)} do not fit its {inputs[0].shape[1]} input channels.")
        # A transposed convolution spreads each input over a window, where others gather each output.
        return (inputs[0].size if transposed else written) * second * math.prod(window)
    if operation in ("MatMul", "MatMulInteger", "QLinearMatMul"):
        return written * inputs[0].shape[-1]
    if operation == "Gemm":
        summed = inputs[0].shape[-2 if attributes.get("transA") else -1]
        if summed != inputs[1].shape[-1 if attributes.get("transB") else -2]:
            raise BadRow(f"the weights of {named(node)} do not fit its {summed} input values.")
        return written * summed
    if operation in ("RNN", "GRU", "LSTM"):  # each step of each sample meets every weight once
        return math.prod(inputs[0].shape[:2]) * (inputs[1].size + inputs[2].size)
    if operation == "Attention":  # each query meets every key, and each output reads every value
        keys = inputs[1].shape[-2] + (inputs[4].shape[-2] if 4 in inputs else 0)
        return (inputs[0].size + written) * keys
    if operation == "Einsum":
        return _einsum(node, attributes["equation"].decode(), list(inputs.values()), written)
    return 0


def _einsum(node: onnx.NodeProto, equation: str, operands: Sequence[Tensor], written: int) -> int:
    """Each output sums over the indices that both operands have and the result lacks."""
    if len(operands) > 2:
        raise BadRow(f"the MACs of {named(node)} depend on the order of its {len(operands)} operands.")
    terms, _, result = equation.replace(" ", "").partition("->")
    sizes = []
    for term, operand in zip(terms.split(","), operands, strict=True):
        head, _, tail = term.partition("...")
        ends = [*zip(head, operand.shape, strict=False), *zip(tail[::-1], operand.shape[::-1], strict=False)]
        sizes.append(dict(ends))
    summed = [index for index in sizes[0] if len(sizes) == 2 and index in sizes[1] and index not in result]
    return written * math.prod(max(each[index] for each in sizes) for index in summed) if summed else 0
