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
    return torch.stack([_Projection.apply(row) for row in values / regularization_strength])


class _Projection(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, scores: Tensor) -> Tensor:
        points = scores.detach().cpu().double().numpy()
        order = np.argsort(-points, kind="stable")
        fit = isotonic_regression(points[order] - np.arange(len(points), 0, -1), increasing=False)
        sizes = np.diff(fit.blocks)
        ranks, block = np.empty_like(points), np.empty_like(order)
        ranks[order] = points[order] - fit.x
        block[order] = np.repeat(np.arange(len(sizes)), sizes)
        ctx.block, ctx.sizes = block, sizes
        return torch.from_numpy(ranks).to(scores)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        # Within a pooled block the fit is the block's mean, so the Jacobian centres each block.
        flat = gradient.cpu().double().numpy()
        means = np.bincount(ctx.block, flat) / ctx.sizes
        return torch.from_numpy(flat - means[ctx.block]).to(gradient)
