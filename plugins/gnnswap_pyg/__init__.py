"""A residual GNN on the layers of PyG's `BasicGNN`. It takes any data set and needs no network."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import gnnswap
from gnnswap import (
    FUSED_ADAM,
    KEEP_MEMORY,
    NORMALISE_ONCE,
    InputError,
    Option,
    PluginInfo,
    Preset,
    Seam,
    Slot,
    hookimpl,
)

if TYPE_CHECKING:
    from torch import nn

    from gnnswap import Dataset, Prepared, Run, State

# The other architecture benchmarks, by family or name. Only the order of their labels is ever used.
_RANKED = ("nb301", "nbasr", "ofa-mbv3", "ofa-pn", "onnx-ir", "nb101-flowerformer", "nbasr-flowerformer")


class _BatchSize(Option):
    def parse(self, given: bool | int | float | str) -> bool | int | float | str:
        if (size := super().parse(given)) == 1:
            raise InputError("Option batch_size must be at least 2, which batch norm needs, or 0.")
        return size


def _slot(backbone: Any, in_channels: int, out_channels: int, edge_width: int) -> Slot:
    return Slot(in_channels, out_channels, edge_width)


@hookimpl
def describe() -> PluginInfo:
    ranks = Preset(recipe={"loss": "ranks"})
    few_labels = Preset(recipe={"loss": "ranks", "train_size": 469})
    return PluginInfo(
        name="pyg",
        summary="a residual GNN that adapts to any data set; its own layer is GCN",
        seam=Seam("gnnswap_pyg.model.Backbone.init_conv", _slot),
        options=(
            Option("layers", 4, "message-passing layers", minimum=1, maximum=64, search="2..6"),
            Option("width", 64, "hidden width", minimum=1, search="32..128"),
            Option("dropout", 0.0, "dropout on each layer's output", minimum=0, maximum=0.9, search="0..0.2"),
            Option(
                "pooling",
                "auto",
                "from nodes to a graph; `auto` is `additive` if the labels add up over nodes, else `mixed`",
                ("auto", "mixed", "mean", "sum", "max", "additive"),
                search="mean,sum,max",
            ),
            Option(
                "loss",
                "labels",
                "Huber loss on the labels (logged if heavy-tailed; `raw` never is) or on their ranks",
                ("labels", "raw", "ranks"),
            ),
            Option("epochs", 50, "passes over the training set", minimum=1),
            _BatchSize(
                "batch_size", 0, "graphs in a training step; 0: chosen from their number and size", minimum=0
            ),
            Option("lr", 3e-3, "AdamW's peak learning rate", minimum=0, search="1e-3..1e-2"),
            Option(
                "edges",
                "host",
                "`both` adds the reverse edges for every layer",
                ("host", "both"),
                search="host,both",
            ),
        ),
        presets={
            **dict.fromkeys(("nb201", "nbgraph", "nb101"), few_labels),
            **dict.fromkeys(_RANKED, ranks),
            "counting": Preset(recipe={"pooling": "sum"}),
            "operators": Preset(recipe={"train_size": 520, "layers": 2, "width": 48, "lr": 5e-3}),
            "programs": Preset(recipe={"train_size": 200}),
        },
        file_recipe={"loss": "labels"},
        speed_patches=(KEEP_MEMORY, NORMALISE_ONCE, replace(FUSED_ADAM, fast=False)),
        results_version=2,
        memory_mb=700,
    )


@hookimpl
def load_data(run: Run, dataset: Dataset) -> Prepared:
    from gnnswap_pyg.choices import prepare

    split = run.settle(gnnswap.random_split(len(dataset), run.recipe["train_size"], run.seed), dataset)
    return prepare(run, dataset, split)


@hookimpl
def build_predictor(run: Run, state: State) -> nn.Module:
    from gnnswap_pyg.first_model import FirstRegressor
    from gnnswap_pyg.model import Regressor

    if "pooling" not in state:
        return FirstRegressor(state, run.recipe["width"], run.recipe["layers"], run.recipe["pooling"])
    return Regressor(state, run.recipe["width"], run.recipe["layers"], run.recipe["dropout"])
