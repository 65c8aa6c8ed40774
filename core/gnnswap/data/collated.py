"""The graphs of an `InMemoryDataset`, which saves them joined end to end."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch_geometric.data import Data
from torch_geometric.data.separate import separate

from gnnswap.data.user import limits
from gnnswap.errors import InputError


def separated(attributes: Mapping[str, Any], slices: Mapping[str, Any] | None, path: Path) -> list[Data]:
    """`slices` holds each attribute's boundaries. A data set of one graph has none."""
    try:
        if slices is None:
            return [Data.from_dict({name: value for name, value in attributes.items() if name[0] != "_"})]
        joined = Data.from_dict({name: attributes[name] for name in slices})
        (ends,) = {len(bounds) for bounds in slices.values()}
        limits.check_lines(path, ends - 1)
        for name, bounds in slices.items():
            _check_bounds(joined, name, bounds)
        graphs = [separate(Data, joined, index, slices, decrement=False) for index in range(ends - 1)]
        # The first name is PyG 2's, and the second PyG 1's.
        if counts := attributes.get("_num_nodes") or attributes.get("__num_nodes__"):
            for graph, count in zip(graphs, counts, strict=True):
                graph.num_nodes = count
    except (AttributeError, IndexError, KeyError, RuntimeError, TypeError, ValueError) as error:
        raise InputError(
            f"Cannot read {path}: its slices do not fit its data. "
            "Save a list: torch.save(list(dataset), path)."
        ) from error
    return graphs


def _check_bounds(joined: Data, name: str, bounds: Any) -> None:
    if not isinstance(bounds, torch.Tensor):  # a nested attribute, which is no part of a graph
        return
    value = joined[name]
    size = value.shape[joined.__cat_dim__(name, value)] if isinstance(value, torch.Tensor) else len(value)
    if bounds[0] != 0 or bounds[-1] != size or (bounds.diff() < 0).any():
        raise ValueError(name)
