"""The upstream's side of a parity check: its own `main`, given only its data files."""

import importlib
import runpy
import sys
from types import SimpleNamespace
from typing import Any
from unittest import mock

from gnnswap import Dataset, Run
from gnnswap_pinat import nb101, nb201


def outputs(run: Run, dataset: Dataset) -> dict[str, float]:
    """Only the length and size of the run are passed on, so every other setting is the script's own."""
    valid, test = dataset.target(run.train_target), dataset.target(run.target)
    if run.family == "nb201":
        nb201.write(dataset.columns["arch"].tolist(), valid, test, nb201.task_of(run.train_target))
    else:
        _write_nb101(nb101.write(dataset, valid, test))
    options = {
        "bench": run.family.removeprefix("nb"),
        "dataset": nb201.task_of(run.train_target),
        "seed": run.seed,
        "epochs": run.recipe["epochs"],
        "train_split": run.recipe["train_size"],
    }
    sys.argv = ["train_nasbench.py", *(f"--{name}={value}" for name, value in options.items())]
    script: Any = importlib.import_module("train_nasbench")
    evaluate, captured = script.evaluate, []

    def capturing(*arguments: Any) -> Any:
        captured.append(evaluate(*arguments))
        return captured[-1]

    script.evaluate = capturing
    script.main()
    return dict(zip(dataset.ids.tolist(), captured[0][1].tolist(), strict=True))


def _write_nb101(adjacency: Any) -> None:
    """The splits and Laplacians, from the upstream's own generators. They use dgl only for `Tensor.numpy`."""
    runpy.run_module("datasets.generate_splits")
    module = importlib.import_module("datasets.nb101_dataset")
    dgl = SimpleNamespace(backend=SimpleNamespace(asnumpy=lambda tensor: tensor.numpy()))
    with mock.patch.object(module, "dgl", dgl):
        module.generate_lapla_matrix(adjacency, str(nb101.FOLDER / "all"))
    for name in ("lapla_matrix.npy", "lapla_nor_matrix.npy"):
        (nb101.FOLDER / f"all_{name}").rename(nb101.FOLDER / name)
