"""What `import torch_sparse` gives, and making PyG accept it."""

import functools
import sys
from typing import Any

from gnnswap.compat.coo import coalesce, eye, spmm, spspmm, transpose
from gnnswap.compat.repairs import lacking
from gnnswap.compat.sparse import SparseTensor, cat

_METHODS = (
    "add fill_diag get_diag index_select masked_select_nnz matmul max mean min mul narrow permute "
    "remove_diag set_diag sum t"
)


def _serve_pyg(found: dict[str, Any]) -> None:
    """PyG was imported without `torch_sparse`, and has handed out placeholders for its names."""
    import torch_geometric.typing as pyg
    from torch_geometric.transforms import ToSparseTensor

    placeholder, forward = pyg.SparseTensor, ToSparseTensor.forward
    if placeholder is SparseTensor:
        return
    for name in (*_METHODS.split(), "cat"):
        setattr(pyg.torch_sparse, name, staticmethod(found[name]))
    for module in list(sys.modules.values()):
        names = getattr(module, "__dict__", {})
        for name in [name for name, value in names.items() if value is placeholder]:
            names[name] = SparseTensor

    @functools.wraps(forward)
    def converting(transform: Any, data: Any) -> Any:
        # Only here: elsewhere the flag leads to compiled operators.
        before, pyg.WITH_TORCH_SPARSE = pyg.WITH_TORCH_SPARSE, True
        try:
            return forward(transform, data)
        finally:
            pyg.WITH_TORCH_SPARSE = before

    ToSparseTensor.forward = converting


def members() -> dict[str, Any]:
    """Also makes PyG's own layers accept this `SparseTensor`."""
    found = {
        **{name: getattr(SparseTensor, name) for name in _METHODS.split()},
        **{each.__name__: each for each in (cat, coalesce, transpose, eye, spmm, spspmm, SparseTensor)},
    }
    _serve_pyg(found)
    return {**found, "__version__": "0.6.18", "__getattr__": lacking("torch_sparse")}
