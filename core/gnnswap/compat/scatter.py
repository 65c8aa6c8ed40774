"""`torch_scatter` in plain torch, with its defaults and its gradients."""

from functools import partial
from typing import Any

import torch
from torch import Tensor

from gnnswap.compat.repairs import lacking
from gnnswap.errors import GnnswapError

_NAMES = {"add": "sum", "sum": "sum", "mean": "mean", "mul": "prod", "min": "amin", "max": "amax"}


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
    """The values and their positions. The first of equal values is taken, and gets the whole gradient."""
    if out is None and fill_value is not None:  # before version 2, a fill value took part in the comparison
        out = _empty(src, index, dim, dim_size, fill_value)
    start = _empty(src, index, dim, dim_size) if out is None else out.clone()
    index, count = _broadcast(index, src, dim), src.size(dim)
    best = start.detach().scatter_reduce(dim, index, src.detach(), kind, include_self=out is not None)
    positions = _broadcast(torch.arange(count, device=src.device), src, dim)
    candidates = torch.where((src == best.gather(dim, index)) | src.isnan(), positions, count)
    where = torch.full_like(best, count, dtype=torch.long).scatter_reduce(dim, index, candidates, "amin")
    values = (
        torch.where(where < count, src.gather(dim, where.clamp(max=count - 1)), start) if count else start
    )
    return (values if out is None else out.copy_(values)), where


scatter_max, scatter_min = partial(_extreme, "amax"), partial(_extreme, "amin")


def scatter(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Tensor | None = None,
    dim_size: Any = None,
    reduce: str = "sum",
) -> Tensor:
    kind = _NAMES[reduce]
    if kind in ("amin", "amax"):
        return _extreme(kind, src, index, dim, out, dim_size)[0]
    return {"sum": scatter_sum, "mean": scatter_mean, "prod": scatter_mul}[kind](
        src, index, dim, out, dim_size
    )  # type: ignore[operator]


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
    src: Tensor, index: Tensor, dim: int = -1, dim_size: Any = None, eps: float = 1e-12
) -> Tensor:
    shifted, largest = _shifted(src, index, dim, dim_size)
    total = scatter_sum(shifted.exp(), index, dim, None, largest.size(dim))
    return torch.where(total > 0, (total + eps).log() + largest, 0)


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


def segment_csr(src: Tensor, indptr: Tensor, out: Tensor | None = None, reduce: str = "sum") -> Tensor:
    index, dim = _index_of(indptr), indptr.dim() - 1
    result = scatter(
        src.narrow(dim, int(indptr.min()), len(index)), index, dim, None, indptr.size(-1) - 1, reduce
    )
    return result if out is None else out.copy_(result)


def gather_csr(src: Tensor, indptr: Tensor) -> Tensor:
    return src.index_select(indptr.dim() - 1, _index_of(indptr))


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
        "__version__": "2.1.2",
        "__getattr__": lacking("torch_scatter"),
    }
