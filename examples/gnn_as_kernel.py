"""GNNAsKernel (Zhao et al., ICLR 2022) as a gnnswap plugin. docs/tutorials/plugin.md builds it step by step.

It swaps the layer of the repository's plain GNN (`model.mini_layers 0`), under its recipe for ZINC.
"""

import gnnswap
from gnnswap import Option, hookimpl

UPSTREAM = gnnswap.Upstream(
    "https://github.com/LingxiaoShawn/GNNAsKernel",
    "479dee1ab4172a02a4d236c30bdf54f3691f308f",
    folders=("core", "train"),  # the rest is data and pictures
)


def slot(nin, nout, bias=True):
    """The model embeds edge features to the width of the nodes' before each layer."""
    return gnnswap.Slot(nin, nout, edge_width=nin)


@hookimpl
def describe():
    seam = gnnswap.Seam("core.model_utils.pyg_gnn_wrapper.GINEConv", slot, original_uses_edge_features=True)
    return gnnswap.PluginInfo(
        name="gnn_as_kernel",
        summary="GNNAsKernel's plain GNN; its own layer is GINE",
        upstream=UPSTREAM,
        seam=seam,
        default_dataset="esol",
        options=(
            Option("width", 128, "hidden width", minimum=1),
            Option("layers", 6, "message-passing layers", minimum=1),
            Option("epochs", 310, "passes over the training set", minimum=1),
            Option("batch_size", 128, "graphs in a training step", minimum=2),
            Option("lr", 1e-3, "Adam's learning rate, halved every 50 epochs", minimum=0),
        ),
    )


@hookimpl
def set_up():
    gnnswap.provide_torch_scatter()
    gnnswap.stand_in("torch_sparse", "torch_cluster", "torch.utils.tensorboard")


@hookimpl
def load_data(run, dataset):
    split = run.settle(gnnswap.random_split(len(dataset), run.recipe["train_size"], run.seed), dataset)
    scaling = run.scaling(dataset.target(run.train_target)[split.train])
    state = {"node_width": dataset.node_width, "edge_width": dataset.edge_width or None}
    departures = ("Labels are standardised.", "The last epoch is scored, and not the best on validation.")
    return gnnswap.Prepared(split, scaling, state, departures=departures)


@hookimpl
def build_predictor(run, state):
    from core.model import GNNAsKernel

    width, layers = run.recipe["width"], run.recipe["layers"]
    model = GNNAsKernel(
        state["node_width"], state["edge_width"], width, 1, layers, 0, ["GINEConv"], hop_dim=16, pooling="add"
    )
    # It also builds the parts of GNN-AK and of virtual nodes. They never run, and should not be counted.
    for unused in (model.subgraph_layers, model.vn_aggregators):
        unused.requires_grad_(False)
    return model


@hookimpl
def fit(run, dataset, data, model):
    """The upstream's own epoch, with the loader, optimiser and schedule that its `run` would make."""
    import torch
    from torch_geometric.data import Data
    from torch_geometric.loader import DataLoader
    from train.zinc import train

    labels = torch.tensor(data.scaling.standardise(dataset.target(run.train_target))).float()
    graphs = []
    for row in data.split.train:
        graph = gnnswap.to_batch(dataset.subset([row]))
        graphs.append(Data(graph.x, graph.edge_index, graph.edge_attr, labels[row : row + 1]))
    size, epochs = run.recipe["batch_size"], run.recipe["epochs"]
    # Batch norm cannot take a last batch of one graph.
    loader = run.track(DataLoader(graphs, size, shuffle=True, drop_last=len(graphs) % size == 1), epochs)
    optimiser = torch.optim.Adam(model.parameters(), run.recipe["lr"])
    schedule = torch.optim.lr_scheduler.StepLR(optimiser, step_size=50, gamma=0.5)
    for _ in range(epochs):
        train(loader, model.train(), optimiser, run.device)
        schedule.step()
