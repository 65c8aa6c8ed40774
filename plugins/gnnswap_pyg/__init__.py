"""PyG's `BasicGNN` with pooling and a head. It takes any data set and needs no network."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import gnnswap
from gnnswap import Option, PluginInfo, Preset, Seam, Slot, hookimpl

if TYPE_CHECKING:
    from torch import nn

    from gnnswap import Dataset, Prepared, Run, State

# The other architecture benchmarks, by family or name. Only the order of their labels is ever used.
_RANKED = ("nb301", "nbasr", "ofa-mbv3", "ofa-pn", "onnx-ir", "nb101-flowerformer", "nbasr-flowerformer")


def _slot(backbone: Any, in_channels: int, out_channels: int, edge_width: int) -> Slot:
    return Slot(in_channels, out_channels, edge_width)


@hookimpl
def describe() -> PluginInfo:
    ranks = Preset(recipe={"loss": "ranks"})
    few_labels = Preset(recipe={"loss": "ranks", "train_size": 469})
    return PluginInfo(
        name="pyg",
        summary="PyG's BasicGNN with pooling and a head; its own layer is GCN",
        seam=Seam("gnnswap_pyg.model.Backbone.init_conv", _slot),
        options=(
            Option("layers", 4, "message-passing layers", minimum=1, maximum=64),
            Option("width", 64, "hidden width", minimum=1),
            Option("pooling", "mean", "from nodes to a graph", ("mean", "sum", "max")),
            Option(
                "loss",
                "labels",
                "MSE on the labels (logged if heavy-tailed; `raw` never is) or on their ranks",
                ("labels", "raw", "ranks"),
            ),
        ),
        presets={
            **dict.fromkeys(("nb201", "nbgraph", "nb101"), few_labels),
            **dict.fromkeys(_RANKED, ranks),
            "counting": Preset(recipe={"pooling": "sum"}),
            "operators": Preset(recipe={"train_size": 520}),
            "programs": Preset(recipe={"train_size": 200}),
        },
        file_recipe={"loss": "labels"},
        memory_mb=700,
    )


@hookimpl
def load_data(run: Run, dataset: Dataset) -> Prepared:
    from gnnswap_pyg.model import input_moments

    split = run.settle(gnnswap.random_split(len(dataset), run.recipe["train_size"], run.seed), dataset)
    training = dataset.subset(split.train)
    scale = {"labels": gnnswap.Scaling.choose, "raw": gnnswap.Scaling.of}.get(run.recipe["loss"])
    scaling = scale(training.target(run.train_target)) if scale else None
    return gnnswap.Prepared(split, scaling, input_moments(training))


@hookimpl
def build_predictor(run: Run, state: State) -> nn.Module:
    from gnnswap_pyg.model import Regressor

    return Regressor(state, run.recipe["width"], run.recipe["layers"], run.recipe["pooling"])
