import math
from functools import partial

import pytest
import torch
from torch import tensor
from torch.autograd import gradcheck
from torch.testing import assert_close

from gnnswap.compat import scatter as ts
from gnnswap.errors import GnnswapError

INDEX = tensor([2, 0, 2, 4, 0, 2])
SORTED, POINTERS = tensor([0, 0, 2, 2, 2, 3]), tensor([0, 2, 2, 5, 6])
ONE_GROUP = {
    "sum": torch.sum,
    "add": torch.sum,
    "mean": torch.mean,
    "mul": torch.prod,
    "min": torch.min,
    "max": torch.max,
    "std": lambda values: ((values - values.mean()).square().sum() / (max(len(values) - 1, 1) + 1e-6)).sqrt(),
    "logsumexp": lambda values: values.logsumexp(0),
}


def looped(name, src, index, dim, size):
    """`index` has the shape of `src`."""
    src, index = src.movedim(dim, -1), index.movedim(dim, -1)
    result = [
        float(ONE_GROUP[name](values[groups == group])) if group in groups else float(name == "mul")
        for values, groups in zip(src.reshape(-1, 6), index.reshape(-1, 6), strict=True)
        for group in range(size)
    ]
    return src.new_tensor(result).view(*src.shape[:-1], size).movedim(-1, dim)


def values_of(name, *args, **kwargs):
    result = ts.members()[name](*args, **kwargs)
    return result[0] if isinstance(result, tuple) else result


@pytest.mark.parametrize("name", ONE_GROUP)
@pytest.mark.parametrize(
    ("shape", "dim", "index", "spread"),
    [
        ((6,), -1, INDEX, (6,)),
        ((6, 2), 0, INDEX, (6, 1)),
        ((6, 2), 0, INDEX[:, None], (6, 1)),
        ((2, 6), -1, INDEX, (1, 6)),
        ((2, 6, 2), -2, INDEX, (1, 6, 1)),
        ((2, 6, 2), 1, torch.stack([INDEX, SORTED]), (2, 6, 1)),
    ],
)
def test_values_and_gradients(name, shape, dim, index, spread):
    src, full = torch.randn(shape).double(), index.view(spread).expand(shape)
    function = partial(values_of, f"scatter_{name}", index=index, dim=dim)
    assert_close(function(src), looped(name, src, full, dim, 5))
    assert_close(function(src, dim_size=tensor(7)), looped(name, src, full, dim, 7))
    if name == "std":  # which has no gradient in a group of one
        function = partial(function, index=index * 0)
    elif name != "logsumexp":
        assert_close(ts.scatter(src, index, dim, reduce=name), function(src))
    assert gradcheck(function, src.requires_grad_(), fast_mode=True)


@pytest.mark.parametrize("name", ONE_GROUP)
@pytest.mark.parametrize("size", [None, 2])
def test_no_values(name, size):
    result = values_of(f"scatter_{name}", torch.ones(0, 3, requires_grad=True), INDEX[:0], 0, dim_size=size)
    assert result.tolist() == [[name == "mul"] * 3] * (size or 0)
    assert result.requires_grad


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("sum", [8, 3, 5]),
        ("mean", [4, 3, 5]),
        ("mul", [12, 3, 6]),
        ("max", [4, 3, 3]),
        ("min", [1, 3, 2]),
        ("logsumexp", [math.log(math.e**3 + math.e + math.e**4), 3, math.log(math.e**3 + math.e**2)]),
    ],
)
def test_out_takes_part_and_is_written(name, expected):
    def function(src, out=None):
        out = src.new_full((3,), 3) if out is None else out
        return values_of(f"scatter_{name}", src, tensor([0, 0, 2]), 0, out)

    src, out = tensor([1.0, 4, 2]).double(), torch.full((3,), 3.0).double()
    assert function(src, out) is out
    assert out.tolist() == pytest.approx(expected)
    assert gradcheck(function, src.requires_grad_())


@pytest.mark.parametrize(("function", "sign"), [(ts.scatter_max, 1), (ts.scatter_min, -1)])
@pytest.mark.parametrize(
    ("src", "options", "values", "positions"),
    [
        ([5.0, 5, -1], {}, [5, 0, -1], [0, 3, 2]),
        ([4, 5, -1], {}, [5, 0, -1], [1, 3, 2]),
        ([math.nan, 5, math.nan], {}, [5, 0, 0], [1, 3, 3]),
        ([-math.inf, -math.inf, math.inf], {}, [0, 0, math.inf], [3, 3, 2]),
        ([0.0, -1, 2], {"out": torch.zeros(3)}, [0, 0, 2], [3, 3, 2]),
        ([4.0, 5, -1], {"fill_value": 0}, [5, 0, 0], [1, -1, -1]),
    ],
)
def test_positions_of_extremes(function, sign, src, options, values, positions):
    options = {name: value * 1 for name, value in options.items()}
    found, where = function(sign * tensor(src), tensor([0, 0, 2]), **options)
    assert ((sign * found).tolist(), where.tolist()) == (values, positions)


def test_the_first_of_equal_values_gets_the_whole_gradient():
    src = torch.ones(3, requires_grad=True)
    ts.scatter_max(src, tensor([0, 0, 0]))[0].backward()
    assert src.grad.tolist() == [1, 0, 0]


def test_the_mean_of_integers_rounds_down():
    assert ts.scatter_mean(tensor([1, 2, -1, -2]), tensor([0, 0, 1, 1])).tolist() == [1, -2]


def test_the_biased_deviation():
    assert ts.scatter_std(tensor([1.0, 3]), tensor([0, 0]), unbiased=False).item() == pytest.approx(1)


def test_logsumexp_passes_over_masked_values():
    src = tensor([-math.inf, -math.inf, -math.inf, 1000])
    assert ts.scatter_logsumexp(src, tensor([0, 0, 1, 1])).tolist() == [0, 1000]


@pytest.mark.parametrize("name", ["softmax", "log_softmax"])
def test_softmax_of_large_values(name):
    src = torch.randn(6, 2).double() + 1000
    function = partial(values_of, f"scatter_{name}", index=INDEX, dim=0)
    for rows in ([1, 4], [0, 2, 5], [3]):
        assert_close(function(src)[rows], getattr(src[rows], name)(0))
    assert gradcheck(function, src.requires_grad_())


@pytest.mark.parametrize("name", ["sum", "add", "mean", "min", "max"])
@pytest.mark.parametrize(("form", "groups"), [("coo", SORTED), ("csr", POINTERS)])
def test_segments(name, form, groups):
    src = torch.randn(2, 6, 3).double()
    expected = looped(name, src, SORTED.view(1, 6, 1).expand_as(src), 1, 4)
    assert_close(values_of(f"segment_{name}_{form}", src[0], groups), expected[0])
    assert_close(values_of(f"segment_{form}", src, groups[None], reduce=name), expected)
    assert_close(values_of(f"gather_{form}", expected, groups[None]), expected[:, SORTED])


def test_pointers_may_cover_a_part_and_overwrite_out():
    out = torch.full((3,), 99.0)
    _, where = ts.segment_max_csr(tensor([9.0, 1, 2, 3, 9]), tensor([1, 3, 3, 4]), out)
    assert (out.tolist(), where.tolist()) == ([2, 0, 3], [2, 5, 3])


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: ts.scatter(torch.ones(6), INDEX, reduce="median"), ValueError, "median"),
        (lambda: ts.scatter(torch.ones(6), INDEX, dim_size=2), RuntimeError, "out of bounds"),
        (lambda: ts.segment_csr(torch.ones(2, 6), POINTERS.repeat(2, 1)), GnnswapError, "one row"),
        (lambda: ts.gather_csr(torch.ones(4), POINTERS + 1), GnnswapError, "start at 0"),
        (lambda: ts.members()["__getattr__"]("scatter_div")(), GnnswapError, "torch_scatter.scatter_div"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_every_way_to_import_it(repaired):
    outcome = repaired("""
        import torch_scatter
        src, index = torch.ones(2), torch.tensor([0, 0])
        assert torch_scatter.composite.scatter_softmax(src, index).tolist() == [0.5, 0.5]
        from torch_scatter.scatter import scatter_add
        from torch_scatter.utils import broadcast
        assert scatter_add(src, index) == torch_scatter.scatter(src, index) == 2
        assert broadcast(index, torch.ones(2, 3), 0).shape == (2, 3)
    """)
    assert outcome.acted[0] == "torch_scatter"


@pytest.mark.parametrize("name", ["torch_scatter", "torch_sparse", "torch_cluster", "tensorboardX"])
@pytest.mark.parametrize("works", [True, False])
def test_an_installed_package_wins_if_it_imports(repaired, tmp_path, name, works):
    source = "REAL = 1\nclass SummaryWriter: add_scalar = add_scalars = print"
    (tmp_path / f"{name}.py").write_text(source if works else "raise OSError('undefined symbol')")
    outcome = repaired(f"import {name}; assert ('REAL' in vars({name})) is {works}")
    assert outcome.acted == ([] if works else [name])
