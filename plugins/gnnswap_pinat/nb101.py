"""NAS-Bench-101 cells, in the files that PINAT's own data set class reads from the working directory."""

import runpy
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from gnnswap import Dataset, InputError

FOLDER = Path("data/nasbench101")
OWN_TARGETS = ("valid_accuracy_first", "valid_accuracy", "test_accuracy")
"""Accuracies, which the class's constants suit."""

_NODES = 7
_CODES = {"output": -2, "input": -1, "conv3x3-bn-relu": 0, "conv1x1-bn-relu": 1, "maxpool3x3": 2}


def write(graphs: Dataset, valid: np.ndarray, test: np.ndarray) -> np.ndarray:
    """nasbench.hdf5, with a label in percent as all three of its trials. Gives the adjacency matrices."""
    count = len(graphs)
    operations = np.zeros((count, _NODES), np.int8)
    operations[np.arange(_NODES) < graphs.node_counts[:, None]] = [
        _CODES[graphs.vocabulary[code]] for code in graphs.codes
    ]
    adjacency = np.zeros((count, _NODES, _NODES), np.int8)
    adjacency[np.repeat(np.arange(count), graphs.edge_counts), *graphs.edges.T] = 1
    metrics = np.zeros((count, 1, 3, 1, 4), np.float32)
    metrics[..., 2], metrics[..., 3] = (labels.reshape(-1, 1, 1, 1) / 100 for labels in (valid, test))
    FOLDER.mkdir(parents=True)
    with h5py.File(FOLDER / "nasbench.hdf5", "w") as file:
        file.update(
            hash=np.arange(count).astype("S"),
            num_vertices=graphs.node_counts.astype(np.int8),
            trainable_parameters=np.zeros(count, np.int32),
            adjacency=adjacency,
            operations=operations,
            metrics=metrics,
        )
    return adjacency


def serve(graphs: Dataset, labels: np.ndarray, train_target: str) -> Any:
    from datasets.nb101_dataset import Nb101DatasetPINAT

    adjacency = write(graphs, labels, labels)
    laplacian = np.eye(_NODES, dtype=int) * adjacency.sum(axis=2, keepdims=True) - adjacency
    np.save(FOLDER / "lapla_matrix.npy", laplacian)
    np.save(FOLDER / "lapla_nor_matrix.npy", np.zeros_like(adjacency))  # loaded, but the model never reads it
    served = Nb101DatasetPINAT("all", data_type="train")
    served.val_mean, served.val_std = (
        served.val_mean_mean,
        served.val_mean_std,
    )  # as the other class names them
    return served


def published_sample(graphs: Dataset, count: int) -> np.ndarray:
    """The one training sample of this size that the upstream's script draws, whatever the seed."""
    write(graphs, np.zeros(len(graphs)), np.zeros(len(graphs)))
    runpy.run_module("datasets.generate_splits")
    with np.load(FOLDER / "train_samples.npz") as samples:
        if str(count) not in samples:
            sizes = ", ".join(sorted(filter(str.isdigit, samples), key=int))
            raise InputError(f"As published, PINAT has training samples of these sizes only: {sizes}.")
        return samples[str(count)]
