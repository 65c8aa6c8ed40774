"""A `torch_scatter` that needs no compiler, for the many repositories that only sum and average with it."""

import importlib.util
import sys
from functools import partial
from typing import Any

from gnnswap.compat.stand_ins import stand_in
from gnnswap.errors import GnnswapError


def provide_torch_scatter() -> None:
    """Unless it is installed: `scatter`, `scatter_add`, `scatter_sum` and `scatter_mean`. The rest raises."""
    importlib.import_module("torch_geometric")  # first, or it would take the stand-in for the real thing
    if "torch_scatter" in sys.modules or importlib.util.find_spec("torch_scatter"):
        return
    stand_in("torch_scatter")
    functions = {f"scatter_{name}": partial(scatter, reduce=name) for name in ("add", "sum", "mean")}
    vars(sys.modules["torch_scatter"]).update(functions, scatter=scatter)


def scatter(
    src: Any, index: Any, dim: int = -1, out: Any = None, dim_size: int | None = None, reduce: str = "sum"
) -> Any:
    """With `torch_scatter`'s defaults, which are not PyG's."""
    from torch_geometric import utils

    if (
        out is not None
        or index.dim() != 1
        or reduce == "mul"
        or (reduce == "mean" and not src.is_floating_point())
    ):
        raise GnnswapError(
            "The upstream uses torch_scatter.scatter beyond what its stand-in covers. Install it."
        )
    return utils.scatter(src, index, dim, dim_size, reduce)
