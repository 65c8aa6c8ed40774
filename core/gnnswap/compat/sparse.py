"""The common parts of `torch_sparse` in plain torch: its functions, and `SparseTensor`."""

import builtins
import functools
import sys
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gnnswap.compat.repairs import lacking
from gnnswap.compat.scatter import scatter

Pair = tuple[Tensor, Any]


def coalesce(index: Tensor, value: Tensor | None, m: int, n: int, op: str = "add") -> Pair:
    keys, position = torch.unique(index[0] * int(n) + index[1], return_inverse=True)
    merged = None if value is None else scatter(value, position, 0, None, len(keys), op)
    return torch.stack([keys // builtins.max(int(n), 1), keys % builtins.max(int(n), 1)]), merged


def transpose(index: Tensor, value: Tensor | None, m: int, n: int, coalesced: bool = True) -> Pair:
    return coalesce(index.flip(0), value, n, m) if coalesced else (index.flip(0), value)


def eye(m: int, dtype: Any = None, device: Any = None) -> Pair:
    return torch.arange(m, device=device).repeat(2, 1), torch.ones(m, dtype=dtype, device=device)


def spmm(index: Tensor, value: Tensor, m: int, *rest: Any) -> Tensor:
    """`rest` is `n, matrix` or, before version 0.4, just `matrix`."""
    matrix = rest[-1] if rest[-1].dim() > 1 else rest[-1].unsqueeze(-1)
    return scatter(matrix.index_select(-2, index[1]) * value.unsqueeze(-1), index[0], -2, None, m)


def spspmm(
    indexA: Tensor, valueA: Any, indexB: Tensor, valueB: Any, m: int, k: int, n: int, coalesced: bool = False
) -> Pair:
    order = indexB[0].argsort(stable=True)
    lengths = torch.bincount(indexB[0], minlength=int(k))
    repeats = lengths[indexA[1]]
    left = torch.repeat_interleave(repeats)
    within = torch.arange(len(left), device=left.device) - (repeats.cumsum(0) - repeats)[left]
    right = order[(lengths.cumsum(0) - lengths)[indexA[1]][left] + within]
    factors = [value[at] for value, at in ((valueA, left), (valueB, right)) if value is not None]
    products = functools.reduce(torch.mul, factors) if factors else None
    return coalesce(torch.stack([indexA[0][left], indexB[1][right]]), products, m, n)


class _Storage:
    def __init__(self, row: Tensor, col: Tensor, value: Tensor | None, sizes: tuple[int, int]) -> None:
        self._row, self._col, self._value, self._sizes = row, col, value, sizes

    def row(self) -> Tensor:
        return self._row

    def col(self) -> Tensor:
        return self._col

    def value(self) -> Tensor | None:
        return self._value

    def has_value(self) -> bool:
        return self._value is not None

    def rowcount(self) -> Tensor:
        return torch.bincount(self._row, minlength=self._sizes[0])

    def colcount(self) -> Tensor:
        return torch.bincount(self._col, minlength=self._sizes[1])

    def rowptr(self) -> Tensor:
        return nn.functional.pad(self.rowcount().cumsum(0), (1, 0))


class SparseTensor:
    """Entries are sorted by row and then column. Without values, each counts as 1."""

    def __init__(
        self,
        row: Any = None,
        rowptr: Any = None,
        col: Any = None,
        value: Any = None,
        sparse_sizes: Any = None,
        is_sorted: bool = False,
        trust_data: bool = False,
    ) -> None:
        row = torch.repeat_interleave(rowptr.diff()) if row is None else row
        given = sparse_sizes or (None if rowptr is None else len(rowptr) - 1, None)
        m, n = (
            int(at.max()) + 1 if size is None and len(at) else int(size or 0)
            for size, at in zip(given, (row, col), strict=True)
        )
        order = slice(None) if is_sorted else (row * n + col).argsort(stable=True)
        self.storage = _Storage(row[order], col[order], None if value is None else value[order], (m, n))

    @classmethod
    def from_edge_index(
        cls, edge_index: Tensor, edge_attr: Any = None, sparse_sizes: Any = None, **flags: bool
    ) -> "SparseTensor":
        return cls(edge_index[0], None, edge_index[1], edge_attr, sparse_sizes)

    @classmethod
    def from_dense(cls, mat: Tensor, has_value: bool = True) -> "SparseTensor":
        row, col = (mat.abs().flatten(2).sum(2) if mat.dim() > 2 else mat).nonzero().T
        return cls(row, None, col, mat[row, col] if has_value else None, mat.shape[:2])

    @classmethod
    def from_torch_sparse_coo_tensor(cls, mat: Tensor, has_value: bool = True) -> "SparseTensor":
        mat = mat.coalesce()
        return cls.from_edge_index(mat.indices(), mat.values() if has_value else None, mat.shape[:2])

    @classmethod
    def from_scipy(cls, mat: Any, has_value: bool = True) -> "SparseTensor":
        mat = mat.tocoo()
        index = torch.from_numpy(np.stack([mat.row, mat.col])).long()
        return cls.from_edge_index(index, torch.from_numpy(mat.data) if has_value else None, mat.shape)

    @classmethod
    def eye(
        cls, M: int, N: int | None = None, has_value: bool = True, dtype: Any = None, device: Any = None
    ) -> "SparseTensor":
        index, ones = eye(builtins.min(M, N or M), dtype, device)
        return cls.from_edge_index(index, ones if has_value else None, (M, N or M))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in _UNCOVERED:
            raise AttributeError(f"gnnswap's stand-in for torch_sparse has no SparseTensor.{name}")
        return lacking("torch_sparse")(f"SparseTensor.{name}")

    def coo(self) -> tuple[Tensor, Tensor, Any]:
        return self.storage.row(), self.storage.col(), self.storage.value()

    def csr(self) -> tuple[Tensor, Tensor, Any]:
        return self.storage.rowptr(), *self.coo()[1:]

    def csc(self) -> tuple[Tensor, Tensor, Any]:
        return self.t().csr()

    def sparse_sizes(self) -> tuple[int, int]:
        return self.storage._sizes

    def sparse_size(self, dim: int) -> int:
        return self.sparse_sizes()[dim]

    def sizes(self) -> list[int]:
        return [*self.sparse_sizes(), *self._values().shape[1:]]

    def size(self, dim: int) -> int:
        return self.sizes()[dim]

    def dim(self) -> int:
        return len(self.sizes())

    def nnz(self) -> int:
        return len(self.storage.col())

    numel = nnz

    def has_value(self) -> bool:
        return self.storage.has_value()

    def device(self) -> torch.device:
        return self.storage.col().device

    def dtype(self) -> torch.dtype:
        return self._values().dtype

    def set_value(self, value: Tensor | None, layout: str | None = None) -> "SparseTensor":
        if layout == "csc":
            return self.t().set_value(value).t()
        return SparseTensor(self.storage.row(), None, self.storage.col(), value, self.sparse_sizes(), True)

    def set_value_(self, value: Tensor | None, layout: str | None = None) -> "SparseTensor":
        self.storage = self.set_value(value, layout).storage
        return self

    def fill_value(self, fill_value: float, dtype: Any = None) -> "SparseTensor":
        return self.set_value(torch.full((self.nnz(),), fill_value, dtype=dtype, device=self.device()))

    def fill_value_(self, fill_value: float, dtype: Any = None) -> "SparseTensor":
        return self.set_value_(self.fill_value(fill_value, dtype).storage.value())

    def to(self, *args: Any, **kwargs: Any) -> "SparseTensor":
        values = self._values().to(*args, **kwargs)
        return self._with(self._index().to(values.device), values if self.has_value() else None)

    def cuda(self, *args: Any, **kwargs: Any) -> "SparseTensor":
        return self.to("cuda")

    def cpu(self) -> "SparseTensor":
        return self.to("cpu")

    def float(self) -> "SparseTensor":
        return self.to(torch.float32)

    def clone(self) -> "SparseTensor":
        return self.set_value(self._values().clone() if self.has_value() else None)

    copy = clone

    def detach(self) -> "SparseTensor":
        return self.set_value(self._values().detach() if self.has_value() else None)

    def t(self) -> "SparseTensor":
        return SparseTensor.from_edge_index(
            self._index().flip(0), self.storage.value(), self.sparse_sizes()[::-1]
        )

    def coalesce(self, reduce: str = "sum") -> "SparseTensor":
        return self._with(*coalesce(self._index(), self.storage.value(), *self.sparse_sizes(), reduce))

    def to_symmetric(self, reduce: str = "sum") -> "SparseTensor":
        index, size = self._index(), builtins.max(self.sparse_sizes())
        values = torch.cat([self._values()] * 2) if self.has_value() else None
        return SparseTensor.from_edge_index(
            torch.cat([index, index.flip(0)], 1), values, (size, size)
        ).coalesce(reduce)

    def masked_select_nnz(self, mask: Tensor, layout: str | None = None) -> "SparseTensor":
        if layout == "csc":
            return self.t().masked_select_nnz(mask).t()
        return self._with(self._index()[:, mask], self._values()[mask] if self.has_value() else None)

    def remove_diag(self) -> "SparseTensor":
        return self.masked_select_nnz(self.storage.row() != self.storage.col())

    def set_diag(self, values: Tensor | None = None) -> "SparseTensor":
        rest, (loops, _) = self.remove_diag(), eye(builtins.min(self.sparse_sizes()), device=self.device())
        old = rest._values()
        new = old.new_ones(loops.size(1), *old.shape[1:]) if values is None else values
        return self._with(
            torch.cat([rest._index(), loops], 1), torch.cat([old, new]) if self.has_value() else None
        )

    def fill_diag(self, fill_value: builtins.float) -> "SparseTensor":
        old = self._values()
        return self.set_diag(old.new_full((builtins.min(self.sparse_sizes()), *old.shape[1:]), fill_value))

    def get_diag(self) -> Tensor:
        loops = self.masked_select_nnz(self.storage.row() == self.storage.col())
        return loops.sum(1)[: builtins.min(self.sparse_sizes())]

    def index_select(self, dim: int, idx: Tensor) -> "SparseTensor":
        if dim % 2:
            return self.t().index_select(0, idx).t()
        picker = SparseTensor(
            torch.arange(len(idx), device=idx.device), None, idx, None, (len(idx), self.size(0))
        )
        if self.dim() > 2:  # a product of positions picks the rows of values with more dimensions
            found = picker @ self.set_value(torch.arange(self.nnz(), device=idx.device))
            return found.set_value(self._values()[found._values()])
        return picker @ self

    def __getitem__(self, key: Any) -> "SparseTensor":
        result = self
        for dim, part in enumerate(key if isinstance(key, tuple) else (key,)):
            result = result.index_select(
                dim, torch.arange(self.size(dim), device=self.device())[part].reshape(-1)
            )
        return result

    def _reduce(self, dim: int | None = None, *, reduce: str) -> Tensor:
        if dim is None:
            return getattr(self._values(), reduce)()
        kept = 1 - dim % 2
        return scatter(self._values(), self._index()[kept], 0, None, self.size(kept), reduce)

    sum, mean = (
        functools.partialmethod(_reduce, reduce="sum"),
        functools.partialmethod(_reduce, reduce="mean"),
    )
    min, max = (
        functools.partialmethod(_reduce, reduce="min"),
        functools.partialmethod(_reduce, reduce="max"),
    )

    def mul(self, other: Tensor) -> "SparseTensor":
        """By a column of one factor for each row, or by a row of one for each column."""
        return self.set_value(self._values().to(other.dtype) * self._spread(other))

    def add(self, other: Any) -> "SparseTensor":
        if isinstance(other, Tensor):
            return self.set_value(self._values() + self._spread(other))
        values = (
            torch.cat([self._values(), other._values()]) if self.has_value() and other.has_value() else None
        )
        sizes = tuple(map(builtins.max, self.sparse_sizes(), other.sparse_sizes()))
        return SparseTensor.from_edge_index(
            torch.cat([self._index(), other._index()], 1), values, sizes
        ).coalesce()

    __mul__ = __rmul__ = mul
    __add__ = __radd__ = add

    def matmul(self, other: Any, reduce: str = "sum") -> Any:
        row, col, value = self.coo()
        if isinstance(other, SparseTensor):
            sizes = (self.size(0), self.size(1), other.size(1))
            return SparseTensor.from_edge_index(
                *spspmm(self._index(), value, other._index(), other.storage.value(), *sizes), sizes[::2]
            )
        messages = other.index_select(-2, col)
        return scatter(
            messages if value is None else messages * value.to(other.dtype)[:, None],
            row,
            -2,
            None,
            self.size(0),
            reduce,
        )

    __matmul__ = spmm = spspmm = matmul

    def to_dense(self, dtype: Any = None) -> Tensor:
        values = self._values().to(dtype or self.dtype())
        return values.new_zeros(self.sizes()).index_put(self.coo()[:2], values)

    def to_torch_sparse_coo_tensor(self, dtype: Any = None) -> Tensor:
        return torch.sparse_coo_tensor(
            self._index(), self._values().to(dtype or self.dtype()), self.sizes(), check_invariants=False
        )

    def to_scipy(self, layout: str = "coo", dtype: Any = None) -> Any:
        from scipy.sparse import coo_matrix

        values = self._values().to(dtype or self.dtype()).numpy(force=True)
        return coo_matrix((values, tuple(self._index().numpy(force=True))), self.sparse_sizes()).asformat(
            layout
        )

    def _index(self) -> Tensor:
        return torch.stack(self.coo()[:2])

    def _values(self) -> Tensor:
        value = self.storage.value()
        return torch.ones(self.nnz(), device=self.device()) if value is None else value

    def _with(self, index: Tensor, values: Tensor | None) -> "SparseTensor":
        return SparseTensor.from_edge_index(index, values, self.sparse_sizes())

    def _spread(self, other: Tensor) -> Tensor:
        if other.shape[:2] == (self.size(0), 1):
            return other[self.storage.row(), 0]
        if other.shape[:2] == (1, self.size(1)):
            return other[0, self.storage.col()]
        raise ValueError(
            f"Size mismatch: expected ({self.size(0)}, 1) or (1, {self.size(1)}), not {other.shape}."
        )


_UNCOVERED = (
    "partition",
    "random_walk",
    "sample",
    "sample_adj",
    "saint_subgraph",
    "permute",
    "narrow",
    "reverse_cuthill_mckee",
)
_METHODS = (
    "add fill_diag get_diag index_select masked_select_nnz matmul max mean min mul remove_diag set_diag sum t"
)


def members() -> dict[str, Any]:
    """Also makes PyG's own layers accept this `SparseTensor`."""
    import torch_geometric.typing as pyg

    found = {
        **{name: getattr(SparseTensor, name) for name in _METHODS.split()},
        **{each.__name__: each for each in (coalesce, transpose, eye, spmm, spspmm, SparseTensor)},
    }
    placeholder = pyg.SparseTensor
    for name in _METHODS.split():
        setattr(pyg.torch_sparse, name, staticmethod(found[name]))
    for name, module in list(sys.modules.items()):
        if name.startswith("torch_geometric") and vars(module).get("SparseTensor") is placeholder:
            vars(module)["SparseTensor"] = SparseTensor
    return {**found, "__version__": "0.6.18", "__getattr__": lacking("torch_sparse")}
