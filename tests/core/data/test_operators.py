import numpy as np
import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

from gnnswap.data.operators import FEATURES, Operators, encode


def one(inputs, kernel, strides, outputs, groups):
    return Operators(*(np.array([value]) for value in (inputs, kernel, strides, outputs, groups)))


@pytest.mark.parametrize("groups", [1, 2, 6])
def test_a_convolution_has_the_macs_that_torch_counts(groups):
    with FlopCounterMode(display=False) as counter:
        output = torch.nn.Conv2d(6, 12, (3, 5), (2, 1), groups=groups)(torch.zeros(1, 6, 11, 9))
    node = one((11, 9, 6), (3, 5), (2, 1), (*output.shape[2:], 12), groups)
    assert node.macs().tolist() == [counter.get_total_flops() / 2]


def test_a_matrix_product_has_macs_and_a_pooling_has_none():
    assert one((0, 0, 7), (0, 0), (0, 0), (0, 0, 3), 1).macs().tolist() == [21]
    assert one((8, 8, 4), (2, 2), (2, 2), (4, 4, 4), 0).macs().tolist() == [0]


def test_the_columns_follow_their_names():
    *logged, giga_macs = encode(one((8, 6, 4), (3, 1), (2, 3), (4, 2, 5), 1))[0]
    assert len(logged) + 1 == len(FEATURES)
    assert np.expm1(logged).round().tolist() == [8, 6, 4, 3, 1, 2, 3, 4, 2, 5, 480]
    assert giga_macs * 1e9 == pytest.approx(480)
