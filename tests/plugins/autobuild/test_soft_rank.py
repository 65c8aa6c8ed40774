import itertools

import pytest
import torch

from gnnswap import GnnswapError
from gnnswap_autobuild.soft_rank import soft_rank


def scores(rows, length, scale=1.0):
    return scale * torch.randn(rows, length, generator=torch.Generator().manual_seed(0), dtype=torch.float64)


def test_weak_regularisation_gives_the_true_ranks():
    values = scores(3, 50)
    assert torch.allclose(
        soft_rank(values, regularization_strength=1e-6), values.argsort().argsort() + 1.0 + 0 * values
    )


@pytest.mark.parametrize("scale", [0.1, 2, 20])
def test_it_is_the_projection_on_the_permutahedron(scale):
    values = scores(20, 5, scale)
    ranks = soft_rank(values)
    corners = torch.tensor(list(itertools.permutations(range(1, 6))), dtype=torch.float64)
    # Inside: the k smallest sum to at least 1 + ... + k, and all of them to exactly that.
    slack = ranks.sort().values.cumsum(1) - torch.arange(1, 6).cumsum(0)
    assert slack.min() > -1e-9
    assert slack[:, -1].abs().max() < 1e-9
    # Nearest: no corner lies on the scores' side of it.
    assert torch.einsum("rn,rcn->rc", values - ranks, corners - ranks[:, None]).max() < 1e-9


def test_ties_share_their_rank():
    assert soft_rank(torch.tensor([[50.0, 0.0, 50.0]])).tolist() == [[2.5, 1.0, 2.5]]


@pytest.mark.parametrize("strength", [0.2, 1.0])
def test_gradient(strength):
    assert torch.autograd.gradcheck(lambda x: soft_rank(x, "l2", strength), scores(2, 12, 3).requires_grad_())


def test_what_it_does_not_compute_raises():
    with pytest.raises(GnnswapError, match="'kl'"):
        soft_rank(scores(1, 3), "kl")
