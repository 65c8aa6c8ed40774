import pytest

from gnnswap import Incompatible, InputError
from gnnswap_flowerformer.recipe import OPTIONS
from gnnswap_flowerformer.refusals import check
from support.flowerformer_graphs import chains, dags


@pytest.mark.parametrize(
    ("dataset", "recipe", "error", "remedy"),
    [
        (dags(), {"width": 20}, InputError, "multiple of 8"),
        (dags(), {"cells": 2}, Incompatible, "Use cells=1"),
        (dags(12), {"checkpoint": "best"}, Incompatible, "Use checkpoint=last"),
        (chains(40, 1000), {"width": 2**16}, Incompatible, "Lower batch_size, width or layers"),
    ],
)
def test_what_cannot_work_is_refused_before_training(dataset, recipe, error, remedy):
    with pytest.raises(error, match=remedy):
        check(dataset, {**{option.name: option.default for option in OPTIONS}, **recipe})
