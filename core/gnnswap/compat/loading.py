"""`torch.load` for a repository's own data, which torch's default refuses. It still runs no code."""

import pickle
import pkgutil
import re
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from types import SimpleNamespace
from typing import Any

import torch
from torch import _weights_only_unpickler
from torch_geometric.data import Data, HeteroData, TemporalData

from gnnswap.compat.repairs import Repairs
from gnnswap.errors import GnnswapError

_PLAIN = re.compile(
    r"builtins\.(set|frozenset|list|dict|tuple|int|float|bool|str|bytes|complex|slice|range|object)"
    r"|collections\.(defaultdict|OrderedDict|Counter|deque)|copyreg\._reconstructor|argparse\.Namespace|types\.SimpleNamespace"
    r"|numpy\.(dtype|ndarray|matrix|_core\.multiarray\.(_reconstruct|scalar)|_core\.numeric\._frombuffer)"
    r"|scipy\.sparse\._?(csr|csc|coo)\.(csr|csc|coo)_(matrix|array)"
    r"|torch_geometric\.data\.(storage\.(\w+Storage|AttrType)|data\.Data(Edge|Tensor)Attr|batch\.(Batch|DynamicInheritanceGetter)|(graph|feature)_store\.(Edge|Tensor)Attr|graph_store\.EdgeLayout)"
    r"|gnnswap\.compat\.sparse\.(SparseTensor|_Storage)"
)


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        modern = (
            module.replace("numpy.core", "numpy._core")
            .replace("__builtin__", "builtins")
            .replace("copy_reg", "copyreg")
        )
        dotted = f"{modern}.{'int' if (modern, name) == ('builtins', 'long') else name}"
        if allowed := _weights_only_unpickler._get_allowed_globals().get(dotted):
            return allowed
        if _PLAIN.fullmatch(dotted):
            return pkgutil.resolve_name(":".join(dotted.rsplit(".", 1)))
        # Only a module that is imported already: importing one would run it.
        found = vars(sys.modules[module]).get(name) if module in sys.modules else None
        if isinstance(found, type) and issubclass(found, Data | HeteroData | TemporalData):
            return found
        raise GnnswapError(
            f"torch.load was given a file that names {dotted}. That is not plain data, and loading it "
            "could run any code. If you trust the file, add --trust-pickles."
        )


_PICKLE = SimpleNamespace(
    __name__="pickle", Unpickler=_Unpickler, load=lambda file, **options: _Unpickler(file, **options).load()
)


def install(repairs: Repairs, trusted: Callable[[Any], bool]) -> None:
    """`trusted` says whether a file, given as `torch.load` takes it, may hold any object."""

    def load(original: Any, f: Any, *args: Any, **kwargs: Any) -> Any:
        if kwargs.get("weights_only", False) is None:  # as Lightning passes it
            del kwargs["weights_only"]
        if len(args) > 1 or {"weights_only", "pickle_module"} & kwargs.keys():
            return original(f, *args, **kwargs)
        start = f.tell() if hasattr(f, "seek") else None
        with suppress(pickle.UnpicklingError), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Detected pickle protocol")
            return original(f, *args, **kwargs)
        if start is not None:
            f.seek(start)
        try:
            loaded = original(f, *args, **kwargs, weights_only=False, pickle_module=_PICKLE)
            repairs.note("torch.load of plain data")
            return loaded
        except GnnswapError:
            if not trusted(f):
                raise
        if start is not None:
            f.seek(start)
        repairs.note("torch.load of any object")
        return original(f, *args, **kwargs, weights_only=False)

    repairs.wrap(torch, "load", load)
