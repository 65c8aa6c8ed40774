"""Patches that let FlowerFormer's modules be imported."""

import importlib
import sys
import warnings

from gnnswap import stand_in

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
