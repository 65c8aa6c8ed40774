"""What all the graphs of one denoiser share, learnt from a single call of the upstream's builder."""

import importlib
import multiprocessing
import shutil
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import numpy as np
import torch
from torch_geometric.utils import convert

from gnnswap import Settings, ensure_checkout
from gnnswap_qua2sedimo.denoisers import SETTING_FEATURES, SETTINGS, UPSTREAM, Denoiser


@dataclass(frozen=True, eq=False)
class Skeleton:
    names: tuple[str, ...]
    """Of the nodes. That of a weight node is its key in a config."""
    edges: np.ndarray
    places: np.ndarray
    """[nodes, 2 to 4]: the codes for stage, block and layer type."""
    weights: np.ndarray
    """The nodes whose features come from the config."""
    unread: tuple[str, ...]
    """Keys of the config that reach no node."""

    @property
    def keys(self) -> list[str]:
        return [self.names[node] for node in self.weights]


def trace_skeleton(denoiser: Denoiser, keys: Sequence[str], settings: Settings) -> Skeleton:
    """The graph for configs with these keys.

    Data sets are loaded in a process that all plugins share, so the upstream is imported in a child.
    """
    checkout = ensure_checkout(UPSTREAM, settings)
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(checkout / "sdm", Path(folder, "sdm"))
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as child:
            return child.submit(_trace, folder, denoiser.family, list(keys)).result()


def _trace(folder: str, family: str, keys: list[str]) -> Skeleton:
    torch.set_num_threads(1)  # a thread pool does not survive a fork
    sys.path.insert(0, folder)
    build = getattr(importlib.import_module(f"sdm.graph_{family}"), f"construct_{family}_tg_graph")
    # Each key gets an error of its own, which then shows which node read it.
    marked = {key: [SETTINGS[0], 1, 1, mark / 100] for mark, key in enumerate(keys, 1)}
    with mock.patch.object(convert, "from_networkx", wraps=convert.from_networkx) as converting:
        graph = build(marked)
    marks = graph.x[:, SETTING_FEATURES.index("quantisation error")].round().long().tolist()
    nodes = converting.call_args.args[0].nodes
    return Skeleton(
        names=tuple(keys[mark - 1] if mark else name for name, mark in zip(nodes, marks, strict=True)),
        edges=graph.edge_index.T.numpy(),
        places=graph.x[:, len(SETTING_FEATURES) :].numpy(),
        weights=np.flatnonzero(marks),
        unread=tuple(keys[index - 1] for index in sorted(set(range(1, len(keys) + 1)) - set(marks))),
    )
