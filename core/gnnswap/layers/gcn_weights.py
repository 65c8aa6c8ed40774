"""GCN's normalised edges, computed once for all the layers that are given the same edges."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest import mock

from torch import Tensor
from torch_geometric.nn.conv import gcn_conv


@contextmanager
def remembering(run: object, model: object) -> Iterator[None]:
    normalise = gcn_conv.gcn_norm
    last: tuple[Any, Any, Any] = (None, None, None)

    def remembered(edge_index: Any, edge_weight: Tensor | None, *settings: Any) -> Any:
        nonlocal last
        if edge_weight is not None or type(edge_index) is not Tensor:
            return normalise(edge_index, edge_weight, *settings)
        key = (edge_index._version, settings)  # the version rises when a tensor is written to
        if last[0] is not edge_index or last[1] != key:
            last = edge_index, key, normalise(edge_index, None, *settings)
        return last[2]

    with mock.patch.object(gcn_conv, "gcn_norm", remembered):
        yield
