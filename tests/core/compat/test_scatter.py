import pytest
import torch

from gnnswap.compat.scatter import scatter
from gnnswap.errors import GnnswapError

VALUES, INDEX = torch.tensor([[1.0, 2, 6], [-3, -5, 7]]), torch.tensor([0, 0, 2])


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({}, [[3, 0, 6], [-8, 0, 7]]),
        ({"reduce": "mean", "dim_size": 4}, [[1.5, 0, 6, 0], [-4, 0, 7, 0]]),
        ({"reduce": "max"}, [[2, 0, 6], [-3, 0, 7]]),
        ({"reduce": "min"}, [[1, 0, 6], [-5, 0, 7]]),
    ],
)
def test_it_reduces_the_last_dimension_and_leaves_empty_groups_zero(arguments, expected):
    assert scatter(VALUES, INDEX, **arguments).tolist() == expected


def test_what_it_does_not_cover_raises():
    with pytest.raises(GnnswapError, match="beyond"):
        scatter(VALUES, INDEX, out=torch.zeros(2, 3))
