"""Small ONNX models, written in onnx's text syntax."""

import numpy as np
import onnx
import onnx.parser

from gnnswap.data.operators import DETAILS, FEATURES


def save(path, inputs, body, functions="", opset=17, fill=1, **weights):
    """`body` makes `y`. Each of `weights` is a shape, or an array."""
    header = f'<ir_version: 10, opset_import: ["" : {opset}, "own" : 1]>'
    model = onnx.parser.parse_model(f"{header} net ({inputs}) => (float[] y) {{ {body} }} {functions}")
    for name, weight in weights.items():
        values = np.full(weight, fill, np.float32) if isinstance(weight, tuple) else weight
        model.graph.initializer.append(onnx.numpy_helper.from_array(values, name))
    path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(model, path)
    return path


def convolution(path, channels=4, batch=1, **more):
    return save(path, f"float[{batch},3,8,8] x", "c = Conv(x, w) y = Relu(c)", w=(channels, 3, 3, 3), **more)


def numbers(graph, node):
    """A node's features by name, with the logarithms undone."""
    values = np.expm1(graph.features[node].astype(float)).round()
    return dict(zip((*FEATURES, *DETAILS), values.tolist(), strict=True))


def macs(graph):
    return float(graph.features[:, FEATURES.index("giga_macs")].sum(dtype=float)) * 1e9
