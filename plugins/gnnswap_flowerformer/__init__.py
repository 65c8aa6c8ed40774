"""FlowerFormer (Hwang et al., CVPR 2024): a graph transformer that sweeps a DAG forwards and backwards."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from gnnswap import PluginInfo, Upstream, hookimpl
from gnnswap_flowerformer.recipe import OPTIONS, presets
from gnnswap_flowerformer.references import REFERENCES
from gnnswap_flowerformer.seams import choose_seam
from gnnswap_flowerformer.speed import SPEED_PATCHES

if TYPE_CHECKING:
    import numpy as np
    from torch import Tensor, nn

    from gnnswap import Dataset, DatasetInfo, Prepared, Recipe, Run, State

UPSTREAM = Upstream(
    "https://github.com/y0ngjaenius/CVPR2024_FLOWERFormer", "5a89429f97b24536509a7417e9f5973fdd6f6f82"
)


def _check(dataset: Dataset, recipe: Recipe) -> None:
    from gnnswap_flowerformer.refusals import check

    check(dataset, recipe)


@hookimpl
def describe() -> PluginInfo:
    return PluginInfo(
        name="flowerformer",
        summary="FlowerFormer: a flow-aware graph transformer for one- and two-cell DAGs",
        upstream=UPSTREAM,
        seam=choose_seam,
        default_dataset="nbgraph",
        dags_only=True,
        check=_check,
        options=OPTIONS,
        presets=presets(),
        references=REFERENCES,
        speed_patches=SPEED_PATCHES,
        memory_mb=1500,
    )


@hookimpl
def register_datasets() -> tuple[DatasetInfo, ...]:
    from gnnswap_flowerformer.authors_files import DATASETS

    return DATASETS


@hookimpl
def set_up() -> None:
    from gnnswap_flowerformer import patches

    patches.stand_in_for_unused_imports()
    patches.import_graphgym_quietly()
    patches.alias_two_cell_modules()
    patches.import_keeping_warnings()


@hookimpl
def load_data(run: Run, dataset: Dataset) -> Prepared:
    from gnnswap_flowerformer.data import prepare

    return prepare(run, dataset)


@hookimpl
def build_predictor(run: Run, state: State) -> nn.Module:
    from experiments import get_model

    from gnnswap_flowerformer.config import configure

    config = configure(run)
    config.dag.dim_in = state["dim_in"]
    return get_model(config, "cpu")[0]


@hookimpl
def make_batch(run: Run, state: State, graphs: Dataset) -> tuple[Any, ...]:
    from gnnswap_flowerformer.data import model_arguments

    return model_arguments(run, state, graphs)


@hookimpl
def predict(model: nn.Module, batch: tuple[Any, ...]) -> Tensor:
    return model(*batch)[0]


@hookimpl
def fit(run: Run, dataset: Dataset, data: Prepared, model: nn.Module) -> dict[str, Any]:
    from gnnswap_flowerformer.training import train

    return train(run, dataset, data, model)


@hookimpl
def compute_metrics(run: Run, dataset: Dataset, data: Prepared, outputs: np.ndarray) -> dict[str, float]:

    from gnnswap_flowerformer.training import upstream_metrics

    scored = data.split.test
    return upstream_metrics(dataset.target(run.target)[scored], outputs[scored], run.higher_is_better)
