"""The upstream's modules made importable, and its config under a recipe."""

import importlib
import sys
import warnings
from typing import Any

import yaml

from gnnswap import Run, stand_in

_TWO_CELL_MODULES = ("async_mpnn", "dag_attention", "heads", "node_encoders", "edge_encoders")


def stand_in_for_unused_imports() -> None:
    """Both models import a Performer and a GatedGCN, which no shipped config builds."""
    stand_in("performer_pytorch", "graphgps.layer.gatedgcn_layer")


def import_graphgym_quietly() -> None:
    """GraphGym asks the user to install Lightning, which only its own trainer needs."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "To use GraphGym")
        importlib.import_module("torch_geometric.graphgym")


def alias_two_cell_modules() -> None:
    """The two-cell model imports its siblings as top-level modules, which stops `experiments` loading."""
    for name in _TWO_CELL_MODULES:
        sys.modules[name] = importlib.import_module(f"two_cell.{name}")


def import_keeping_warnings() -> None:
    """Importing `experiments` would silence every warning in the process."""
    with warnings.catch_warnings():
        importlib.import_module("experiments")


def shipped_config(run: Run, name: str) -> Any:
    from utils import Option

    assert run.source
    return Option(yaml.safe_load((run.source / "cfgs" / name / "FLOWERFormer.yaml").read_bytes()))


def configure(run: Run) -> Any:
    """A shipped config for the recipe's model, with the recipe written over all in which they differ."""
    recipe = run.recipe
    config = shipped_config(run, "nb301" if recipe["cells"] == 2 else "nb101")
    config.gnn.dim_inner = config.gt.dim_hidden = recipe["width"]
    config.gt.layers = recipe["layers"]
    config.gt.attn_dropout = recipe["attn_dropout"]
    config.train.batch_size = recipe["batch_size"]
    config.optim.max_epoch = recipe["epochs"]
    config.optim.num_warmup_epochs = recipe["warmup_epochs"]
    config.optim.base_lr = recipe["lr"]
    config.optim.weight_decay = recipe["weight_decay"]
    config.dag.compare.margin = recipe["margin"]
    config.dag.compare.do_limit = bool(recipe["pairs_per_graph"])
    config.dag.compare.max_compare_ratio = recipe["pairs_per_graph"]
    return config
