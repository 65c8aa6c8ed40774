"""nn-Meter's networks (Zhang et al., 2021): operator graphs in 13 families, timed on four devices.

A family's folder holds headerless CSV files. Two of them say how many node and edge rows each graph owns.
"""

import gzip
import io
import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib import resources
from types import MappingProxyType

import numpy as np

from gnnswap.data import operators
from gnnswap.data.files import obtain
from gnnswap.data.graphs import Dataset
from gnnswap.data.info import DatasetInfo
from gnnswap.data.targets import DataFile, Target
from gnnswap.settings import Settings

VOCABULARY = (
    *("Add", "AvgPool", "BiasAdd", "ConcatV2", "Const", "Conv2D", "DepthwiseConv2dNative", "FusedBatchNorm"),
    *("MatMul", "MaxPool", "Mean", "Mul", "Pack", "Placeholder", "Relu", "Relu6", "Reshape", "Split"),
    *("StridedSlice", "Transpose"),
)
_MOST_SCORED = 2_000
"""The size of a family, so that a split by family holds out one at a time."""

_URL = (
    "https://raw.githubusercontent.com/Graph-COM/Benchmark_for_DGRL_in_Hardwares/"
    "ba453cad6b447250f412cc82388151275944c3b8/DGRL_Hardware/data_raw/CG"
)
_SUMS: Mapping[str, Mapping[str, str]] = MappingProxyType(
    json.loads(resources.files(__package__).joinpath("nnmeter_sha256.json").read_bytes())
)
FAMILIES = tuple(_SUMS)
_NODES, _EDGES = "node-feat.csv.gz", "edge.csv.gz"
_NODE_COUNTS, _EDGE_COUNTS = "num-node-list.csv.gz", "num-edge-list.csv.gz"
_LABELS = {
    "cortex_a76": "label-cortex.csv.gz",
    "adreno_630": "label-630gpu.csv.gz",
    "adreno_640": "label-640gpu.csv.gz",
    "myriad_vpu": "label-vpu.csv",
}


def load(targets: Sequence[str], settings: Settings) -> Dataset:
    """The networks that have a positive latency for every one of `targets`."""
    import pandas as pd

    def contents(name: str) -> list[bytes]:
        stored = [obtain(file, settings).read_bytes() for file in _files(name)]
        return [gzip.decompress(data) for data in stored] if name.endswith(".gz") else stored

    def integers(name: str) -> list[np.ndarray]:
        return [
            pd.read_csv(io.BytesIO(data), header=None, dtype="int32").to_numpy() for data in contents(name)
        ]

    def pointers(counts: list[np.ndarray]) -> np.ndarray:
        return np.concatenate([[0], np.vstack(counts).cumsum()])

    node_counts, edges = integers(_NODE_COUNTS), np.vstack(integers(_EDGES))
    sizes = [len(counts) for counts in node_counts]
    rows, codes, features = _distinct_nodes(contents(_NODES))
    # `codes` holds each node's distinct row until the graphs are chosen, which saves copying the features.
    every = Dataset(
        ids=np.array(
            [f"{name}:{at}" for name, size in zip(FAMILIES, sizes, strict=True) for at in range(size)]
        ),
        node_ptr=pointers(node_counts),
        edge_ptr=pointers(integers(_EDGE_COUNTS)),
        edges=edges,
        vocabulary=VOCABULARY,
        codes=rows,
        features=np.empty((len(rows), 0), np.float32),
        edge_features=np.empty((len(edges), 0), np.float32),
        targets={target: _latencies(contents(_LABELS[target])) for target in targets},
        columns={"family": np.repeat(FAMILIES, sizes)},
        most_scored=_MOST_SCORED,
    )
    kept = _with_valid_labels(every)
    return replace(kept, codes=codes[kept.codes], features=features[kept.codes])


def load_by_family(targets: Sequence[str], settings: Settings) -> Dataset:
    dataset = load(targets, settings)
    return replace(dataset, columns={**dataset.columns, "group": dataset.columns["family"]})


def _distinct_nodes(tables: Sequence[bytes]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each node's position among the distinct rows, and those rows' label codes and features.

    Most of the five million rows are repeats, so parsing each kind once is several times quicker.
    """
    import pandas as pd

    rows, distinct, seen = [], [], 0
    for table in tables:
        positions, lines = pd.factorize(np.array(table.splitlines(), object))
        rows.append((positions + seen).astype(np.int32))
        distinct.append(b"\n".join(lines))
        seen += len(lines)
    frame = pd.read_csv(io.BytesIO(b"\n".join(distinct)), header=None)
    codes = frame[0].map(VOCABULARY.index).to_numpy(np.int32)
    return np.concatenate(rows), codes, operators.encode(_operators(codes, frame.iloc[:, 1:].to_numpy()))


def _operators(codes: np.ndarray, numbers: np.ndarray) -> operators.Operators:
    """A row holds the input shape (5), the kernel's shape (4), the strides (2) and the output shape (5)."""
    inputs, kernels, strides, outputs = np.split(numbers, [5, 9, 11], axis=1)
    inputs, outputs = _sample_shapes(inputs), _sample_shapes(outputs)
    dense = np.isin(codes, [VOCABULARY.index("Conv2D"), VOCABULARY.index("MatMul")])
    groups = np.where(codes == VOCABULARY.index("DepthwiseConv2dNative"), inputs[:, 2], dense)
    return operators.Operators(inputs, kernels[:, :2], strides, outputs, groups)


def _sample_shapes(shapes: np.ndarray) -> np.ndarray:
    """Height, width and channels, from zero-padded shapes that start with the batch.

    A channel shuffle splits the channels over the fourth and fifth axes.
    """
    _, first, width, channels, shuffled = shapes.T
    image = width > 0
    return np.column_stack([first * image, width, np.where(image, channels * shuffled.clip(1), first)])


def _latencies(tables: Sequence[bytes]) -> np.ndarray:
    """A network that was not timed has an empty pair of quotes."""
    return np.array([float(line.strip(b'"') or "nan") for table in tables for line in table.splitlines()])


def _with_valid_labels(dataset: Dataset) -> Dataset:
    valid = np.all([labels > 0 for labels in dataset.targets.values()], axis=0)
    if valid.all():
        return dataset
    note = (
        f"Networks with no valid {' or no valid '.join(dataset.targets)} latency are left out: "
        f"{(~valid).sum():,} of {len(dataset):,}."
    )
    return replace(dataset.subset(np.flatnonzero(valid)), notes=(note,))


def _files(*names: str) -> tuple[DataFile, ...]:
    return tuple(
        DataFile(f"nnmeter/{family}/{name}", f"{_URL}/{family}/{name}", _SUMS[family][name])
        for name in names
        for family in FAMILIES
    )


_INFO = DatasetInfo(
    "nnmeter",
    "nn-Meter's convolutional networks as operator graphs: latency in ms on four devices",
    load,
    targets=tuple(Target(device, False, files=_files(name)) for device, name in _LABELS.items()),
    graphs=25_998,
    source="nn-Meter (Zhang et al., MobiSys 2021), through Graph-COM (CC BY 4.0)",
    files=_files(_NODES, _EDGES, _NODE_COUNTS, _EDGE_COUNTS),
    family=operators.FAMILY,
)
DATASETS = (
    _INFO,
    replace(
        _INFO,
        name="nnmeter-by-family",
        summary="The networks of nnmeter; each seed holds out one of the 13 families",
        load=load_by_family,
    ),
)
