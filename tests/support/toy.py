"""A one-file plugin with its own tiny data set, and faults that a recipe can switch on."""

import errno
import json
import os
import signal
import time
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch_geometric.nn import GraphConv, global_add_pool

import gnnswap
from gnnswap import Option

Conv = GraphConv


class Model(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.first = Conv(width, 8)
        self.between = nn.Linear(8, 8)
        self.second = Conv(8, 8)
        self.head = nn.Linear(8, 1)

    def forward(self, batch):
        x = self.between(self.first(batch.x, batch.edge_index).tanh())
        x = nn.functional.dropout(self.second(x, batch.edge_index).tanh(), 0.1, self.training)
        return self.head(global_add_pool(x, batch.batch))


def load(targets=None, settings=None):
    rng = np.random.default_rng(0)
    graphs, labels = [], []
    for index in range(60):
        kinds = rng.choice(list("abc"), rng.integers(4, 8)).tolist()
        edges = [(u, v) for v in range(1, len(kinds)) for u in range(v) if u == v - 1 or rng.random() < 0.3]
        graphs.append(gnnswap.Graph(f"g{index}", edges, kinds))
        labels.append(10.0 + sum(kinds[u] == "a" for u, _ in edges) + 0.01 * index)
    return gnnswap.Dataset.from_graphs(graphs, {"y": labels, "cost": 100 - np.array(labels)})


@gnnswap.hookimpl
def register_datasets():
    targets = (gnnswap.Target("y", labels="computed"), gnnswap.Target("cost", False, "computed"))
    return [gnnswap.DatasetInfo("toy", "small DAGs", load, targets)]


@gnnswap.hookimpl
def describe():
    return gnnswap.PluginInfo(
        name="toy",
        seam=gnnswap.Seam(f"{__name__}.Conv", gnnswap.Slot),
        default_dataset="toy",
        options=(
            Option("epochs", 2, minimum=1),
            gnnswap.TrainSize(default=30),
            Option("fold", 0),
            Option("fault", "", "befalls seed 1, while the file `switch` exists or is not named"),
            Option("switch", ""),
            Option("trace", "", "a folder that gets a file for each start of a run"),
        ),
    )


@gnnswap.hookimpl
def load_data(run, dataset):
    if run.recipe["trace"]:
        started = {"layer": str(run.layer), "seed": run.seed, "server": os.getppid()}
        Path(run.recipe["trace"], str(os.getpid())).write_text(json.dumps(started))
    split = run.settle(gnnswap.random_split(len(dataset), run.recipe["train_size"], run.seed), dataset)
    scaling = gnnswap.Scaling.of(dataset.target(run.train_target)[split.train])
    return gnnswap.Prepared(split, scaling, {"width": dataset.node_width})


@gnnswap.hookimpl
def build_predictor(state):
    return Model(state["width"])


@gnnswap.hookimpl
def fit(run, dataset, data, model):
    switch = run.recipe["switch"]
    fault = run.recipe["fault"] if run.seed == 1 and (not switch or Path(switch).exists()) else ""
    if fault == "raise":
        raise ZeroDivisionError("on purpose")
    if fault == "killed":
        os.kill(os.getpid(), signal.SIGKILL)
    if fault == "disk":
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    if fault == "hang":
        run.progress(1, 2)
        time.sleep(300)
    shared = sum(
        float(p.detach().sum()) for module in (model.between, model.head) for p in module.parameters()
    )
    optimiser = torch.optim.SGD(model.parameters(), 1e30 if fault == "diverge" else 1e-3)
    loader = torch.utils.data.DataLoader(data.split.train.tolist(), 10, shuffle=True)
    order = []
    for _ in range(run.recipe["epochs"]):
        for rows in loader:
            graphs = dataset.subset(rows.numpy())
            goal = torch.tensor(data.scaling.standardise(graphs.target(run.train_target)))
            optimiser.zero_grad()
            (model(gnnswap.to_batch(graphs))[:, 0] - goal).square().mean().backward()
            optimiser.step()
            order += rows.tolist()
    return {"order": order, "shared": shared, "threads": torch.get_num_threads(), "pid": os.getpid()}
