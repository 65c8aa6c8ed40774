"""GNN-AK and GNN-AK+ (Zhao et al., 2022): a base layer runs inside the ball around every node.

With h(u | v) its output for node u in the ball of v, a node's encodings are

    centroid(v) = h(v | v)    subgraph(v) = pool over u of h(u | v)    context(v) = pool over w of h(v | w)

AK+ adds the context, gives each row its distance from the root, and gates each encoding by that distance.
"""

import dataclasses
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch_geometric.utils import scatter

from gnnswap.layers.build import build_layer
from gnnswap.layers.info import LayerChoice, Slot
from gnnswap.layers.subgraphs.balls import BALL_REMEDY, Structure, structure_of
from gnnswap.layers.subgraphs.drop import Drop
from gnnswap.layers.subgraphs.memory import held_layers, require_room
from gnnswap.layers.subgraphs.norm import RowNorm
from gnnswap.layers.subgraphs.sampling import slot_generator

_DISTANCE_WIDTH = 16


class AsKernel(nn.Module):
    def __init__(
        self,
        slot: Slot,
        *,
        plus: bool,
        base: LayerChoice,
        hops: int,
        depth: int,
        pooling: str,
        fusion: str,
        dropout: float,
        drop: str,
        cover: int,
        rate: float,
        stride: int,
    ) -> None:
        super().__init__()
        self.hops, self.pooling = hops, pooling
        self.drop = None if drop == "none" else Drop(drop, cover, rate, stride)
        # The inner layers keep their width, which in a host's first slot may be a single column.
        out, lifted = slot.out_width, max(slot.in_width, slot.out_width)
        self.width = lifted + _DISTANCE_WIDTH * plus
        self.lift = _resize(slot.in_width, lifted)
        self.distances = nn.Embedding(hops + 1, _DISTANCE_WIDTH) if plus else None
        inner = dataclasses.replace(slot, in_width=self.width, out_width=self.width)
        self.bases = nn.ModuleList(build_layer(base, inner) for _ in range(depth))
        self.after_bases = nn.ModuleList(
            nn.Sequential(RowNorm(self.width), nn.ReLU(), nn.Dropout(dropout)) for _ in range(depth)
        )
        self.narrow = _resize(self.width, out)
        self.encoders = nn.ModuleList(
            nn.Sequential(nn.Linear(out, out, bias=False), RowNorm(out), nn.ReLU()) for _ in range(1 + plus)
        )
        self.gates = nn.Linear(_DISTANCE_WIDTH, 3 * out) if plus else None
        self.fuse = nn.Linear((2 + plus) * out, out) if fusion == "concat" else None

    def forward(
        self, x: Tensor, edge_index: Tensor, edge_attr: Tensor | None, batch: Tensor | None
    ) -> Tensor:
        structure = structure_of(edge_index, len(x), self.hops)
        roots = self.drop.roots(structure, slot_generator()) if self.drop and self.training else None
        encodings = self.encodings(x, edge_attr, structure, roots)
        return self.fuse(torch.cat(encodings, dim=1)) if self.fuse else torch.stack(encodings).sum(dim=0)

    def encodings(
        self, x: Tensor, edge_attr: Tensor | None, structure: Structure, roots: np.ndarray | None
    ) -> list[Tensor]:
        """Centroid, subgraph and, for AK+, context: from the balls of `roots`, or of all nodes."""
        rows = structure.balls if roots is None else structure.balls.of(roots)
        channels = self.width * held_layers(len(self.bases) + len(self.encoders))
        require_room(len(rows.node), len(rows.edge), channels, x.device, BALL_REMEDY)
        tensor = partial(torch.tensor, device=x.device)
        node, root, distance, edge_index = map(
            tensor, (rows.node, rows.subgraph, rows.distance, rows.edge_index)
        )
        edge_attr = None if edge_attr is None else edge_attr.index_select(0, tensor(rows.edge))
        centres = tensor(np.flatnonzero(rows.distance == 0))
        ball = tensor(np.cumsum(np.diff(rows.subgraph, prepend=-1) > 0) - 1)

        h = self.lift(x).index_select(0, node)
        if self.distances:
            h = torch.cat([h, self.distances(distance)], dim=1)
        for base, after in zip(self.bases, self.after_bases, strict=True):
            h = h + after(base(h, edge_index, edge_attr, ball))
        h = self.narrow(h)

        parts = [h.index_select(0, centres), *(encoder(h) for encoder in self.encoders)]
        if self.distances and self.gates:
            gates = self.gates(self.distances.weight).sigmoid().chunk(3, dim=1)
            by_row = (gates[0][0], gates[1].index_select(0, distance), gates[2].index_select(0, distance))
            parts = [part * gate for part, gate in zip(parts, by_row, strict=True)]
        encodings = [
            scatter(part, owner, dim_size=len(x), reduce=self.pooling)
            for part, owner in zip(parts, (root[centres], root, node), strict=False)
        ]
        if roots is not None:
            encodings[:2] = _fill_in(torch.cat(encodings[:2], dim=1), structure, roots).chunk(2, dim=1)
            if self.distances and self.pooling == "sum":
                unseen = tensor(structure.sizes / np.bincount(rows.node), dtype=x.dtype)
                encodings[2] = encodings[2] * unseen[:, None]
        return encodings


def _fill_in(values: Tensor, structure: Structure, roots: np.ndarray) -> Tensor:
    """Each other node, whose row is zero, takes the mean of its neighbours one step nearer to a root."""
    source, target = np.array(structure.skeleton.nonzero(), np.int64)
    known = roots.copy()
    while (step := known[source] & ~known[target]).any():
        senders, receivers = (torch.tensor(end[step], device=values.device) for end in (source, target))
        means = scatter(values.index_select(0, senders), receivers, dim_size=len(values), reduce="mean")
        values = values + means
        known[target[step]] = True
    return values


def _resize(width: int, wanted: int) -> nn.Module:
    return nn.Identity() if width == wanted else nn.Linear(width, wanted)


ak = partial(AsKernel, plus=False)
akplus = partial(AsKernel, plus=True)
