"""The functions of `torch_sparse` that take an index and its values, in plain torch."""

import functools
from typing import Any

import torch
from torch import Tensor

from gnnswap.compat.scatter import scatter

Pair = tuple[Tensor, Any]


def check_bounds(row: Tensor, col: Tensor, m: int, n: int) -> None:
    if len(row) and (row.max() >= m or col.max() >= n):
        raise ValueError(f"An entry lies outside the sparse matrix of {m} by {n}.")


def matches(keys: Tensor, wanted: Tensor, size: int) -> tuple[Tensor, Tensor]:
    """Every pair of a position in `wanted` and a position in `keys` that hold the same number."""
    lengths = torch.bincount(keys, minlength=int(size))
    repeats = lengths[wanted]
    left = torch.repeat_interleave(repeats)
    within = torch.arange(len(left), device=left.device) - (repeats.cumsum(0) - repeats)[left]
    return left, keys.argsort(stable=True)[(lengths.cumsum(0) - lengths)[wanted][left] + within]


def coalesce(
    index: Tensor, value: Tensor | None, m: Any, n: Any, op: str = "add", fill_value: float | None = None
) -> Pair:
    """Older versions took a `fill_value`, from which each reduction started."""
    if not index.size(1):
        return index, value
    m, n = (int(at.max()) + 1 if size is None else int(size) for size, at in zip((m, n), index, strict=True))
    check_bounds(index[0], index[1], m, n)
    keys, position = torch.unique(index[0] * n + index[1], return_inverse=True)
    merged = None
    if value is not None:
        start = None if fill_value is None else value.new_full((len(keys), *value.shape[1:]), fill_value)
        merged = scatter(value, position, 0, start, len(keys), op)
    return torch.stack([keys // n, keys % n]), merged


def transpose(index: Tensor, value: Tensor | None, m: int, n: int, coalesced: bool = True) -> Pair:
    return coalesce(index.flip(0), value, n, m) if coalesced else (index.flip(0), value)


def eye(m: int, dtype: Any = None, device: Any = None) -> Pair:
    return torch.arange(m, device=device).repeat(2, 1), torch.ones(m, dtype=dtype, device=device)


def spmm(index: Tensor, value: Tensor, m: int, n: Any = None, matrix: Any = None) -> Tensor:
    """Before version 0.4 there was no `n`."""
    matrix = n if matrix is None else matrix
    matrix = matrix if matrix.dim() > 1 else matrix.unsqueeze(-1)
    return scatter(matrix.index_select(-2, index[1]) * value.unsqueeze(-1), index[0], -2, None, m)


def spspmm(
    indexA: Tensor, valueA: Any, indexB: Tensor, valueB: Any, m: int, k: int, n: int, coalesced: bool = False
) -> Pair:
    left, right = matches(indexB[0], indexA[1], k)
    factors = [value[at] for value, at in ((valueA, left), (valueB, right)) if value is not None]
    products = functools.reduce(torch.mul, factors) if factors else None
    return coalesce(torch.stack([indexA[0][left], indexB[1][right]]), products, m, n)
