"""The upstream's side of the parity checks: `experiments.main`, stopped after its first run.

Nothing here comes from the plugin's side. The config is the shipped file, made smaller and shorter; the data
file is written with networkx; and the split, loaders, optimiser and loop are those of `main`.
"""

import contextlib
import functools
from collections.abc import Sequence
from typing import Any
from unittest import mock

import networkx as nx
import torch
import yaml
from torch_geometric.data import Data
from torch_geometric.utils import to_undirected

from gnnswap import Dataset, Graph, Run


class _Scored(Exception):
    """The first run has been scored, and the other 35 are not wanted."""


def run_experiments(run: Run, dataset: Dataset) -> dict[str, float]:
    """For seed 21 and split 0, which come first in `main`."""
    import experiments

    assert run.source
    config = experiments.Option(
        yaml.safe_load((run.source / f"cfgs/{run.family}/FLOWERFormer.yaml").read_bytes())
    )
    config.accelerator = run.device
    config.gnn.dim_inner = config.gt.dim_hidden = run.recipe["width"]
    config.gt.layers = run.recipe["layers"]
    config.optim.max_epoch = run.recipe["epochs"]
    config.optim.num_warmup_epochs = run.recipe["warmup_epochs"]

    two_cells = run.family == "nb301"
    data = authors_list(dataset, run.train_target, two_cells)
    get_data = experiments.get_data_2cell if two_cells else experiments.get_data
    models = "2cell" if two_cells else "1cell"
    train_epoch, evaluate = experiments.train_dict[models]
    test_loaders = []
    outputs: dict[str, float] = {}

    def shorter(data: Any, perm: Any, batch_size: int, train_ratio: float, num_train: int) -> Any:
        # A sample of a benchmark can be smaller than the pool that `main` hard-codes.
        pool = num_train if num_train < len(data) else len(data) // 2
        loaders = get_data(data, perm, batch_size, run.recipe["train_size"], pool)
        test_loaders.append(loaders[2])
        return loaders

    def keep(model: Any, batches: Sequence[Any], result: Any) -> None:
        outputs.update(zip(batches[0].graph_id, result[0].flatten().tolist(), strict=True))

    def capturing(model: Any, loader: Any, device: str) -> Any:
        if loader not in test_loaders:
            return evaluate(model, loader, device)
        model.register_forward_hook(keep)
        evaluate(model, loader, device)
        raise _Scored

    with (
        mock.patch.object(torch, "load", return_value=data),
        mock.patch.object(experiments, get_data.__name__, shorter),
        mock.patch.dict(experiments.train_dict, {models: (train_epoch, capturing)}),
        contextlib.suppress(_Scored),
    ):
        experiments.main(config)
    return outputs


def authors_list(dataset: Dataset, target: str, two_cells: bool) -> Sequence[Any]:
    """What `torch.load` gives for one of the authors' files."""
    operations = list(dict.fromkeys(label.rpartition("/")[2] for label in dataset.vocabulary))
    structure = functools.cache(_structure)

    def cell(graph: Graph, prefix: str, y: float) -> Data:
        nodes = [node for node, label in enumerate(graph.labels) if label.startswith(prefix)]
        edges = tuple((nodes.index(u), nodes.index(v)) for u, v in graph.edges.tolist() if u in nodes)
        codes = [operations.index(graph.labels[node].removeprefix(prefix)) for node in nodes]
        x = torch.eye(len(operations))[codes]
        return Data(x=x, y=torch.tensor([y]), graph_id=graph.id, **structure(edges))

    return [
        (cell(graph, "normal/", y), cell(graph, "reduce/", y)) if two_cells else cell(graph, "", y)
        for graph, y in zip(dataset, dataset.target(target).tolist(), strict=True)
    ]


def _structure(edges: tuple[tuple[int, int], ...]) -> dict[str, torch.Tensor]:
    dag = nx.DiGraph(list(edges))
    later = list(nx.topological_generations(dag))[1:]
    return {
        "edge_index": torch.tensor(edges).T,
        "edge_masks": torch.tensor([[target in generation for _, target in edges] for generation in later]),
        "dag_rr_edge_index": to_undirected(torch.tensor(list(nx.transitive_closure_dag(dag).edges)).T),
    }
