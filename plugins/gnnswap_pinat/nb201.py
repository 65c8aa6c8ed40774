"""NAS-Bench-201 cells, in the file that PINAT's own data set class reads from the working directory."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import torch

from gnnswap import Dataset

TASKS = ("cifar10", "cifar100", "imagenet16")
OWN_TARGETS = tuple(f"{task}_valid" for task in TASKS)
"""The targets that the class has constants for."""


def task_of(train_target: str) -> str:
    return train_target.removesuffix("_valid") if train_target in OWN_TARGETS else TASKS[0]


def write(archs: Iterable[str], valid: np.ndarray, test: np.ndarray, task: str) -> None:
    """Labels are in percent. Cells are encoded by the upstream's own converter."""
    from datasets.nb201_converter import get_adj_matrix

    entries = {}
    for index, arch in enumerate(archs):
        matrix, operations = get_adj_matrix(arch)
        labels = {f"{task}_valid": float(valid[index]), f"{task}_test": float(test[index])}
        entries[str(index)] = {"adj_matrix": matrix, "operation": operations, **labels}
    path = Path("data/nasbench201/nasbench201_dict.npy")
    path.parent.mkdir(parents=True)
    np.save(path, np.array(entries))


def serve(graphs: Dataset, labels: np.ndarray, train_target: str) -> Any:
    """Every graph in order, as for testing, but under the training constants."""
    from datasets.nb201_dataset import Nb201DatasetPINAT

    archs = ("|{}~0|+|{}~0|{}~1|+|{}~0|{}~1|{}~2|".format(*graph.labels[1:7]) for graph in graphs)
    write(archs, labels, labels, task_of(train_target))
    served = Nb201DatasetPINAT("all", data_type="test", data_set=task_of(train_target))
    served.data_type = "train"
    return served


def encode_by_wiring(graphs: Dataset, encode: Callable[[Dataset], dict[str, Any]]) -> dict[str, Any]:
    """What the model reads of `encode(graphs)`. Apart from its operations, a cell has one of 64 wirings."""
    from datasets.nb201_converter import NAS_BENCH_201

    codes = np.array(
        [NAS_BENCH_201.index(name) if name in NAS_BENCH_201 else -1 for name in graphs.vocabulary]
    )
    operations = codes[graphs.codes].reshape(len(graphs), -1)[:, 1:7]
    absent = operations == NAS_BENCH_201.index("none")
    _, first, wiring = np.unique(absent @ 2 ** np.arange(6), return_index=True, return_inverse=True)
    wired, features = encode(graphs.subset(first)), torch.from_numpy(operations.copy())
    return {
        **{name: wired[name][wiring] for name in ("num_vertices", "lapla", "edge_num", "edge_index_list")},
        "features": features,
        "operations": torch.eye(len(NAS_BENCH_201))[features],
    }
