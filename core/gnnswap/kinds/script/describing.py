"""A script's objects as the plain records of observed.json."""

import inspect
import math
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch_geometric.data import Data, Dataset, InMemoryDataset

from gnnswap.kinds.script.classes import MAIN
from gnnswap.results.observed import Input, Value

_MOST_ITEMS = 500
_DEEPEST = 6
_SIZES = ("num_features", "num_node_features", "num_edge_features", "num_classes", "num_tasks")


def name_of(thing: Any) -> str:
    """`module:name`. The script itself goes by its file's name."""
    return f"{module_name(thing.__module__)}:{thing.__qualname__}"


def module_name(name: str) -> str:
    if name not in MAIN:
        return name
    spec = sys.modules[name].__spec__
    return spec.name if spec else Path(sys.argv[0]).stem


def describe(value: Any, built: Callable[[object], Mapping[str, Any] | None], depth: int = 0) -> Value:
    """`built` gives the arguments that a module was built with."""

    def each(members: Mapping[str, Any]) -> dict[str, Value]:
        return {name: describe(item, built, depth + 1) for name, item in members.items()}

    value = value.item() if isinstance(value, np.generic) else value
    unknown = Value("unknown", type(value).__name__)
    if value is None or type(value) in (bool, int, str) or (type(value) is float and math.isfinite(value)):
        return Value("plain", value)
    if depth > _DEEPEST:
        return unknown
    if isinstance(value, torch.device):
        return Value("device")
    if isinstance(value, Tensor | np.ndarray) and math.prod(value.shape) <= _MOST_ITEMS:
        return Value("tensor", str(value.dtype).removeprefix("torch."), (describe(value.tolist(), built),))
    if isinstance(value, Dataset):
        return Value("namespace", items=_first_graph(value), members=each(dict(_sizes(value))))
    if isinstance(value, list | tuple) and len(value) <= _MOST_ITEMS:
        items = tuple(describe(item, built, depth + 1) for item in value)
        return Value("list" if isinstance(value, list) else "tuple", items=items)
    if isinstance(value, Mapping) and len(value) <= _MOST_ITEMS and all(type(key) is str for key in value):
        return Value("dict" if type(value) is dict else "namespace", members=each(value))
    if (arguments := built(value)) is not None:
        return Value("built", name_of(type(value)), members=each(arguments))
    if (inspect.isclass(value) or inspect.isfunction(value)) and "<" not in value.__qualname__:
        return Value("name", name_of(value))
    if isinstance(value, torch.nn.Module):
        return (
            Value("built", name_of(type(value))) if not value.extra_repr() and not value._modules else unknown
        )
    if hasattr(value, "__dict__") and not callable(value) and not isinstance(value, Tensor | Data):
        return Value(
            "namespace", members=each({k: v for k, v in vars(value).items() if not k.startswith("_")})
        )
    return unknown


def _first_graph(dataset: Dataset) -> tuple[Value, ...]:
    """Only its shapes, from which a constructor may take its widths."""
    graph = dataset[0] if len(dataset) else None
    if not isinstance(graph, Data):
        return ()
    tensors = {key: each for key, each in graph.items() if isinstance(each, Tensor)}
    members = {
        key: Value("zeros", str(each.dtype).removeprefix("torch."), (describe(each.shape, lambda _: None),))
        for key, each in tensors.items()
    }
    return (Value("namespace", members=members),)


def _sizes(dataset: Dataset) -> Iterator[tuple[str, Any]]:
    """PyG counts the classes by reading every graph, unless they are in memory."""
    for name in _SIZES:
        if name != "num_classes" or isinstance(dataset, InMemoryDataset):
            with suppress(Exception):  # such as for labels that are no classes
                yield name, getattr(dataset, name)


def describe_input(value: Any, tables: Mapping[int, int]) -> Input:
    """`tables` gives the size of the embedding that was looked up with the integers at an address."""
    if isinstance(value, Data | dict):
        items = value.to_dict() if isinstance(value, Data) else value
        members = {str(key): describe_input(item, tables) for key, item in items.items()}
        return Input("data" if isinstance(value, Data) else "dict", members)
    if not isinstance(value, Tensor):
        return Input("value", value=describe(value, lambda _: None))
    sizes: tuple[int, ...] = ()
    is_sparse = value.layout != torch.strided
    if not (value.is_floating_point() or is_sparse) and value.numel() and value.dim() in (1, 2):
        columns = value.unbind(1) if value.dim() == 2 and value.size(1) <= 32 else [value]
        sizes = tuple(tables.get(each.data_ptr(), max(int(each.max()) + 1, 2)) for each in columns)
    return Input("tensor", {}, tuple(value.shape), str(value.dtype).removeprefix("torch."), is_sparse, sizes)
