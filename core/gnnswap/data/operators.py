"""The node features of a neural network's operator graph, whichever framework it was saved from.

A reader labels each node with its operation, and gives `encode` the rest as `Operators`.
"""

from dataclasses import dataclass

import numpy as np

FAMILY = "operators"
FEATURES = (
    *("input_height", "input_width", "input_channels"),
    *("kernel_height", "kernel_width", "stride_height", "stride_width"),
    *("output_height", "output_width", "output_channels"),
    *("macs", "giga_macs"),
)
"""Each is `log(1 + value)`, apart from `giga_macs`, which adds up over a network."""
DETAILS = ("batch", "groups", "dilation", "values_read", "values_written", "weights", "bits")
"""What follows `FEATURES` where the source tells more, as an ONNX model does. Each is `log(1 + value)`."""


@dataclass(frozen=True, eq=False)
class Operators:
    """Integers, with one row for each node. Zero stands for what a node does not have."""

    inputs: np.ndarray
    """[nodes, 3]: the height, width and channels of one sample. A vector has only channels."""
    kernels: np.ndarray
    """[nodes, 2]"""
    strides: np.ndarray
    """[nodes, 2]"""
    outputs: np.ndarray
    """[nodes, 3]"""
    groups: np.ndarray
    """1 for a dense convolution or a matrix product, the channels for a depthwise one, 0 with no weights."""
    counted_macs: np.ndarray | None = None
    """From a reader of operations that the fields above do not settle, or of batches of several samples."""
    details: np.ndarray | None = None
    """[nodes, len(DETAILS)]"""

    def macs(self) -> np.ndarray:
        """Multiply-accumulates in one run: each output reads a window of its group's input channels."""
        if self.counted_macs is not None:
            return self.counted_macs
        window = self.kernels.clip(1).prod(1, dtype=float) * self.inputs[:, 2] / self.groups.clip(1)
        return np.where(self.groups > 0, window * self.outputs.clip(1).prod(1, dtype=float), 0)


def encode(operators: Operators) -> np.ndarray:
    """A column for each of `FEATURES`, and then for each of `DETAILS` if the operators have them."""
    macs = operators.macs()
    sizes = np.column_stack([operators.inputs, operators.kernels, operators.strides, operators.outputs, macs])
    details = [] if operators.details is None else [np.log1p(operators.details)]
    return np.column_stack([np.log1p(sizes), macs / 1e9, *details]).astype(np.float32)
