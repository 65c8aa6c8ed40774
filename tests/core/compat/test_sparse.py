import pickle

import numpy as np
import pytest
import scipy.sparse
import torch
from torch import tensor
from torch.autograd import gradcheck
from torch.testing import assert_close

from gnnswap.compat import coo, sparse
from gnnswap.compat.sparse import SparseTensor
from gnnswap.errors import GnnswapError

# Unsorted, with an empty row and an empty column.
INDEX = tensor([[3, 0, 1, 0, 3, 1], [2, 1, 1, 4, 0, 0]])
VALUES = tensor([1.5, -2, 3, 4, -5, 6]).double()
ROWS, COLUMNS = tensor([[2], [3], [4], [5]]), tensor([[0.5, 2, 3, 4, 5]]).double()
PICKED, MASK = tensor([3, 0, 3, 2]), tensor([True, False, True, True])
TWICE = (tensor([[1, 0, 1], [1, 2, 1]]), tensor([2.0, 5, 4]))


def matrix(values=VALUES):
    return SparseTensor.from_edge_index(INDEX, values, (4, 5))


def dense(values=VALUES):
    return values.new_zeros(4, 5, *values.shape[1:]).index_put(tuple(INDEX), values)


def with_diagonal(d, value, k=0):
    return d.diagonal_scatter(torch.zeros_like(d.diagonal(k)) + value, k)


def symmetric(d):
    square = torch.cat([d, d.new_zeros(1, 5)])
    return square + square.T


OPERATIONS = {
    "transpose": (lambda a: a.t(), None),
    "rows": (lambda a: a[PICKED], None),
    "columns": (lambda a: a.index_select(-1, PICKED), None),
    "mask": (lambda a: a[MASK], None),
    "slices": (lambda a: a[1:, :-1], None),
    "ellipsis": (lambda a: a[..., PICKED], None),
    "narrow": (lambda a: a.narrow(1, 1, 3), None),
    "permute": (lambda a: a.permute(PICKED), lambda d: d[PICKED][:, PICKED]),
    "sum": (lambda a: a.sum(), None),
    "column sums": (lambda a: a.sum(0), None),
    "row sums": (lambda a: a.sum(dim=-1), None),
    "row means": (lambda a: a.mean(1), lambda d: d.sum(1) / (d != 0).sum(1).clamp(min=1)),
    "row maxima": (lambda a: a.max(1), lambda d: d.where(d != 0, -torch.inf).amax(1).nan_to_num(neginf=0)),
    "integer factors": (lambda a: a * ROWS, None),
    "factors on the left": (lambda a: COLUMNS * a, None),
    "terms": (lambda a: a + COLUMNS, lambda d: (d + COLUMNS) * (d != 0)),
    "sum of two": (lambda a: a + a[PICKED], None),
    "product": (lambda a: a @ a.t(), None),
    "dense product": (lambda a: a @ COLUMNS.T, None),
    "symmetric": (lambda a: a.to_symmetric(), symmetric),
    "diagonal": (lambda a: a.get_diag(), torch.diagonal),
    "no diagonal": (lambda a: a.remove_diag(), lambda d: with_diagonal(d, 0)),
    "loops": (lambda a: a.set_diag(), lambda d: with_diagonal(d, 1)),
    "given diagonal": (lambda a: a.set_diag(VALUES[:4], 1), lambda d: with_diagonal(d, VALUES[:4], 1)),
    "lower diagonal": (lambda a: a.fill_diag(2.0, -1), lambda d: with_diagonal(d, 2, -1)),
    "stacked": (lambda a: sparse.cat([a, a[:2]], 0), lambda d: torch.cat([d, d[:2]])),
    "side by side": (lambda a: sparse.cat([a, a], -1), lambda d: torch.cat([d, d], 1)),
    "blocks": (lambda a: sparse.cat([a, a.t()], (0, 1)), lambda d: torch.block_diag(d, d.T)),
}


@pytest.mark.parametrize("name", OPERATIONS)
def test_values_and_gradients_match_a_dense_matrix(name):
    operation, reference = OPERATIONS[name]
    assert_close(operation(matrix()).to_dense(), (reference or operation)(dense()))
    assert gradcheck(lambda values: operation(matrix(values)).to_dense(), VALUES.clone().requires_grad_())


@pytest.mark.parametrize(
    "operation",
    [
        lambda a: a[PICKED],
        lambda a: a[:, PICKED],
        lambda a: a[..., 1:],
        lambda a: a.sum(0),
        lambda a: a.sum(-2),
    ],
)
def test_values_with_more_dimensions(operation):
    values = torch.randn(6, 3)
    assert_close(operation(matrix(values)).to_dense(), operation(dense(values)))


def test_a_reduction_over_the_values_own_dimension_gives_one_number_an_entry():
    wide = matrix(torch.randn(6, 3))
    assert_close(wide.sum(2), wide.coo()[2].sum(1))
    assert (wide.sizes(), wide.nnz(), wide.numel()) == ([4, 5, 3], 6, 18)


@pytest.mark.parametrize("reduce", ["sum", "mean", "min", "max"])
@pytest.mark.parametrize("values", [VALUES, None])
def test_matmul_reduces_the_entries_of_each_row(reduce, values):
    other, weights = torch.randn(2, 5, 3).double(), dense(VALUES * 0 + 1 if values is None else values)
    expected = other.new_zeros(2, 4, 3)
    for row in (0, 1, 3):
        products = (other * weights[row, :, None])[:, weights[row] != 0]
        expected[:, row] = getattr(torch, {"min": "amin", "max": "amax"}.get(reduce, reduce))(products, 1)
    assert_close(matrix(values).matmul(other, reduce), expected)
    assert gradcheck(lambda x: matrix(values).matmul(x, reduce), other.requires_grad_(), fast_mode=True)


def test_a_matrix_without_values_stays_without():
    bare = matrix(None)
    assert not any(
        each.has_value() for each in (bare @ bare.t(), bare.fill_diag(2), bare + bare, bare[PICKED])
    )
    assert (bare.sum(1).tolist(), bare.mean(1).tolist()) == ([2, 2, 0, 2], [1, 1, 1, 1])
    assert_close((bare * COLUMNS).to_dense(), (dense() != 0) * COLUMNS)


def test_layouts_match_scipy():
    a = matrix()
    for ours, theirs in (
        (a.csr(), scipy.sparse.csr_matrix(dense())),
        (a.csc(), scipy.sparse.csc_matrix(dense())),
    ):
        assert [part.tolist() for part in ours] == [
            list(theirs.indptr),
            list(theirs.indices),
            list(theirs.data),
        ]
    assert a.storage.colptr().equal(a.csc()[0])
    assert a.coo()[2][a.storage.csr2csc()].equal(a.csc()[2])
    assert a.masked_select_nnz(a.csc()[2] > 0, "csc").to_dense().equal(dense().relu())


@pytest.mark.filterwarnings("ignore:Sparse CSR")
@pytest.mark.parametrize(
    "convert",
    [
        lambda a: SparseTensor.from_dense(a.to_dense()),
        lambda a: SparseTensor.from_dense(a.to_torch_sparse_csr_tensor().to_dense()),
        lambda a: SparseTensor.from_scipy(a.to_scipy(layout="csc")),
        lambda a: SparseTensor.from_torch_sparse_coo_tensor(a.to_torch_sparse_coo_tensor()),
        lambda a: SparseTensor(None, *a.csr()),
        lambda a: SparseTensor.from_edge_index(INDEX, VALUES, None, False),
        lambda a: a.set_value(a.csc()[2], layout="csc"),
        lambda a: a.clone().detach().cpu().float().to(torch.float64),
        lambda a: pickle.loads(pickle.dumps(a)),
    ],
)
def test_round_trips(convert):
    assert convert(matrix()) == matrix() != matrix(-VALUES)


@pytest.mark.parametrize(("op", "merged"), [("add", 6), ("mean", 3), ("min", 2), ("max", 4)])
def test_coalesce(op, merged):
    assert [part.tolist() for part in coo.coalesce(*TWICE, 2, 3, op)] == [[[0, 1], [2, 1]], [5, merged]]
    assert coo.coalesce(TWICE[0], None, 2, 3, op)[1] is None


def test_duplicates_stay_until_they_are_coalesced():
    a = SparseTensor.from_edge_index(*TWICE)
    assert a[tensor([1])].coo()[2].tolist() == [2, 4]
    assert (a @ torch.ones(3, 1)).tolist() == [[5], [6]]
    assert SparseTensor.from_scipy(a.to_scipy()) == a.coalesce()
    assert [part.tolist() for part in coo.transpose(*TWICE, 2, 3)] == [[[1, 2], [1, 0]], [6, 5]]


def test_the_products_of_index_and_value():
    other = torch.randn(5, 2).double()
    assert_close(coo.spmm(INDEX, VALUES, 4, 5, other), dense() @ other)
    assert_close(coo.spmm(INDEX, VALUES, m=4, n=5, matrix=other), dense() @ other)
    assert_close(coo.spmm(INDEX, VALUES, 4, other[:, 0]), dense() @ other[:, :1])
    index, values = coo.spspmm(INDEX, VALUES, INDEX.flip(0), VALUES, 4, 5, 4)
    expected = (dense() @ dense().T).to_sparse()
    assert_close((index, values), (expected.indices(), expected.values()))
    assert np.array_equal(SparseTensor.eye(2, 3).to_dense(), np.eye(2, 3))


def test_no_entries():
    empty = SparseTensor.from_edge_index(INDEX[:, :0], VALUES[:0], (4, 4))
    assert (empty @ matrix()).coalesce().nnz() == empty[PICKED].nnz() == 0
    assert (empty @ torch.ones(4, 1)).tolist() == [[0]] * 4
    assert_close(empty.set_diag().to_dense(), torch.eye(4).double())


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: coo.coalesce(INDEX, VALUES, 4, 4), ValueError, "outside"),
        (lambda: SparseTensor.from_edge_index(INDEX, None, (3, 5)), ValueError, "outside"),
        (lambda: matrix(torch.ones(7)), ValueError, "7 values"),
        (lambda: matrix() @ torch.ones(6, 2), ValueError, "5 rows"),
        (lambda: matrix() * torch.ones(4, 5), ValueError, "Size mismatch"),
        (lambda: matrix().matmul(matrix().t(), "max"), NotImplementedError, "only sum"),
        (lambda: matrix() * matrix(), GnnswapError, "entry by entry"),
        (lambda: matrix().sample_adj(PICKED, 2), GnnswapError, "SparseTensor.sample_adj"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call()


GRAPH = """
    from torch_geometric.typing import SparseTensor as ImportedBefore
    from torch_sparse import SparseTensor
    edges = torch.tensor([[0, 2, 1, 3, 3, 0], [1, 1, 2, 0, 2, 3]])
    x, weights = torch.randn(5, 3, requires_grad=True), torch.rand(6)
"""


@pytest.mark.parametrize(
    ("layer", "weights"),
    [
        ("GCNConv(3, 2)", "None"),
        ("GCNConv(3, 2)", "weights"),
        ("SAGEConv(3, 2)", "None"),
        ("SAGEConv(3, 2, aggr='max')", "None"),
        ("GraphConv(3, 2)", "weights"),
        ("GATConv(3, 2, heads=2)", "None"),
        ("GINConv(torch.nn.Linear(3, 2))", "None"),
        ("APPNP(2, 0.1)", "weights"),
    ],
)
def test_pyg_layers_give_what_they_give_for_an_edge_list(repaired, layer, weights):
    outcome = repaired(
        GRAPH,
        f"""
        layer, weights = pyg.nn.{layer}, {weights}
        ours = layer(x, SparseTensor.from_edge_index(edges, weights, (5, 5)).t())
        theirs = layer(x, edges, *([] if weights is None else [weights]))
        close(ours, theirs)
        close(*(torch.autograd.grad(each.square().sum(), x) for each in (ours, theirs)))
        """,
    )
    assert outcome.acted == ["torch_sparse"]


def test_pyg_converts_batches_and_saves_it(repaired):
    outcome = repaired(
        GRAPH,
        """
        data = pyg.transforms.ToSparseTensor()(pyg.data.Data(x, edges, edge_weight=weights))
        assert isinstance(data.adj_t, ImportedBefore) and not pyg.typing.WITH_TORCH_SPARSE
        expected = torch.zeros(5, 5).index_put((edges[1], edges[0]), weights)
        close(data.adj_t.to_dense(), expected)
        batch = pyg.data.Batch.from_data_list([data, data]).to("cpu")
        close(batch.adj_t.to_dense(), torch.block_diag(expected, expected))
        assert batch.num_edges == 12 and batch[1].adj_t == data.adj_t
        torch.save(data, "data.pt")
        assert torch.load("data.pt").adj_t == data.adj_t
        """,
    )
    assert outcome.acted == ["torch_sparse", "torch.load of plain data"]
