import numpy as np
import pytest

from gnnswap_flowerformer.splits import split_of_order


@pytest.mark.parametrize(
    ("graphs", "pool", "size", "expected"),
    [
        (26_206, 13_103, 0.01, (131, 40, 13_063)),
        (15_625, 7_813, 0.01, (78, 40, 7_772)),
        (56_968, 5_896, 0.01, (58, 40, 51_032)),
        (1_218, 5_896, 0.1, (60, 40, 569)),
        (100, 0, 1.0, (50, 10, 40)),
        (1_000, 0, 800, (800, 40, 160)),
    ],
)
def test_sizes(graphs, pool, size, expected):
    split = split_of_order(np.arange(graphs), {"pool": pool, "train_size": size})
    parts = (split.train, split.validation, split.test)
    assert tuple(map(len, parts)) == expected
    assert len(np.unique(np.concatenate(parts))) == sum(expected)


@pytest.mark.checkout("flowerformer")
def test_the_seed_or_the_option_picks_the_upstreams_permutation(launcher):
    found = launcher.call("support.flowerformer_probes:splits")
    assert found["21 on nb201"] == list(range(250))
    assert found["21 on other data"] == np.random.RandomState(21).permutation(500)[:250].tolist()
    assert found["21 on a file of cells"] == found["21 on other data"]
    assert found["pinned"] == found["2021"] == np.random.RandomState(2021).permutation(500)[:250].tolist()
    assert found["grouped and pinned"][0] == found["grouped and pinned"][1] != found["pinned"]
