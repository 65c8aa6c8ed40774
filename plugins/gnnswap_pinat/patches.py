"""Patches of PINAT. All but the first are for speed: on its small batches, overhead dominates."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, NamedTuple
from unittest import mock

import torch
from torch import Tensor, nn
from torch.nn.functional import leaky_relu

from gnnswap import Run

_DENSE_NODES = 128


class _Batch(NamedTuple):
    x: Tensor
    edge_index: Tensor


def keep_failed_labels(served: Any) -> None:
    """PINAT's data set class trains on 90.8% for any label under 20%, which hides the worst cells."""
    served._is_acc_blow = lambda accuracy: False


@contextmanager
def batch_once(run: Run, model: nn.Module) -> Iterator[None]:
    """Every block makes a PyG batch from Python lists, though the edges and the node counts never change."""
    from models.PINAT import pinat

    encode = pinat.Encoder.forward

    def joined(
        encoder: nn.Module, edge_index_list: Sequence[Tensor], num_nodes: Tensor, **inputs: Tensor
    ) -> Tensor:
        nodes = int(num_nodes[0])
        edge_index = torch.cat([edges + at * nodes for at, edges in enumerate(edge_index_list)], dim=1)
        return encode(encoder, edge_index_list=edge_index, num_nodes=nodes, **inputs)

    def to_pyg_batch(block: nn.Module, xs: Tensor, edge_index: Tensor, nodes: int) -> _Batch:
        return _Batch(xs[:, :nodes].flatten(0, 1), edge_index)

    with (
        mock.patch.object(pinat.Encoder, "forward", joined),
        mock.patch.object(pinat.Encoder, "to_pyg_batch", to_pyg_batch),
        mock.patch.object(pinat.MultiHeadAttention, "to_pyg_batch", to_pyg_batch),
    ):
        yield


def nodes_last(run: Run, model: nn.Module) -> AbstractContextManager[Any]:
    """The layer broadcasts over five dimensions whose last has 2 or 6 entries, which no CPU can vectorise."""
    from models.PINAT import gatset_conv

    return mock.patch.object(gatset_conv.GATSetConv_v5, "forward", _set_conv)


def _set_conv(layer: Any, x: Tensor, edge_index: Tensor) -> Tensor:
    """The same function of the same parameters, on [channels, heads, nodes]. Cells have no self-loops."""
    nodes, channels, slope = len(x), layer.out_channels, layer.negative_slope
    own = leaky_relu(torch.addcmul(layer.v, (layer.a.T @ x.T).view(channels, -1, nodes), layer.u), slope)
    if nodes <= _DENSE_NODES:
        summed = own @ torch.eye(nodes).to(x).index_put_(tuple(edge_index), x.new_ones(()))
    else:
        source, target = (end.expand(*own.shape[:2], -1) for end in edge_index)
        summed = own.scatter_add(2, target, own.gather(2, source))
    mixed = torch.baddbmm(layer.b[:, :, None], layer.w[:, :, 0].mT, summed)
    heads = leaky_relu(mixed, slope) * layer.c[0, :, :, None]
    # Back in the original's memory order, which the host's dropout fills its mask in.
    return (heads.flatten(0, 1) if layer.concat else heads.sum(1)).T.contiguous()
