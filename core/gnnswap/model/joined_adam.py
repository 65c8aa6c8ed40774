"""Adam on a few long tensors, in place of one short tensor for each weight.

On a CPU, torch makes about ten calls for each weight tensor in each step. Adam treats every number on its
own, so joining the tensors changes no bit.
"""

import importlib
import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from unittest import mock

import torch
from torch import Tensor, nn

_ALIGNMENT = 16
"""In numbers. Each weight starts on 64 bytes, as torch's own do: matrix products can depend on that."""


class _Joined:
    """One optimiser's weights and state. Each tensor becomes a view of a long one, so both stay current."""

    def __init__(self, columns: Sequence[Sequence[Tensor]], steps: Sequence[Tensor]) -> None:
        weights = columns[0]
        sizes = [weight.numel() + -weight.numel() % _ALIGNMENT for weight in weights]
        places = list(zip(weights, itertools.accumulate(sizes, initial=0), strict=False))

        def views(whole: Tensor) -> list[Tensor]:
            return [whole[at : at + weight.numel()].view_as(weight) for weight, at in places]

        *self._wholes, self._gradient = (weights[0].new_zeros(sum(sizes)) for _ in range(len(columns) + 1))
        self._gradients, self._steps = views(self._gradient), torch.stack(list(steps))
        tensors = [*itertools.chain(*columns, steps)]
        homes = itertools.chain(*map(views, self._wholes), self._steps)
        for tensor, home in zip(tensors, homes, strict=True):
            tensor.data = home.copy_(tensor)
        self.addresses = [*map(Tensor.data_ptr, tensors)]

    @property
    def in_step(self) -> bool:
        return len(set(self._steps.tolist())) == 1

    def step(self, adam: Callable[..., None], gradients: list[Tensor], options: dict[str, Any]) -> None:
        torch._foreach_copy_(self._gradients, gradients)
        weights, means, squares = self._wholes
        adam([weights], [self._gradient], [means], [squares], [], [self._steps[0].clone()], **options)
        self._steps += 1


@contextmanager
def joining(run: object, model: nn.Module) -> Iterator[None]:
    module: Any = importlib.import_module("torch.optim.adam")  # `torch.optim` deletes that attribute
    adam, groups = module.adam, dict[Tensor, _Joined]()

    def step(weights: list[Tensor], gradients: list[Tensor], *state: list[Tensor], **options: Any) -> None:
        means, squares, largest_squares, steps = state
        addresses = [*map(Tensor.data_ptr, itertools.chain(weights, means, squares, steps))]
        joined = groups.get(weights[0]) if weights else None
        if not (joined and joined.addresses == addresses and joined.in_step):
            if largest_squares or options["fused"] or not _can_join(weights, steps):
                return adam(weights, gradients, *state, **options)
            joined = groups[weights[0]] = _Joined((weights, means, squares), steps)
        joined.step(adam, gradients, options)

    try:
        with mock.patch.object(module, "adam", step):
            yield
    finally:
        for weight in model.parameters() if groups else ():
            weight.data = weight.data.clone()  # a stored view would bring all of its long tensor


def _can_join(weights: Sequence[Tensor], steps: Sequence[Tensor]) -> bool:
    """A weight that missed a step, for want of a gradient, has another bias correction from then on."""
    plain = all(each.is_cpu and each.is_contiguous() and each.dtype == torch.float32 for each in weights)
    return plain and len({step.item() for step in steps}) == 1
