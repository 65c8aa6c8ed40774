"""The hooks. An implementation is marked `@hookimpl` and names only the arguments that it needs."""

# mypy: disable-error-code="empty-body"
from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import pluggy

if TYPE_CHECKING:
    import numpy as np
    from torch import Tensor, nn

    from gnnswap.data.graphs import Dataset
    from gnnswap.data.info import DatasetInfo
    from gnnswap.layers.info import LayerInfo
    from gnnswap.plugins.context import Prepared, Run, State
    from gnnswap.plugins.info import PluginInfo

PROJECT = "gnnswap"
hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)


@hookspec(firstresult=True)
def describe() -> PluginInfo:
    """Name the plugin, its upstream, seam and options. `gnnswap list` calls it, so avoid importing torch."""


@hookspec(firstresult=True)
def set_up(run: Run) -> None:
    """Install the stand-ins and aliases that importing the upstream needs. The first hook of a run.

    Patches of its model or training do not belong here: a parity check runs this hook on both sides.
    """


@hookspec(firstresult=True)
def load_data(run: Run, dataset: Dataset) -> Prepared:
    """Split `dataset` and prepare it for training. Called just after Python, numpy and torch are seeded."""


@hookspec(firstresult=True)
def build_predictor(run: Run, state: State) -> nn.Module:
    """Build the upstream's model, while its seam is patched. The core then swaps its layers and moves it."""


@hookspec(firstresult=True)
def make_batch(run: Run, state: State, graphs: Dataset) -> Any:
    """Turn unlabelled `graphs` into one input on `run.device`. The default is a PyG `Batch`."""


@hookspec(firstresult=True)
def predict(run: Run, state: State, model: nn.Module, batch: Any) -> Tensor:
    """One model output per graph of `batch`. The default is `model(batch)`.

    The core sets the mode and switches gradients on or off: the audit needs them.
    """


@hookspec(firstresult=True)
def fit(run: Run, dataset: Dataset, data: Prepared, model: nn.Module) -> Mapping[str, Any] | None:
    """Train `model` in place; what it returns is stored as `training`. The default is AdamW on the MSE."""


@hookspec(firstresult=True)
def compute_metrics(
    run: Run, dataset: Dataset, data: Prepared, model: nn.Module, outputs: np.ndarray | None
) -> Mapping[str, float] | None:
    """The upstream's own figures. `outputs` has one for each graph of the split, and NaN for the others."""


@hookspec(firstresult=True)
def explain(run: Run, dataset: Dataset, data: Prepared, model: nn.Module) -> Any:
    """Insights from a trained model, for `gnnswap explain`."""


@hookspec
def register_layers() -> Iterable[LayerInfo]:
    """Add layers, for every plugin."""


@hookspec
def register_datasets() -> Iterable[DatasetInfo]:
    """Add data sets, for every plugin."""
