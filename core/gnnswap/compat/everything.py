"""Installing all the repairs in this process."""

import importlib
import sys
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gnnswap.compat.repairs import Repairs


def install_repairs(log: Callable[[Mapping[str, Any]], None], trusted: Callable[[Any], bool]) -> "Repairs":
    """`log` is given what the code sends to a tracker. `trusted` says which files may hold any object."""
    from gnnswap.compat import (
        lightning,
        loading,
        neighbours,
        no_gpu,
        old_names,
        old_pyg,
        scatter,
        sparse_package,
        trackers,
    )
    from gnnswap.compat.repairs import Repairs

    repairs = Repairs()
    for name in ("", ".scatter", ".composite", ".utils", ".segment_csr", ".segment_coo"):
        repairs.provide(f"torch_scatter{name}", scatter.members)
    for name in ("", ".tensor", ".matmul"):
        repairs.provide(f"torch_sparse{name}", sparse_package.members)
    repairs.provide("torch_cluster", neighbours.members)
    for part in (old_names, old_pyg, lightning):
        part.install(repairs)
    loading.install(repairs, trusted)
    no_gpu.install(repairs)
    trackers.install(repairs, log)
    return repairs


def repair_libraries() -> None:
    """For a plugin's `set_up`: let an older repository run on today's libraries, as `exec` does."""
    install_repairs(lambda values: None, lambda file: False)


def provide_torch_scatter() -> None:
    """Only `torch_scatter`, unless it is installed."""
    from gnnswap.compat import scatter
    from gnnswap.compat.repairs import Repairs

    importlib.import_module("torch_geometric")  # first, or it would take the stand-in for the real thing
    Repairs().provide("torch_scatter", scatter.members)


def acted_repairs() -> list[str]:
    """The repairs that have acted in this process."""
    from gnnswap.compat.repairs import Repairs

    return [name for finder in sys.meta_path if isinstance(finder, Repairs) for name in finder.acted]
