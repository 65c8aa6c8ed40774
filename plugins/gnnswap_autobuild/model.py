"""The upstream's predictor, from its own factory."""

from contextlib import AbstractContextManager
from typing import Any
from unittest import mock

from ge_utils import model as upstream
from torch import nn

from gnnswap import Run, State
from gnnswap_autobuild.dag_embedding import DagEmbedding
from gnnswap_autobuild.recipe import MODEL_OPTIONS
from gnnswap_autobuild.spaces import ONNX_IR, SPACES


def build(run: Run, state: State) -> nn.Module:
    # Parsed again, as the factory passes names to `eval`, and a stored recipe is a file that anyone can edit.
    settings = {option.name: option.parse(run.recipe[option.name]) for option in MODEL_OPTIONS}
    settings |= {"gnn_type": "GATv2Conv", "residual": True}
    if space := SPACES.get(state["family"]):
        return upstream.make_predictor(format="custom", families=space.name, **settings)
    if state["family"] == ONNX_IR:
        return upstream.make_predictor(format="onnx_ir", **settings)
    with embed_any_dag(state):
        return upstream.make_predictor(format="custom", families="dag", **settings)


def embed_any_dag(state: State) -> AbstractContextManager[Any]:
    """The upstream has a node embedding only for OFA blocks and ONNX operations."""
    sizes = (len(state["vocabulary"]), state["depths"], len(state["lowest"]))
    return mock.patch.object(upstream, "_make_custom_node_embed_layer", lambda family: DagEmbedding(*sizes))
