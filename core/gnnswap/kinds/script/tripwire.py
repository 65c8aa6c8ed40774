"""Noticing what a script writes to weights that have been replaced.

It can reach them through a shared MLP, or through a list that it made before the swap. They are never
trained, so putting saved or averaged values back would leave no trace. One of their numbers is therefore
changed at each training call, as training would change it.
"""

import math
from collections.abc import Sequence
from typing import Literal

import torch
from torch import nn

Write = Literal["reset", "start restored", "other"]


class Tripwire:
    def __init__(self, weights: Sequence[nn.Parameter]) -> None:
        self._weights = sorted(weights, key=lambda weight: -weight.numel())
        self._values = self._sample()
        self.is_loading = False
        """A checkpoint is loaded, which has the new layer's weights and perhaps a shared MLP's."""
        self._starts, self._moves = self._values[:1], 0

    def written(self) -> Write | None:
        """What has been done to the weights since the last look."""
        before, self._values = self._values, self._sample()
        if self.is_loading:
            self.is_loading = False
            return None
        same = [
            math.isclose(a, b, rel_tol=1e-4, abs_tol=1e-7) for a, b in zip(before, self._values, strict=True)
        ]
        if not all(same[1:]):
            self._starts += self._values[:1]
            return "reset"
        return None if all(same) else "start restored" if self._values[0] in self._starts else "other"

    def move(self) -> None:
        if self._weights and self._weights[0].numel() > 1:
            self._moves += 1
            first = self._weights[0].data[(0,) * self._weights[0].dim()]
            self._values[0] = first.fill_(2 + self._moves % 97 / 16).item()

    @torch.no_grad()
    def _sample(self) -> list[float]:
        return [value for weight in self._weights for value in weight.flatten()[:8].tolist()]
