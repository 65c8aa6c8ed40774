"""Generate small convolutional networks, and time them on this machine. Needs `pip install onnxruntime`.

Writes `timed.csv` with the models in `timed/` to train on, and `unseen.csv` with those in `unseen/` to check
the predictions against.
"""

import argparse
import csv
import math
import time
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

ROUNDS, REPEATS = 7, 8


class Network:
    """A network under construction. `last` names its latest tensor, which has `channels` channels."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng, self.last, self.channels = rng, "image", 3
        self.nodes: list[onnx.NodeProto] = []
        self.weights: list[TensorProto] = []

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def add(self, operation: str, *others: str, **attributes: object) -> str:
        name = f"t{len(self.nodes)}"
        self.nodes.append(helper.make_node(operation, [self.last, *others], [name], **attributes))
        self.last = name
        return name

    def weight(self, *shape: int) -> str:
        values = self.rng.normal(0, math.prod(shape[1:]) ** -0.5, shape).astype(np.float32)
        self.weights.append(numpy_helper.from_array(values, name := f"w{len(self.weights)}"))
        return name

    def conv(self, channels: int, kernel: int, stride: int = 1, groups: int = 1) -> str:
        weights = self.weight(channels, self.channels // groups, kernel, kernel), self.weight(channels)
        self.channels = channels
        return self.add("Conv", *weights, strides=[stride] * 2, pads=[kernel // 2] * 4, group=groups)

    def block(self, kind: str, channels: int, activation: str) -> None:
        start, before = self.last, self.channels
        if kind == "plain":
            self.conv(channels, self.pick(1, 3))
        elif kind == "pooled":
            self.add(self.pick("MaxPool", "AveragePool"), kernel_shape=[3, 3], pads=[1] * 4)
            self.conv(channels, 1)
        else:
            if kind == "inverted":
                self.conv(before * self.pick(2, 4), 1)
                self.add(activation)
            self.conv(self.channels, self.pick(3, 5, 7), groups=self.channels)
            self.add(activation)
            self.conv(channels, 1)
        if channels == before and self.pick(True, False):
            self.add("Add", start)
        self.add(activation)


def random_model(rng: np.random.Generator) -> onnx.ModelProto:
    net = Network(rng)
    size, width = net.pick(32, 48, 64, 96), net.pick(16, 32)
    activation = net.pick("Relu", "HardSwish", "Sigmoid", "Elu")
    kinds = [net.pick("plain", "pooled", "separable", "inverted") for _ in range(2)]
    net.conv(width, 3, stride=net.pick(1, 2))
    for stage in range(net.pick(2, 3, 4)):
        for _ in range(net.pick(1, 2, 3)):
            net.block(net.pick(*kinds), width * (stage + 1), activation)
        net.add("MaxPool", kernel_shape=[2, 2], strides=[2, 2])
    net.add("GlobalAveragePool")
    net.add("Flatten")
    net.add("Gemm", net.weight(10, net.channels), transB=1)
    image = helper.make_tensor_value_info("image", TensorProto.FLOAT, [1, 3, size, size])
    scores = helper.make_tensor_value_info(net.last, TensorProto.FLOAT, [1, 10])
    graph = helper.make_graph(net.nodes, "network", [image], [scores], net.weights)
    return helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 17)])


def latency_ms(path: Path) -> float:
    """The fastest of a few runs on one thread: other programs can only slow a run down."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    image = np.random.default_rng(0).random(session.get_inputs()[0].shape, np.float32)
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        session.run(None, {"image": image})
        times.append(time.perf_counter() - start)
    return 1000 * min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--timed", type=int, default=400, help="networks to train on")
    parser.add_argument("--unseen", type=int, default=100, help="networks to predict")
    arguments, rng = parser.parse_args(), np.random.default_rng(0)
    folder, counts = arguments.folder, {"timed": arguments.timed, "unseen": arguments.unseen}
    names = {part: [f"{part}/net{at:03}.onnx" for at in range(count)] for part, count in counts.items()}
    every = [name for part in names.values() for name in part]
    for name in every:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        onnx.save(random_model(rng), folder / name)
    # Each round visits every network, so that a busy spell does not spoil all the runs of one.
    rounds = [{name: latency_ms(folder / name) for name in every} for _ in range(ROUNDS)]
    for part, models in names.items():
        rows = [(Path(name).stem, name, f"{min(each[name] for each in rounds):.4f}") for name in models]
        with (folder / f"{part}.csv").open("w", newline="") as stream:
            csv.writer(stream).writerows([("id", "onnx", "latency_ms"), *rows])


if __name__ == "__main__":
    main()
