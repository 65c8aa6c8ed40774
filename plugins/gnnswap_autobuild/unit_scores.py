"""Scores for every way of filling each unit of an OFA network, many at a time.

A unit's score comes from its last block's embedding, at the hop that just reaches its first block. The
upstream computes that on the unit alone, which is right only if a whole network would give the same.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch_geometric.data import Data

from gnnswap import Dataset, Run, State
from gnnswap_autobuild.encoding import block_rows, encode
from gnnswap_autobuild.norms import BATCH_NODES, embeddings, norms
from gnnswap_autobuild.spaces import DEPTHS, UNITS, Space

_PROBE_GRAPHS = 64


@dataclass(frozen=True)
class Shape:
    """One unit at one depth."""

    space: Space
    unit: int
    depth: int

    @property
    def places(self) -> list[tuple[int, int]]:
        """Each block's stage and position."""
        tail = self.space.tail if self.unit == UNITS - 1 else 0
        return [
            *((self.unit, block) for block in range(self.depth)),
            *((UNITS, block) for block in range(tail)),
        ]

    @property
    def hop(self) -> int:
        return len(self.places) - 1

    def variants(self) -> Iterator[tuple[str, ...]]:
        return itertools.product(self.space.blocks, repeat=len(self.places))

    def windows(self, resolution: float) -> np.ndarray:
        """The model's input for each of `variants`: [variants, blocks, features]."""
        length = len(self.places)
        blocks = np.indices([len(self.space.blocks)] * length).reshape(length, -1).T
        places = np.tile([(*place, resolution) for place in self.places], (len(blocks), 1))
        return block_rows(self.space, blocks.ravel(), places).reshape(len(blocks), length, -1)

    def occurrences(self, graphs: Dataset) -> np.ndarray:
        """The nodes of each unit of this shape in `graphs`: [units, blocks]."""
        stage, position = graphs.features[:, 0], graphs.features[:, 1]
        closes_stage = np.append(position[1:], 0) == 0
        last = np.flatnonzero(closes_stage & (stage == self.unit) & (position == self.depth - 1))
        return (last - self.depth + 1)[:, None] + np.arange(len(self.places))


def shapes(space: Space) -> list[Shape]:
    return [Shape(space, unit, depth) for unit in range(UNITS) for depth in DEPTHS]


def score_variants(run: Run, model: Any, shape: Shape, resolution: float, led: bool) -> np.ndarray:
    """In label units, by the upstream's own rescaling."""
    found = norms(run, _last_embeddings(run, model, shape, shape.windows(resolution), led))
    return (
        model.dist_shift(torch.from_numpy(found).double().to(run.device), shape.unit, shape.hop).cpu().numpy()
    )


def window_gap(
    run: Run, state: State, model: Any, training: Dataset, of: Sequence[Shape], led: bool
) -> float:
    """The largest relative difference between a unit's embedding in a real network and in its window."""
    worst = 0.0
    for shape in of:
        holders = (
            np.searchsorted(training.node_ptr, shape.occurrences(training)[:_PROBE_GRAPHS, 0], "right") - 1
        )
        graphs = training.subset(holders)
        nodes = shape.occurrences(graphs)
        whole = torch.cat([hops[shape.hop] for _, hops in embeddings(run, state, model, graphs)])[
            nodes[:, -1]
        ]
        alone = _last_embeddings(run, model, shape, encode(state, graphs).features[nodes], led)
        if difference := (whole - alone).abs().sum(1).max():
            worst = max(worst, float(difference / whole.abs().sum(1).mean()))
    return worst


@torch.no_grad()
def _last_embeddings(run: Run, model: Any, shape: Shape, windows: np.ndarray, led: bool) -> Tensor:
    """`led` puts a spare block before any unit but the first, so that each block has its true in-degree."""
    if led and shape.unit:
        windows = np.concatenate([np.zeros_like(windows[:, :1]), windows], axis=1)
    length, found = windows.shape[1], []
    for lot in torch.tensor(windows, dtype=torch.float32, device=run.device).split(BATCH_NODES // length):
        nodes = torch.arange(len(lot) * length, device=run.device).view(-1, length)
        edge_index = torch.stack([nodes[:, :-1].flatten(), nodes[:, 1:].flatten()])
        chains = Data(lot.flatten(0, 1), edge_index, batch=nodes.flatten() // length)
        found.append(model.get_gnn_node_embeds(chains)[shape.hop][nodes[:, -1]])
    return torch.cat(found)
