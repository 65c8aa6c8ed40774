"""torchsort's `soft_rank`, which installs only with a compiler, on scipy's isotonic regression.

The method is that of Blondel et al., "Fast Differentiable Sorting and Ranking" (ICML 2020): a soft rank
is the Euclidean projection of the scores on the permutahedron of (n, ..., 1).
"""

from typing import Any

import numpy as np
import torch
from scipy.optimize import isotonic_regression
from torch import Tensor

from gnnswap import GnnswapError


def soft_rank(values: Tensor, regularization: str = "l2", regularization_strength: float = 1.0) -> Tensor:
    """Ascending ranks from 1 for each row of `values`, which tend to the true ranks as strength falls."""
    if regularization != "l2":
        raise GnnswapError(f"The stand-in for torchsort has no {regularization!r} regularisation, only 'l2'.")
    return _Projection.apply(values, regularization_strength)


class _Projection(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, scores: Tensor, strength: float) -> Tensor:
        points = (scores.numpy(force=True) / strength).astype(float)
        ranks, ctx.blocks, ctx.strength = np.empty_like(points), np.empty(points.shape, int), strength
        for row, rank, block in zip(points, ranks, ctx.blocks, strict=True):
            order = (-row).argsort(kind="stable")
            fit = isotonic_regression(row[order] - np.arange(len(row), 0, -1), increasing=False)
            rank[order] = row[order] - fit.x
            block[order] = fit.blocks.searchsorted(np.arange(len(row)), "right") - 1
        return torch.from_numpy(ranks).to(scores)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        # Within a pooled block the fit is the block's mean, so the Jacobian centres each block.
        rows = gradient.numpy(force=True).astype(float)
        for row, block in zip(rows, ctx.blocks, strict=True):
            row -= (np.bincount(block, row) / np.bincount(block))[block]
        return torch.from_numpy(rows / ctx.strength).to(gradient), None
