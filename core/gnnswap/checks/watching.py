"""Recording the starting weights and the batches of a run, so that two runs can be compared."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch_geometric.data import Data

from gnnswap.layers.info import Slot
from gnnswap.swap.patch import Swap


class Watch:
    """Hashes the weights at the first training step, and the inputs of every step."""

    def __init__(self) -> None:
        self.weights: dict[str, str] = {}
        self.batches: list[str] = []
        self._depth = 0

    def attach(self, model: nn.Module, slots: Mapping[str, Slot]) -> None:
        inside = {id(part) for name in slots for part in model.get_submodule(name).modules()}
        outside = {name: part for name, part in model.named_modules() if id(part) not in inside}

        def entering(module: nn.Module, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
            self._depth += 1
            if self._depth == 1 and module.training and torch.is_grad_enabled():
                self.weights = self.weights or {
                    f"{name}.{key}".lstrip("."): fingerprint(weight.detach())
                    for name, part in outside.items()
                    for key, weight in part.named_parameters(recurse=False)
                    if not nn.parameter.is_lazy(weight)
                }
                self.batches.append(fingerprint([args, kwargs]))

        def leaving(*call: Any) -> None:
            self._depth -= 1

        for part in outside.values():
            part.register_forward_pre_hook(entering, with_kwargs=True)
            part.register_forward_hook(leaving, always_call=True)


@dataclass(frozen=True, kw_only=True)
class WatchedSwap(Swap):
    watch: Watch

    def install(self, model: nn.Module, slots: dict[str, Slot]) -> None:
        super().install(model, slots)
        self.watch.attach(model, slots)


def fingerprint(value: Any) -> str:
    return hashlib.sha256(b"|".join(_contents(value))).hexdigest()


def _contents(value: Any) -> Iterator[bytes]:
    """The bytes of the arrays in `value`, except those that the model computed."""
    if isinstance(value, Tensor) and not value.requires_grad:
        yield value.to_dense().double().numpy().tobytes()
    elif isinstance(value, np.ndarray):
        yield value.tobytes()
    elif isinstance(value, Data):
        yield from _contents(value.to_dict())
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _contents(item)
