"""Graphs as the rows that the upstream's node embeddings read.

| Family | A node's row |
|---|---|
| OFA | stage, position, block version, expansion, kernel, resolution |
| ONNX-IR | operation, 12 shape values, 9 attributes |
| any other | label, depth, its own features |
"""

import dataclasses
from collections.abc import Sequence

import numpy as np

from gnnswap import Dataset, Graph, InputError, State, cyclic_graphs, generations
from gnnswap_autobuild.spaces import KERNELS, ONNX_IR, SPACES, UNITS, Space

Config = tuple[int, list[list[str]]]
"""The upstream's "original config": the resolution, and the blocks of each stage."""
_POSITIONS = 4


def fit_encoding(family: str, training: Dataset, dataset: Dataset) -> State:
    """What `encode` needs to know of the training graphs, and whether any of `dataset` has a cycle."""
    if family in SPACES or family == ONNX_IR:
        return {"family": family}
    return {
        "family": family,
        "vocabulary": list(training.vocabulary),
        "depths": max(int(generations(training).max()), 0) + 1,
        "cycles": bool(len(cyclic_graphs(dataset))),
        "lowest": training.features.min(0).tolist(),
        "spread": np.ptp(training.features, axis=0).tolist(),
    }


def encode(state: State, graphs: Dataset) -> Dataset:
    """`graphs`, with the model's input as their only features."""
    if space := SPACES.get(state["family"]):
        rows = _sequence_rows(space, graphs)
    elif state["family"] == ONNX_IR:
        rows = _onnx_rows(graphs)
    else:
        rows = _dag_rows(state, graphs)
    return dataclasses.replace(
        graphs, vocabulary=(), features=rows.astype(np.float32), edge_features=graphs.edge_features[:, :0]
    )


def check_chains(state: State, graphs: Dataset) -> None:
    """A model of OFA networks has seen only chains, so its score for any other wiring would mean nothing."""
    for graph in graphs if state["family"] in SPACES else ():
        if sorted(graph.edges.tolist()) != [[node, node + 1] for node in range(len(graph.labels) - 1)]:
            raise InputError(
                f"Graph {graph.id!r} is no OFA network: its edges must be [0, 1], [1, 2] and so on."
            )


def block_rows(space: Space, blocks: np.ndarray, places: np.ndarray) -> np.ndarray:
    """From positions in `space.blocks`, and the stage, position and resolution of each."""
    expansion, kernel = np.divmod(blocks, len(KERNELS))
    version = np.full(len(blocks), space.version - 2)
    return np.column_stack([places[:, :2], version, expansion, kernel, places[:, 2]])


def config_of(graph: Graph) -> Config:
    stages: list[list[str]] = []
    for label, (_, position, _) in zip(graph.labels, graph.features, strict=True):
        if position == 0:
            stages.append([])
        stages[-1].append(label)
    return resolution_of(graph.features[0, 2]), stages


def resolution_of(feature: float) -> int:
    return round(192 + 32 * float(feature))


def _sequence_rows(space: Space, graphs: Dataset) -> np.ndarray:
    stage, position = graphs.features[:, 0], graphs.features[:, 1]
    if not (np.isin(stage, range(UNITS + space.tail)) & np.isin(position, range(_POSITIONS))).all():
        raise InputError(
            f"A block's first two features must be a stage of {space.name} and a position in it."
        )
    return block_rows(space, _codes(graphs, space.blocks), graphs.features)


def _onnx_rows(graphs: Dataset) -> np.ndarray:
    from onnx_ir.op import OP2IDX

    known = OP2IDX()
    return np.column_stack(
        [np.array([known[op] for op in graphs.vocabulary], np.float32)[graphs.codes], graphs.features]
    )


def _dag_rows(state: State, graphs: Dataset) -> np.ndarray:
    depth = generations(graphs)
    if (depth < 0).any() and not state.get("cycles"):
        raise InputError("The graph has a cycle, and this model was trained only on DAGs.")
    labels = _codes(graphs, state["vocabulary"]) if graphs.vocabulary else graphs.codes
    spread = np.where(state["spread"], state["spread"], 1)
    # A node deeper than any in training would meet an embedding that was never trained.
    # One on or behind a cycle has no depth, and counts as a source.
    return np.column_stack(
        [labels, depth.clip(0, state["depths"] - 1), (graphs.features - state["lowest"]) / spread]
    )


def _codes(graphs: Dataset, vocabulary: Sequence[str]) -> np.ndarray:
    code_of = {label: code for code, label in enumerate(vocabulary)}
    codes = np.array([code_of.get(label, -1) for label in graphs.vocabulary])[graphs.codes]
    if (codes < 0).any():
        raise InputError(
            f"This model knows no node labelled {graphs.vocabulary[graphs.codes[codes.argmin()]]!r}."
        )
    return codes
