"""PINAT (Lu et al., AAAI 2023): a transformer over NAS cells, with twelve graph layers inside."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from gnnswap import Option, PluginInfo, Preset, Seam, Slot, TrainSize, Upstream, hookimpl, stand_in
from gnnswap_pinat.references import REFERENCES
from gnnswap_pinat.speed import SPEED_PATCHES

if TYPE_CHECKING:
    import numpy as np
    from torch import nn

    from gnnswap import Dataset, Prepared, Run

UPSTREAM = Upstream(
    "https://github.com/ShunLu91/PINAT", "741eb10b484bfc2261e30dcb1d0767e3d86b0ff7", "nasbench"
)


def _slot(in_channels: int, out_channels: int, heads: int = 1, concat: bool = True) -> Slot:
    return Slot(in_channels, heads * out_channels if concat else out_channels)


def _validation_partner(target: str) -> str:
    nb101 = {"test_accuracy": "valid_accuracy", "test_accuracy_converged": "valid_accuracy_first"}
    return nb101.get(target) or target.removesuffix("_test") + "_valid"


@hookimpl
def describe() -> PluginInfo:
    return PluginInfo(
        name="pinat",
        summary="PINAT: a permutation-invariance augmented transformer for NAS cells",
        upstream=UPSTREAM,
        seam=Seam("models.PINAT.pinat.GATConv", _slot),
        families=("nb101", "nb201"),
        options=(
            TrainSize(default=78),
            Option("epochs", 300, "passes over the training set", minimum=1),
            Option("batch_size", 10, "graphs in a training step; a last partial batch is dropped", minimum=2),
            # At 2e-3 short trials still do well, but a full run can collapse.
            Option("lr", 1e-4, "Adam's learning rate, before cosine decay", minimum=0, search="3e-5..5e-4"),
            Option("weight_decay", 1e-3, "Adam's weight decay", minimum=0),
        ),
        presets={
            "nb201": Preset("cifar10_test"),
            "nb101": Preset("test_accuracy_converged", {"train_size": 100}),
            "nb101-sample": Preset(recipe={"train_size": 100}),
        },
        references=REFERENCES,
        speed_patches=SPEED_PATCHES,
        train_target=_validation_partner,
    )


@hookimpl
def set_up() -> None:
    stand_in("dgl", "torch_scatter")  # imported, but never called in training


@hookimpl
def load_data(run: Run, dataset: Dataset) -> Prepared:
    from gnnswap_pinat.data import prepare

    return prepare(run, dataset)


@hookimpl
def build_predictor(run: Run) -> nn.Module:
    from gnnswap_pinat.script import load_script

    script = load_script(run)
    return script.create_model(script.args)


@hookimpl
def make_batch(run: Run, graphs: Dataset) -> dict[str, Any]:
    from gnnswap_pinat.data import collate

    return collate(run, graphs)


@hookimpl
def fit(run: Run, data: Prepared, model: nn.Module) -> None:
    from gnnswap_pinat.script import train

    train(run, data.payload, model)


@hookimpl
def compute_metrics(run: Run, dataset: Dataset, outputs: np.ndarray) -> dict[str, float]:
    """PINAT scores the whole benchmark, training graphs included, with labels in single precision."""
    from scipy.stats import kendalltau

    return {
        "kendall_tau": kendalltau(outputs, dataset.target(run.target).astype("float32"), nan_policy="omit")[0]
    }
