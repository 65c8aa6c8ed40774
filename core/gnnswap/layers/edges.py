"""Changes to an edge list."""

import torch
from torch import Tensor


def one_way(edge_index: Tensor) -> Tensor:
    """A mask of the edges whose reverse is not among them."""
    source, target = edge_index
    return ~torch.isin((target << 32) + source, (source << 32) + target)


def with_reverse_edges(edge_index: Tensor, edge_attr: Tensor | None) -> tuple[Tensor, Tensor | None]:
    """Append each missing reverse edge, with a copy of its edge's features."""
    missing = one_way(edge_index)
    edge_index = torch.cat([edge_index, edge_index[:, missing].flip(0)], dim=1)
    return edge_index, None if edge_attr is None else torch.cat([edge_attr, edge_attr[missing]])
