"""Generated files in the shape of NAS-Bench-101's TFRecord, encoded here without the protobuf library."""

import base64
import json
import struct

import numpy as np

OPERATIONS = ("conv3x3-bn-relu", "conv1x1-bn-relu", "maxpool3x3")


def random_cells(count):
    """Operations, adjacency, and three validation and three test accuracies."""
    rng = np.random.default_rng(0)
    for _ in range(count):
        size = 7 if rng.random() < 0.85 else int(rng.integers(4, 7))
        inner = [OPERATIONS[code] for code in rng.integers(3, size=size - 2)]
        matrix = np.eye(size, k=1, dtype=int)
        for source in rng.integers(size - 2, size=3):
            matrix[source, rng.integers(source + 2, size)] = 1
        valid, test = (0.85 + 0.015 * inner.count(OPERATIONS[0]) + rng.normal(0, 0.005, (2, 3))).tolist()
        yield ["input", *inner, "output"], matrix, valid, test


def write_tfrecord(folder, cells):
    """Checksums are left at zero."""
    path = folder / "nb101/nasbench_only108.tfrecord"
    path.parent.mkdir(parents=True)
    with path.open("wb") as stream:
        for index, (operations, matrix, valid, test) in enumerate(cells):
            cell = [f"{index:032x}", 108, "".join(map(str, matrix.flat)), ",".join(operations)]
            for final in zip(valid, test, strict=True):
                metrics = (
                    _evaluation(0, 0.1, 0.1)
                    + _evaluation(54, 0.5, 0.5)
                    + _evaluation(108, *final)
                    + b"\x10\x05"
                )
                record = json.dumps([*cell, base64.b64encode(metrics).decode()]).encode()
                stream.write(struct.pack("<Q4x", len(record)) + record + bytes(4))
    return path


def _evaluation(epoch, valid, test):
    doubles = (epoch, 1000.0, 1.0, valid, test)
    body = b"".join(struct.pack("<Bd", number << 3 | 1, value) for number, value in enumerate(doubles, 1))
    body += b"\x32\x50" + b"x" * 0x50  # the checkpoint's path
    return b"\x0a" + bytes([len(body)]) + body
