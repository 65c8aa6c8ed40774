"""The upstream's predictor, from its own factory."""

from ge_utils import model as upstream
from torch import nn

from gnnswap import Run, State
from gnnswap_autobuild.patches import embed_any_dag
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
