"""Graphs as PINAT's own data set classes serve them."""

import contextlib
import random
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from torch.utils.data import default_collate

from gnnswap import Dataset, Prepared, Run, Scaling, Split, train_count
from gnnswap_pinat.script import load_script

_NB201_TASKS = ("cifar10", "cifar100", "imagenet16")


def prepare(run: Run, dataset: Dataset) -> Prepared:
    script = load_script(run)
    script.set_seed(run.seed)
    sample = np.array(random.sample(range(len(dataset)), train_count(run.recipe["train_size"], len(dataset))))
    split = run.settle(Split(sample, np.setdiff1d(np.arange(len(dataset)), sample)), dataset)
    graphs = dataset.subset(split.train)
    labels = graphs.target(run.train_target)
    task = run.train_target.removesuffix("_valid")
    training = _upstream_dataset(graphs, labels, task if task in _NB201_TASKS else _NB201_TASKS[0])
    # The class divides labels by 100, then standardises with constants that suit only its own targets.
    if task not in _NB201_TASKS:
        own = Scaling.of(labels / 100)
        training.val_mean, training.val_std = own.mean, own.sd
    return Prepared(split, Scaling(100 * training.val_mean, 100 * training.val_std), payload=training)


def collate(run: Run, graphs: Dataset) -> dict[str, Any]:
    script = load_script(run)
    served = _upstream_dataset(graphs, np.zeros(len(graphs)), _NB201_TASKS[0])
    batch = default_collate([served[index] for index in range(len(graphs))])
    # The model squeezes this one's first dimension, which would break a batch of one graph.
    batch["operations"] = batch["operations"].unsqueeze(0)
    return script.to_cuda(batch, run.device)


def write_nb201(graphs: Dataset, valid: np.ndarray, test: np.ndarray, task: str) -> None:
    """The file that PINAT reads from its working directory, with cells encoded by its own converter."""
    from datasets.nb201_converter import get_adj_matrix

    entries = {}
    for index, graph in enumerate(graphs):
        arch = "|{}~0|+|{}~0|{}~1|+|{}~0|{}~1|{}~2|".format(*graph.labels[1:7])
        matrix, operations = get_adj_matrix(arch)
        labels = {f"{task}_valid": float(valid[index]), f"{task}_test": float(test[index])}
        entries[str(index)] = {"adj_matrix": matrix, "operation": operations, **labels}
    path = Path("data/nasbench201/nasbench201_dict.npy")
    path.parent.mkdir(parents=True)
    np.save(path, np.array(entries))


def _upstream_dataset(graphs: Dataset, labels: np.ndarray, task: str) -> Any:
    from datasets.nb201_dataset import Nb201DatasetPINAT

    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        write_nb201(graphs, labels, labels, task)
        served = Nb201DatasetPINAT("all", data_type="test", data_set=task)
    served.data_type = "train"  # every graph in order, as for testing, but under the training constants
    return served
