"""Qua2SeDiMo (Mills et al., AAAI 2025): ranks the mixed-precision quantisations of a diffusion denoiser."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gnnswap import Option, PluginInfo, Preset, Seam, Slot, TrainSize, hookimpl, stand_in
from gnnswap_qua2sedimo.datasets import DATASETS, PROXIES
from gnnswap_qua2sedimo.denoisers import DENOISERS, UPSTREAM
from gnnswap_qua2sedimo.references import REFERENCES
from gnnswap_qua2sedimo.speed import SPEED_PATCHES

if TYPE_CHECKING:
    import numpy as np
    from torch import Tensor, nn
    from torch_geometric.data import Batch

    from gnnswap import Dataset, DatasetInfo, Prepared, Run, State
    from gnnswap.insights import Insights


@hookimpl
def describe() -> PluginInfo:
    short = Preset(recipe={"epochs": 15, "batch_size": 16}, shortened=True)
    return PluginInfo(
        name="qua2sedimo",
        summary="Qua2SeDiMo: ranks the quantisation configs of a diffusion denoiser; its own layer is GATv2",
        upstream=UPSTREAM,
        seam=Seam("torch_geometric.nn.GATv2Conv", Slot),  # `make_predictor` looks it up there by name
        default_dataset="pixart-proxy",
        families=tuple(denoiser.family for denoiser in DENOISERS),
        # Not offered: the upstream's -boost and -reverse, which do nothing, and -fe_mlp, which went unused.
        options=(
            Option("fold", 0, "which fifth is scored; fold=0-4 makes a run of each", minimum=0, maximum=4),
            TrainSize(default=1.0),
            Option("loss", "hybrid", "the rank loss on each hop, beside the MSE", ("srcc", "ndcg", "hybrid")),
            Option("corr_lambda", 1.0, "the weight of the rank loss", minimum=0),
            Option("epochs", 10_000, "passes over the training set", minimum=1),
            Option("batch_size", 128, "graphs in a training step", minimum=2),
            Option("lr", 1e-3, "AdamW's learning rate, before cosine decay", minimum=0),
            Option("weight_decay", 1e-6, "AdamW's weight decay", minimum=0),
            Option("width", 64, "hidden width", minimum=1),
            Option("pooling", "mean", "from nodes to a graph", ("mean", "sum")),
        ),
        presets={proxy.name: short for proxy in PROXIES},
        references=REFERENCES,
        speed_patches=SPEED_PATCHES,
        memory_mb=2500,
    )


@hookimpl
def register_datasets() -> tuple[DatasetInfo, ...]:
    return DATASETS


@hookimpl
def set_up() -> None:
    from gnnswap_autobuild.patches import install_soft_rank

    install_soft_rank()
    stand_in("pytorchltr.loss")  # imported, but never called


@hookimpl
def load_data(run: Run, dataset: Dataset) -> Prepared:
    from gnnswap_qua2sedimo.folds import prepare

    return prepare(run, dataset)


@hookimpl
def build_predictor(run: Run) -> nn.Module:
    from gnnswap_qua2sedimo.training import build

    return build(run)


@hookimpl
def make_batch(run: Run, state: State, graphs: Dataset) -> Batch:
    from gnnswap_qua2sedimo.folds import collate

    return collate(run, state, graphs)


@hookimpl
def predict(model: nn.Module, batch: Batch) -> Tensor:
    return model(batch)[0]


@hookimpl
def fit(run: Run, dataset: Dataset, data: Prepared, model: nn.Module) -> dict[str, int]:
    from gnnswap_qua2sedimo.training import train

    return train(run, dataset, data, model)


@hookimpl
def compute_metrics(
    run: Run, dataset: Dataset, data: Prepared, model: nn.Module, outputs: np.ndarray
) -> dict[str, float]:
    from gnnswap_qua2sedimo.training import own_figures

    return own_figures(run, dataset, data, model, outputs)


@hookimpl
def explain(run: Run, dataset: Dataset, data: Prepared, model: nn.Module) -> Insights:
    from gnnswap_qua2sedimo.explaining import find_insights

    return find_insights(run, dataset, data, model)
