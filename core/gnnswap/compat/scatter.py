"""`torch_scatter` in plain torch, with its defaults and its gradients."""

import math
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any

import torch
from torch import Tensor

from gnnswap.compat.repairs import lacking
from gnnswap.errors import GnnswapError


def _broadcast(index: Tensor, src: Tensor, dim: int) -> Tensor:
    dim = dim % src.dim()
    if index.dim() == 1:
        index = index.view(*[1] * dim, -1)
    return index.reshape(*index.shape, *[1] * (src.dim() - index.dim())).expand(src.shape)


def _empty(src: Tensor, index: Tensor, dim: int, dim_size: Any, fill: float = 0) -> Tensor:
    shape = list(src.shape)
    shape[dim] = int(dim_size) if dim_size is not None else int(index.max()) + 1 if index.numel() else 0
    return src.new_full(shape, fill)


def scatter_sum(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Tensor | None = None,
    dim_size: Any = None,
    fill_value: float = 0,
) -> Tensor:
    out = _empty(src, index, dim, dim_size, fill_value) if out is None else out
    return out.scatter_add_(dim, _broadcast(index, src, dim), src)


def scatter_mul(
    src: Tensor, index: Tensor, dim: int = -1, out: Tensor | None = None, dim_size: Any = None
) -> Tensor:
    start = _empty(src, index, dim, dim_size, 1) if out is None else out.clone()
    product = start.scatter_reduce(dim, _broadcast(index, src, dim), src, "prod")
    return product if out is None else out.copy_(product)


def _counts(src: Tensor, index: Tensor, dim: int, size: int) -> Tensor:
    """The number of values in each group, shaped to divide a result by."""
    if index.dim() > 1:
        return scatter_sum(torch.ones_like(src), index, dim, None, size)
    return scatter_sum(src.new_ones(len(index)), index, 0, None, size).view(
        -1, *[1] * (src.dim() - 1 - dim % src.dim())
    )


def scatter_mean(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Tensor | None = None,
    dim_size: Any = None,
    fill_value: float = 0,
) -> Tensor:
    total = scatter_sum(src, index, dim, out, dim_size, fill_value)
    counts = _counts(src, index, dim, total.size(dim)).clamp(min=1)
    return total.div_(counts, rounding_mode=None if total.is_floating_point() else "floor")


def _extreme(
    kind: str,
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Tensor | None = None,
    dim_size: Any = None,
    fill_value: float | None = None,
) -> tuple[Tensor, Tensor]:
    """The values and their positions. The first of equal values is taken, and gets the whole gradient.

    A value has to beat the start, which is `out` or the far end of its type, so a NaN is never taken.
    """
    limits = (torch.finfo if src.is_floating_point() else torch.iinfo)(src.dtype)
    worst, beats = (limits.min, torch.gt) if kind == "amax" else (limits.max, torch.lt)
    if out is None and fill_value is not None:  # before version 2, a fill value took part in the comparison
        out = _empty(src, index, dim, dim_size, fill_value)
    start = _empty(src, index, dim, dim_size, worst) if out is None else out.detach().clone()
    index, count = _broadcast(index, src, dim), src.size(dim)
    better = beats(src, start.gather(dim, index))
    best = start.scatter_reduce(dim, index, torch.where(better, src.detach(), start.gather(dim, index)), kind)
    positions = _broadcast(torch.arange(count, device=src.device), src, dim)
    candidates = torch.where(better & (src == best.gather(dim, index)), positions, count)
    where = torch.full_like(best, count, dtype=torch.long).scatter_reduce(dim, index, candidates, "amin")
    padded = torch.cat([src, _empty(src, index, dim, 1)], dim)  # an empty group takes the zero at the end
    values = padded.gather(dim, where)
    if out is not None:
        values = out.copy_(torch.where(where < count, values, start))
    return values, where if fill_value is None else where.masked_fill(where == count, -1)


scatter_max, scatter_min = partial(_extreme, "amax"), partial(_extreme, "amin")
_REDUCTIONS: dict[str, Callable[..., Tensor]] = {
    "add": scatter_sum,
    "sum": scatter_sum,
    "mean": scatter_mean,
    "mul": scatter_mul,
}


def scatter(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Tensor | None = None,
    dim_size: Any = None,
    reduce: str = "sum",
) -> Tensor:
    if reduce in ("min", "max"):
        return _extreme(f"a{reduce}", src, index, dim, out, dim_size)[0]
    if reduce not in _REDUCTIONS:
        raise ValueError(f"torch_scatter has no reduction {reduce!r}.")
    return _REDUCTIONS[reduce](src, index, dim, out, dim_size)


def _at_sources(values: Tensor, src: Tensor, index: Tensor, dim: int) -> Tensor:
    return values.gather(dim, _broadcast(index, src, dim))


def scatter_std(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Tensor | None = None,
    dim_size: Any = None,
    unbiased: bool = True,
) -> Tensor:
    mean = scatter_mean(src, index, dim, None, dim_size if out is None else out.size(dim))
    squares = scatter_sum((src - _at_sources(mean, src, index, dim)) ** 2, index, dim, out, mean.size(dim))
    counts = (_counts(src, index, dim, mean.size(dim)) - int(unbiased)).clamp(min=1)
    return (squares / (counts + 1e-6)).sqrt()


def _shifted(src: Tensor, index: Tensor, dim: int, dim_size: Any) -> tuple[Tensor, Tensor]:
    largest = scatter(src.detach(), index, dim, None, dim_size, "max")
    return src - _at_sources(largest, src, index, dim), largest


def scatter_softmax(
    src: Tensor, index: Tensor, dim: int = -1, dim_size: Any = None, eps: float = 0
) -> Tensor:
    powers = _shifted(src, index, dim, dim_size)[0].exp()
    return powers / (_at_sources(scatter_sum(powers, index, dim, None, dim_size), src, index, dim) + eps)


def scatter_log_softmax(
    src: Tensor, index: Tensor, dim: int = -1, eps: float = 1e-12, dim_size: Any = None
) -> Tensor:
    shifted = _shifted(src, index, dim, dim_size)[0]
    return shifted - _at_sources(
        (scatter_sum(shifted.exp(), index, dim, None, dim_size) + eps).log(), src, index, dim
    )


def scatter_logsumexp(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Tensor | None = None,
    dim_size: Any = None,
    eps: float = 1e-12,
) -> Tensor:
    """`out` counts as one more value in each group. A NaN counts as none."""
    src = src.masked_fill(src.isnan(), -math.inf)
    shifted, largest = _shifted(src, index, dim, dim_size if out is None else out.size(dim))
    total = scatter_sum(shifted.exp(), index, dim, None, largest.size(dim))
    if out is None:
        return torch.where(total > 0, (total + eps).log() + largest, 0)
    before = out.clone()
    return out.copy_(torch.where(total > 0, before.logaddexp((total + eps).log() + largest), before))


def segment_coo(
    src: Tensor, index: Tensor, out: Tensor | None = None, dim_size: Any = None, reduce: str = "sum"
) -> Tensor:
    return scatter(src, index, index.dim() - 1, out, dim_size, reduce)


def _index_of(indptr: Tensor) -> Tensor:
    if indptr.numel() != indptr.size(-1):
        raise GnnswapError(
            "gnnswap's torch_scatter takes only one row of CSR pointers. Install the real one."
        )
    return torch.repeat_interleave(indptr.flatten().diff())


def _from_csr(src: Tensor, indptr: Tensor) -> dict[str, Any]:
    """The arguments by which a scatter reduces these segments."""
    index, dim = _index_of(indptr), indptr.dim() - 1
    covered = src.narrow(dim, int(indptr.min()), len(index))
    return {"src": covered, "index": index, "dim": dim, "dim_size": indptr.size(-1) - 1}


def _into(out: Tensor | None, result: Tensor) -> Tensor:
    return result if out is None else out.copy_(result)


def segment_csr(src: Tensor, indptr: Tensor, out: Tensor | None = None, reduce: str = "sum") -> Tensor:
    return _into(out, scatter(**_from_csr(src, indptr), reduce=reduce))


def _extreme_csr(kind: str, src: Tensor, indptr: Tensor, out: Tensor | None = None) -> tuple[Tensor, Tensor]:
    values, where = _extreme(kind, **_from_csr(src, indptr))
    where = where + indptr.min()
    return _into(out, values), where.masked_fill(where == indptr.max(), src.size(indptr.dim() - 1))


def _extreme_coo(
    kind: str, src: Tensor, index: Tensor, out: Tensor | None = None, dim_size: Any = None
) -> tuple[Tensor, Tensor]:
    return _extreme(kind, src, index, index.dim() - 1, out, dim_size)


segment_max_csr, segment_min_csr = partial(_extreme_csr, "amax"), partial(_extreme_csr, "amin")
segment_max_coo, segment_min_coo = partial(_extreme_coo, "amax"), partial(_extreme_coo, "amin")


def gather_csr(src: Tensor, indptr: Tensor, out: Tensor | None = None) -> Tensor:
    if indptr.min() > 0:
        raise GnnswapError("gnnswap's gather_csr takes only pointers that start at 0. Install torch_scatter.")
    return _into(out, src.index_select(indptr.dim() - 1, _index_of(indptr)))


def gather_coo(src: Tensor, index: Tensor, out: Tensor | None = None) -> Tensor:
    dim = index.dim() - 1
    shape = (*src.shape[:dim], index.size(dim), *src.shape[dim + 1 :])
    return _into(out, src.gather(dim, index[(..., *[None] * (src.dim() - index.dim()))].expand(shape)))


def members() -> dict[str, Any]:
    own = {
        name: value for name, value in globals().items() if name.startswith(("scatter", "segment", "gather"))
    }
    segments = {
        f"segment_{name}_{form}": partial(own[f"segment_{form}"], reduce=name)
        for name in ("add", "sum", "mean")
        for form in ("csr", "coo")
    }
    return {
        **own,
        **segments,
        "scatter_add": scatter_sum,
        "broadcast": _broadcast,
        "composite": SimpleNamespace(**own),
        "utils": SimpleNamespace(broadcast=_broadcast),
        "__version__": "2.1.2",
        "__getattr__": lacking("torch_scatter"),
    }
