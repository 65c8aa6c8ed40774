"""AutoBuild (Mills et al., CVPR 2024): a predictor whose embedding norms rank networks and their parts."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from gnnswap import PluginInfo, Preset, Seam, Slot, Upstream, hookimpl
from gnnswap_autobuild.recipe import OPTIONS
from gnnswap_autobuild.references import REFERENCES
from gnnswap_autobuild.speed import SPEED_PATCHES

if TYPE_CHECKING:
    import numpy as np
    from torch import Tensor, nn

    from gnnswap import Dataset, DatasetInfo, Prepared, Recipe, Run, State
    from gnnswap.insights import Insights

UPSTREAM = Upstream(
    "https://github.com/Ascend-Research/AutoBuild", "d893c4753baaba89bff1b07b3fd16a44d2655562"
)


def _check(dataset: Dataset, recipe: Recipe) -> None:
    from gnnswap_autobuild.splitting import check_sizes

    check_sizes(dataset, recipe)


@hookimpl
def describe() -> PluginInfo:
    return PluginInfo(
        name="autobuild",
        summary="AutoBuild: a GNN whose embedding norms are trained to rank, hop by hop",
        upstream=UPSTREAM,
        # Its factory looks the class up in PyG by name, and calls it with the two widths.
        seam=Seam("torch_geometric.nn.GATv2Conv", Slot),
        default_dataset="ofa-mbv3-dynast",
        check=_check,
        options=OPTIONS,
        presets={
            "operators": Preset(
                recipe={"train_size": 520, "epochs": 30, "batch_size": 32, "lr": 3e-3}, shortened=True
            ),
            "programs": Preset(
                recipe={"train_size": 200, "epochs": 30, "batch_size": 16, "lr": 3e-3}, shortened=True
            ),
        },
        references=REFERENCES,
        speed_patches=SPEED_PATCHES,
    )


@hookimpl
def register_datasets() -> tuple[DatasetInfo, ...]:
    from gnnswap_autobuild.caches import DATASETS

    return DATASETS


@hookimpl
def set_up() -> None:
    from gnnswap_autobuild.patches import install_soft_rank

    install_soft_rank()


@hookimpl
def load_data(run: Run, dataset: Dataset) -> Prepared:
    from gnnswap_autobuild.training import prepare

    return prepare(run, dataset)


@hookimpl
def build_predictor(run: Run, state: State) -> nn.Module:
    from gnnswap_autobuild.model import build

    return build(run, state)


@hookimpl
def make_batch(run: Run, state: State, graphs: Dataset) -> Any:
    from gnnswap import to_batch
    from gnnswap_autobuild.encoding import check_chains, encode

    check_chains(state, graphs)
    return to_batch(encode(state, graphs)).to(run.device)


@hookimpl
def predict(model: nn.Module, batch: Any) -> Tensor:
    outputs, _hop_embeddings = model(batch)
    return outputs


@hookimpl
def fit(run: Run, dataset: Dataset, data: Prepared, model: nn.Module) -> dict[str, int]:
    from gnnswap_autobuild.training import train

    return train(run, dataset, data, model)


@hookimpl
def compute_metrics(
    run: Run, dataset: Dataset, data: Prepared, model: nn.Module, outputs: np.ndarray
) -> dict[str, float]:
    from gnnswap_autobuild.training import upstream_metrics

    return upstream_metrics(run, dataset, data, model, outputs)


@hookimpl
def explain(run: Run, dataset: Dataset, data: Prepared, model: nn.Module) -> Insights:
    from gnnswap_autobuild.explanation import insights_of

    return insights_of(run, dataset, data, model)
