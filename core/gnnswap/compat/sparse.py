"""The `SparseTensor` of `torch_sparse`, in plain torch."""

import builtins
import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gnnswap.compat.coo import check_bounds, coalesce, eye, matches, spspmm
from gnnswap.compat.repairs import lacking
from gnnswap.compat.scatter import scatter
from gnnswap.errors import GnnswapError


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

    def colptr(self) -> Tensor:
        return nn.functional.pad(self.colcount().cumsum(0), (1, 0))

    def csr2csc(self) -> Tensor:
        return self._col.argsort(stable=True)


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
        m, n = (None, None) if sparse_sizes is None else sparse_sizes
        given = (len(rowptr) - 1 if m is None and rowptr is not None else m, n)
        m, n = (
            int(at.max()) + 1 if size is None and len(at) else int(size or 0)
            for size, at in zip(given, (row, col), strict=True)
        )
        if value is not None and len(value) != len(col):
            raise ValueError(f"There are {len(value)} values for {len(col)} entries.")
        if not trust_data:
            check_bounds(row, col, m, n)
        if is_sorted:
            self.storage = _Storage(row, col, value, (m, n))
            return
        order = (row * n + col).argsort(stable=True)
        self.storage = _Storage(row[order], col[order], None if value is None else value[order], (m, n))

    @classmethod
    def from_edge_index(
        cls,
        edge_index: Tensor,
        edge_attr: Any = None,
        sparse_sizes: Any = None,
        is_sorted: bool = False,
        trust_data: bool = False,
    ) -> "SparseTensor":
        return cls(edge_index[0], None, edge_index[1], edge_attr, sparse_sizes, is_sorted, trust_data)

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
        mat = mat.tocsr().tocoo()  # which sums duplicates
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

    def numel(self) -> int:
        return self._values().numel()

    def is_cuda(self) -> bool:
        return self.storage.col().is_cuda

    def requires_grad(self) -> bool:
        return self._values().requires_grad

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, SparseTensor)
            and (self.sizes(), self.has_value()) == (other.sizes(), other.has_value())
            and self._index().equal(other._index())
            and self._values().equal(other._values())
        )

    def has_value(self) -> bool:
        return self.storage.has_value()

    def device(self) -> torch.device:
        return self.storage.col().device

    def dtype(self) -> torch.dtype:
        return self._values().dtype

    def set_value(self, value: Tensor | None, layout: str | None = None) -> "SparseTensor":
        if layout == "csc":
            return self.t().set_value(value).t()
        return SparseTensor(
            self.storage.row(), None, self.storage.col(), value, self.sparse_sizes(), True, True
        )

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

    def copy(self) -> "SparseTensor":
        return self.set_value(self.storage.value())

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

    def remove_diag(self, k: int = 0) -> "SparseTensor":
        return self.masked_select_nnz(self.storage.row() + k != self.storage.col())

    def set_diag(self, values: Any = None, k: int = 0) -> "SparseTensor":
        rest, (m, n) = self.remove_diag(k), self.sparse_sizes()
        rows = torch.arange(builtins.max(-k, 0), builtins.min(m, n - k), device=self.device())
        old = rest._values()
        new = old.new_empty(len(rows), *old.shape[1:])
        new[:] = 1 if values is None else values
        return self._with(
            torch.cat([rest._index(), torch.stack([rows, rows + k])], 1),
            torch.cat([old, new]) if self.has_value() else None,
        )

    def fill_diag(self, fill_value: builtins.float, k: int = 0) -> "SparseTensor":
        return self.set_diag(fill_value, k)

    def get_diag(self) -> Tensor:
        (row, col), values = self._index(), self._values()
        zeros = values.new_zeros(builtins.min(self.sparse_sizes()), *values.shape[1:])
        return zeros.index_put((row[row == col],), values[row == col])

    def index_select(self, dim: int, idx: Tensor) -> "SparseTensor":
        dim = range(self.dim())[dim]
        if dim > 1:
            return self.set_value(self._values().index_select(dim - 1, idx))
        position, entries = matches(self._index()[dim], idx, self.size(dim))
        index, sizes = self._index()[:, entries], list(self.sparse_sizes())
        index[dim], sizes[dim] = position, len(idx)
        return SparseTensor.from_edge_index(
            index, self._values()[entries] if self.has_value() else None, sizes
        )

    def narrow(self, dim: int, start: int, length: int) -> "SparseTensor":
        return self.index_select(
            dim, torch.arange(self.size(dim), device=self.device()).narrow(0, start, length)
        )

    def permute(self, perm: Tensor) -> "SparseTensor":
        return self[perm, perm]

    def __getitem__(self, key: Any) -> "SparseTensor":
        result, parts, skipped = self, key if isinstance(key, tuple) else (key,), 0
        for dim, part in enumerate(parts):
            if part is ...:
                skipped = self.dim() - len(parts)
                continue
            positions = torch.arange(self.size(dim + skipped), device=self.device())
            result = result.index_select(dim + skipped, positions[part].reshape(-1))
        return result

    def _reduce(self, dim: int | None = None, *, reduce: str) -> Tensor:
        if dim is None:
            return getattr(self._values(), reduce)()
        dim = range(self.dim())[dim]
        if dim > 1:
            return getattr(self._values(), {"min": "amin", "max": "amax"}.get(reduce, reduce))(dim - 1)
        kept = 1 - dim
        if reduce != "sum" and not self.has_value():  # torch_sparse gives 1 for an empty row too
            return torch.ones(self.size(kept), device=self.device())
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
        if isinstance(other, SparseTensor):
            raise GnnswapError("gnnswap's torch_sparse cannot multiply entry by entry. Install the real one.")
        factors = self._spread(other)
        return self.set_value(self._values() * factors.to(self.dtype()) if self.has_value() else factors)

    def add(self, other: Any) -> "SparseTensor":
        if isinstance(other, Tensor):
            terms = self._spread(other)
            return self.set_value(self._values() + terms.to(self.dtype()) if self.has_value() else terms + 1)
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
        if other.size(0 if isinstance(other, SparseTensor) else -2) != self.size(1):
            raise ValueError(f"Size mismatch: the second factor needs {self.size(1)} rows.")
        if isinstance(other, SparseTensor):
            if reduce not in ("sum", "add"):
                raise NotImplementedError("A product of two sparse matrices can only sum.")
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
        values = self._values(dtype)
        return values.new_zeros(self.sizes()).index_put(self.coo()[:2], values)

    def to_torch_sparse_coo_tensor(self, dtype: Any = None) -> Tensor:
        return torch.sparse_coo_tensor(
            self._index(), self._values(dtype), self.sizes(), check_invariants=False
        )

    def to_torch_sparse_csr_tensor(self, dtype: Any = None) -> Tensor:
        return torch.sparse_csr_tensor(
            *self.csr()[:2], self._values(dtype), self.sizes(), check_invariants=False
        )

    def to_scipy(self, layout: str | None = None, dtype: Any = None) -> Any:
        from scipy.sparse import coo_matrix

        entries = (self._values(dtype).numpy(force=True), tuple(self._index().numpy(force=True)))
        return coo_matrix(entries, self.sparse_sizes()).asformat(layout or "coo")

    def _index(self) -> Tensor:
        return torch.stack(self.coo()[:2])

    def _values(self, dtype: Any = None) -> Tensor:
        """`dtype` is only for the ones of a matrix without values."""
        value = self.storage.value()
        return torch.ones(self.nnz(), dtype=dtype, device=self.device()) if value is None else value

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


def cat(tensors: Sequence[SparseTensor], dim: Any) -> SparseTensor:
    """Along the rows, along the columns or, with `(0, 1)`, along the diagonal."""
    dims = {range(tensors[0].dim())[each] for each in ([dim] if isinstance(dim, int) else dim)}
    if not dims <= {0, 1}:
        return tensors[0].set_value(torch.cat([each._values() for each in tensors], dims.pop() - 1))
    sizes = torch.tensor([each.sparse_sizes() for each in tensors], device=tensors[0].device())
    offsets = (sizes.cumsum(0) - sizes) * sizes.new_tensor([0 in dims, 1 in dims])
    index = torch.cat([each._index() + at[:, None] for each, at in zip(tensors, offsets, strict=True)], 1)
    valued = all(each.has_value() for each in tensors)
    values = torch.cat([each._values() for each in tensors]) if valued else None
    return SparseTensor.from_edge_index(index, values, (offsets + sizes).amax(0).tolist())


_UNCOVERED = ("partition", "random_walk", "sample", "sample_adj", "saint_subgraph", "reverse_cuthill_mckee")
