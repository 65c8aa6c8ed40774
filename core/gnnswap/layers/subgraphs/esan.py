"""ESAN (Bevilacqua et al., 2022) as a block of `depth` layers on a bag of subgraphs.

    H_s <- ReLU( BN(base(H_s, edges of s)) + BN(base'(mean over s of H_s, all edges)) )

DS omits the second term. The block gives each node its mean over the bag.
"""

import dataclasses
from functools import partial
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch_geometric.utils import scatter

from gnnswap.layers.build import build_layer
from gnnswap.layers.info import LayerChoice, Slot
from gnnswap.layers.subgraphs.bags import Bag, edge_deleted_bag, ego_bag, node_deleted_bag
from gnnswap.layers.subgraphs.balls import BALL_REMEDY, structure_of
from gnnswap.layers.subgraphs.memory import held_layers, require_room
from gnnswap.layers.subgraphs.norm import RowNorm
from gnnswap.layers.subgraphs.sampling import at_random, evenly, share, slot_generator

_DELETIONS = {"nd": node_deleted_bag, "ed": edge_deleted_bag}
_DELETION_REMEDY = (
    "Policies nd and ed copy a whole graph for each node or edge. Use policy=ego+, whose cost is linear; "
    "or lower the layer's sample (say sample=0.01) or the batch size."
)
# The paper scores a sampled model on five draws.
_EVALUATION_SAMPLES = 5


class Esan(nn.Module):
    def __init__(
        self,
        slot: Slot,
        *,
        base: LayerChoice,
        policy: str,
        network: str,
        hops: int,
        depth: int,
        sample: float,
    ) -> None:
        super().__init__()
        self.policy, self.hops, self.sample = policy, hops, sample
        widths = [slot.in_width + 2 * (policy == "ego+"), *[slot.out_width] * depth]
        self.width = max(widths)
        slots = [dataclasses.replace(slot, in_width=a, out_width=b) for a, b in pairwise(widths)]
        self.within = nn.ModuleList(_Normed(base, inner) for inner in slots)
        self.across = nn.ModuleList(_Normed(base, inner) for inner in slots if network == "dss")
        self.activation = nn.ReLU()

    def forward(
        self, x: Tensor, edge_index: Tensor, edge_attr: Tensor | None, batch: Tensor | None
    ) -> Tensor:
        bag = self.bag(x, edge_index, batch)
        rows, tensor = bag.rows, partial(torch.tensor, device=x.device)
        node, subgraph, row_edges = map(tensor, (rows.node, rows.subgraph, rows.edge_index))
        row_edge_attr = None if edge_attr is None else edge_attr.index_select(0, tensor(rows.edge))
        copies = None if bag.copies is None else tensor(bag.copies, dtype=x.dtype)
        bag_size = tensor(bag.subgraphs[:, None], dtype=x.dtype)

        def mean(h: Tensor) -> Tensor:
            return scatter(h if copies is None else h * copies[:, None], node, dim_size=len(x)) / bag_size

        h = x.index_select(0, node)
        if self.policy == "ego+":
            h = torch.cat([h, tensor(np.column_stack([rows.distance == 0, rows.distance > 0])).to(x)], dim=1)
        for step, within in enumerate(self.within):
            update = within(h, row_edges, row_edge_attr, subgraph, copies)
            if self.across:
                update = update + self.across[step](mean(h), edge_index, edge_attr, batch).index_select(
                    0, node
                )
            h = self.activation(update)
        return mean(h)

    def bag(self, x: Tensor, edge_index: Tensor, batch: Tensor | None) -> Bag:
        """Where the host does not say which nodes form a graph, each connected component has its own bag.

        One bag for all the nodes would make a graph's output depend on its batch-mates.
        """
        structure = structure_of(edge_index, len(x), self.hops)
        graph = (
            structure.component if batch is None else np.unique(batch.cpu().numpy(), return_inverse=True)[1]
        )
        remedy = _DELETION_REMEDY if self.policy in _DELETIONS else BALL_REMEDY

        def check(rows: int, edges: int) -> None:
            require_room(rows, edges, self.width * held_layers(len(self.within)), x.device, remedy)

        return _DELETIONS.get(self.policy, ego_bag)(structure, graph, self._choose, check)

    def _choose(self, graph: np.ndarray) -> np.ndarray:
        """Evaluation draws nothing. It takes every ball, as their cost is linear, but only some deletions."""
        sizes = np.bincount(graph)
        counts = np.ceil(share(sizes, self.sample)).astype(np.int64)
        if self.sample < 1 and self.training:
            return at_random(graph, counts, slot_generator())
        if self.sample < 1 and self.policy in _DELETIONS:
            return evenly(graph, _EVALUATION_SAMPLES * counts)
        return np.ones(len(graph), bool)


class _Normed(nn.Module):
    def __init__(self, base: LayerChoice, slot: Slot) -> None:
        super().__init__()
        self.base = build_layer(base, slot)
        self.norm = RowNorm(slot.out_width)

    def forward(
        self,
        x: Tensor,
        edge_index: Tensor,
        edge_attr: Tensor | None,
        batch: Tensor | None,
        copies: Tensor | None = None,
    ) -> Tensor:
        return self.norm(self.base(x, edge_index, edge_attr, batch), copies)
