"""The three weight quantisers of Qua2SeDiMo (Mills et al., 2025), for all of a layer's channels at once."""

from dataclasses import dataclass

import torch
from torch import Tensor

_POWER = 2.4
"""Of the error that the authors minimise and record."""
_HALF_BYTES = 2
_LLOYD_STEPS = 15


@dataclass(frozen=True)
class Quantised:
    weight: Tensor
    bits: int
    size: int
    """In bytes, at half precision."""
    quantised_size: int
    """With its scales or centroids."""
    error: float
    """Each output channel's mean error, summed."""


def quantise(weight: Tensor, setting: str) -> Quantised:
    """`mse` is a uniform grid a channel, `kmeans` a codebook a channel, `kmeans_all` one a layer."""
    method, _, digits = setting.partition("-")
    bits, rows = int(digits), weight.flatten(1)
    if method == "mse":
        result, stored = _uniform(rows, 2**bits), 2 * len(rows)
    else:
        groups = rows if method == "kmeans" else rows.reshape(1, -1)
        result, stored = _kmeans(groups, 2**bits).reshape(rows.shape), 2**bits * len(groups)
    return Quantised(
        weight=result.reshape(weight.shape),
        bits=bits,
        size=_HALF_BYTES * rows.numel(),
        quantised_size=bits * rows.numel() // 8 + _HALF_BYTES * stored,
        error=float(_error(result, rows).sum()),
    )


def _error(result: Tensor, rows: Tensor) -> Tensor:
    return (result - rows).abs().pow(_POWER).mean(-1)


def _uniform(rows: Tensor, levels: int) -> Tensor:
    """For each row, the best of ten grids that span from all to a tenth of its range."""
    share = torch.linspace(1, 0.1, 10)[:, None, None]
    low, high = share * rows.amin(1, keepdim=True), share * rows.amax(1, keepdim=True)
    step = (high - low) / (levels - 1)
    zero = (-low / step).round()
    grids = (((rows / step).round() + zero).clamp(0, levels - 1) - zero) * step
    return grids[_error(grids, rows).argmin(0), torch.arange(len(rows))]


def _kmeans(rows: Tensor, levels: int) -> Tensor:
    """Lloyd's algorithm on each row, started from its quantiles so that nothing is random."""
    rows = rows.contiguous()
    centres = rows.quantile((torch.arange(levels) + 0.5) / levels, dim=1).T.contiguous()
    for _ in range(_LLOYD_STEPS):
        nearest = torch.searchsorted((centres[:, 1:] + centres[:, :-1]) / 2, rows)
        centres = centres.scatter_reduce(1, nearest, rows, "mean", include_self=False)
    return centres.gather(1, nearest)
