"""Looking inside a host's call of its layer: the arguments, by name, and copies of them."""

import copy
import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from torch import Tensor, nn
from torch_geometric.data import Data


@dataclass(frozen=True)
class Call:
    """A host's call of one of its layers."""

    args: tuple[Any, ...]
    kwargs: dict[str, Any]


def bind(original: nn.Module, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> inspect.BoundArguments:
    return inspect.signature(original.forward).bind(*args, **kwargs)


def detached(value: Any) -> Any:
    """A copy that a layer may write to, outside any autograd graph."""
    if isinstance(value, Tensor):
        return value.detach().clone()
    if isinstance(value, Data):
        return copy.copy(value).apply(detached)
    if type(value) in (tuple, list):
        return type(value)(map(detached, value))
    if isinstance(value, dict):
        return {key: detached(item) for key, item in value.items()}
    return value


def node_rows(output: Any) -> Tensor:
    """The node features in what a layer returned: a tensor, a batch, or a tuple that starts with one."""
    if isinstance(output, tuple | list):
        return node_rows(output[0])
    return output.x if isinstance(output, Data) else output
