"""The two files that all of NAS-Bench-101 comes in: the official TFRecord, and its HDF5 conversion."""

import base64
import json
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gnnswap.errors import InputError

VOCABULARY = ("output", "input", "conv3x3-bn-relu", "conv1x1-bn-relu", "maxpool3x3")
NODES = 7
_TRIALS = 3
_EPOCHS = 108
_LONGEST_RECORD = 1 << 20


@dataclass(frozen=True)
class Cells:
    codes: np.ndarray
    """[cells, 7], positions in `VOCABULARY`, and -1 past a cell's last node."""
    adjacency: np.ndarray
    """[cells, 7, 7]"""


def pack(cells: Iterable[tuple[Sequence[str], Any]]) -> Cells:
    """From each cell's operations and square adjacency matrix."""
    codes, adjacency = bytearray(), bytearray()
    for operations, matrix in cells:
        size = len(operations)
        padded = np.zeros((NODES, NODES), np.int8)
        padded[:size, :size] = matrix
        codes += bytes(map(VOCABULARY.index, operations)).ljust(NODES, b"\xff")
        adjacency += padded.tobytes()
    return Cells(
        np.frombuffer(codes, np.int8).reshape(-1, NODES),
        np.frombuffer(adjacency, np.int8).reshape(-1, NODES, NODES),
    )


def read_hdf5(path: Path) -> tuple[Cells, np.ndarray, np.ndarray]:
    """The cells, and their validation and test accuracies as [cells, trials] fractions."""
    import h5py

    try:
        with h5py.File(path) as file:
            present = np.arange(NODES) < file["num_vertices"][()][:, None]
            cells = Cells(np.where(present, file["operations"][()] + 2, -1), file["adjacency"][()])
            # Its axes: cell, epoch budget, trial, halfway or final, and time, train, valid or test.
            final = file["metrics"][:, -1, :, -1, :].astype(float)
    except (OSError, KeyError, ValueError) as error:
        raise InputError(f"{path} is not NAS-Bench-101's HDF5 file: {error}") from error
    return cells, final[..., 2], final[..., 3]


def read_tfrecord(path: Path) -> tuple[Cells, np.ndarray, np.ndarray]:
    """The same, read one record at a time. Cells stand in the order of their first record."""
    from google.protobuf.message import DecodeError

    message = metrics_message()
    trials: dict[str, list[float]] = {}

    def new_cells() -> Iterator[tuple[Sequence[str], Any]]:
        for record in _records(path):
            name, epochs, matrix, operations, encoded = json.loads(record)
            if name not in trials:
                trials[name] = []
                digits = np.frombuffer(matrix.encode(), np.int8) - ord("0")
                yield operations.split(","), digits.reshape(math.isqrt(len(matrix)), -1)
            if epochs == _EPOCHS:
                final = message.FromString(base64.b64decode(encoded)).evaluation_data[2]
                trials[name] += (final.validation_accuracy, final.test_accuracy)

    try:
        cells = pack(new_cells())
        if not trials or any(len(values) != 2 * _TRIALS for values in trials.values()):
            raise ValueError(f"a cell lacks its {_TRIALS} trials of {_EPOCHS} epochs")
    except (ValueError, TypeError, IndexError, DecodeError) as error:
        raise InputError(f"{path} is damaged or cut short: {error}. Download it again.") from error
    accuracies = np.array(list(trials.values()))
    return cells, accuracies[:, 0::2], accuracies[:, 1::2]


def metrics_message() -> Any:
    """A class for the fields of `ModelMetrics` that are needed, numbered as in model_metrics.proto."""
    from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

    field = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="nb101.proto")
    evaluation = file.message_type.add(name="Evaluation")
    for name, number in (("validation_accuracy", 4), ("test_accuracy", 5)):
        evaluation.field.add(name=name, number=number, type=field.TYPE_DOUBLE, label=field.LABEL_OPTIONAL)
    file.message_type.add(name="Metrics").field.add(
        name="evaluation_data",
        number=1,
        type=field.TYPE_MESSAGE,
        type_name=".Evaluation",
        label=field.LABEL_REPEATED,
    )
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Metrics"))


def _records(path: Path) -> Iterator[bytes]:
    """A record is its length in 8 bytes, a CRC in 4, its data, and another CRC."""
    with path.open("rb") as stream:
        while header := stream.read(12):
            length = int.from_bytes(header[:8], "little")
            if length > _LONGEST_RECORD or len(body := stream.read(length + 4)) < length + 4:
                raise ValueError(f"there is no whole record at byte {stream.tell():,}")
            yield body[:length]
