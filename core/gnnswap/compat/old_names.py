"""The names and arguments that numpy, torch, scipy, scikit-learn and others have removed."""

import collections.abc
import functools
import inspect
import math
import pkgutil
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gnnswap.compat.repairs import Repairs, called_by_old_code

_ABSTRACT = (
    "Callable",
    "Iterable",
    "Iterator",
    "Mapping",
    "MutableMapping",
    "MutableSet",
    "Sequence",
    "Set",
    "Sized",
)
# By module: each removed name, and where the same thing is now.
_MOVED = {
    "numpy": {
        **{name: f"builtins:{name}" for name in ("float", "int", "object", "str", "complex")},
        **dict.fromkeys(("Inf", "infty", "Infinity", "PINF"), "numpy:inf"),
        **dict.fromkeys(("NaN", "NAN"), "numpy:nan"),
        "float_": "numpy:float64",
        "unicode_": "numpy:str_",
        "string_": "numpy:bytes_",
        "product": "numpy:prod",
        "cumproduct": "numpy:cumprod",
        "alltrue": "numpy:all",
        "sometrue": "numpy:any",
        "round_": "numpy:round",
        "mat": "numpy:asmatrix",
        "trapz": "numpy:trapezoid",
        "row_stack": "numpy:vstack",
        "math": "math",
        "warnings": "warnings",
        "VisibleDeprecationWarning": "numpy.exceptions:VisibleDeprecationWarning",
    },
    "scipy": {
        name: f"numpy:{name}"
        for name in ("array", "interp", "inf", "ones", "zeros", "sqrt", "diag", "dot", "mean", "errstate")
    },
    "time": {"clock": "time:process_time"},
    "fractions": {"gcd": "math:gcd"},
    "collections": {name: f"collections.abc:{name}" for name in _ABSTRACT},
    "networkx": {
        "from_numpy_matrix": "networkx:from_numpy_array",
        "from_scipy_sparse_matrix": "networkx:from_scipy_sparse_array",
    },
    "sklearn.externals": {"joblib": "joblib"},
    "torch.optim.optimizer": {"_params_t": "torch.optim.optimizer:ParamsT"},
}
_MODULES = {
    "scipy.sparse.linalg.eigen.arpack": "scipy.sparse.linalg",
    "scipy.sparse.linalg.eigen": "scipy.sparse.linalg",
    "sklearn.externals.joblib": "joblib",
    "sklearn.metrics.classification": "sklearn.metrics",
    "sklearn.metrics.ranking": "sklearn.metrics",
}


def install(repairs: Repairs) -> None:
    for module, names in _MOVED.items():
        repairs.restore(module, {old: partial(pkgutil.resolve_name, new) for old, new in names.items()})
    for old, new in _MODULES.items():
        repairs.alias(old, new)
    repairs.provide(
        "torch._six",
        lambda: {
            "inf": math.inf,
            "nan": math.nan,
            "string_classes": (str, bytes),
            "int_classes": int,
            "container_abcs": collections.abc,
        },
    )
    repairs.restore(
        "numpy",
        {
            "NINF": lambda: -math.inf,
            "asscalar": lambda: lambda array: array.item(),
            "asfarray": lambda: lambda array, dtype=float: np.asarray(array, dtype),
            "in1d": lambda: lambda *args, **kwargs: np.isin(*args, **kwargs).ravel(),
        },
    )
    for name in ("array", "asarray"):
        _ragged_arrays(repairs, name)
    for name in ("_mean", "_var"):  # and not `np.mean` itself, which pandas knows by its identity
        repairs.wrap(pkgutil.resolve_name("numpy._core._methods"), name, partial(_ragged_statistic, repairs))
    _torch(repairs)
    for module, patch in (
        ("networkx", _networkx),
        ("pandas", _pandas),
        ("scipy.sparse", _sparse),
        ("sklearn.metrics", _metrics),
        ("sklearn.model_selection", _folds),
        ("sklearn.preprocessing", _encoder),
        ("yaml", _yaml),
        ("random", _sample),
        ("tqdm.notebook", _progress_bars),
        ("matplotlib.style", _styles),
    ):
        repairs.when_imported(module, partial(patch, repairs))


def _renamed(repairs: Repairs, owner: Any, name: str, old: str, new: str | None = None) -> None:
    """Accept a keyword argument that was renamed or, with no `new`, that changed no result."""
    title = f"{getattr(owner, '__name__', '')}.{name}".removesuffix(".__init__")

    def translate(original: Any, *args: Any, **kwargs: Any) -> Any:
        if old in kwargs:
            repairs.note(f"{title}({old}=)")
            value = kwargs.pop(old)
            kwargs |= {new: value} if new else {}
        return original(*args, **kwargs)

    if old not in inspect.signature(getattr(owner, name)).parameters:
        repairs.wrap(owner, name, translate)


def _ragged_arrays(repairs: Repairs, name: str) -> None:
    original = getattr(np, name)

    def convert(*args: Any, **kwargs: Any) -> Any:
        try:
            return original(*args, **kwargs)
        except ValueError as error:
            if len(args) != 1 or kwargs or "inhomogeneous" not in str(error) or not called_by_old_code():
                raise
        repairs.note(f"numpy.{name} of rows that differ in length")
        return original(args[0], dtype=object)

    setattr(np, name, functools.wraps(original)(convert))


def _ragged_statistic(repairs: Repairs, original: Any, a: Any, *args: Any, **kwargs: Any) -> Any:
    try:
        return original(a, *args, **kwargs)
    except ValueError as error:
        if "inhomogeneous" not in str(error):
            raise
    repairs.note("numpy's statistics of rows that differ in length")
    return original(np.array(a, dtype=object), *args, **kwargs)


def _torch(repairs: Repairs) -> None:
    for scheduler in vars(torch.optim.lr_scheduler).values():
        if (
            isinstance(scheduler, type)
            and issubclass(scheduler, torch.optim.lr_scheduler.LRScheduler)
            and "__init__" in vars(scheduler)
        ):
            _renamed(repairs, scheduler, "__init__", "verbose")

    def symeig(matrix: Tensor, eigenvectors: bool = False, upper: bool = True) -> Any:
        repairs.note("torch.symeig")
        return torch.linalg.eigh(matrix, "U" if upper else "L")

    def masked(original: Any, tensor: Tensor, mask: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        if mask.dtype == torch.uint8:
            repairs.note("a mask of bytes")
        return original(tensor, mask.bool() if mask.dtype == torch.uint8 else mask, *args, **kwargs)

    def encoder(original: Any, module: Any, encoder_layer: Any, *args: Any, **kwargs: Any) -> None:
        """`TransformerEncoder` now asks its layers' attention for a setting that it did not have."""
        attention = getattr(encoder_layer, "self_attn", None)
        if attention is not None and not hasattr(attention, "batch_first"):
            repairs.note("an attention module with no batch_first")
            attention.batch_first = False
        original(module, encoder_layer, *args, **kwargs)

    def arange(original: Any, *args: Any, **kwargs: Any) -> Tensor:
        """Writing into a parameter switched its gradient off, so it was never trained."""
        out = kwargs.get("out")
        if out is not None and out.requires_grad and out.is_leaf and torch.is_grad_enabled():
            repairs.note("torch.arange into a parameter, which it freezes")
            out.requires_grad_(False)
        return original(*args, **kwargs)

    repairs.wrap(torch.nn.TransformerEncoder, "__init__", encoder)
    repairs.wrap(torch, "arange", arange)
    torch.jit._builtins._register_builtin(torch.arange, "aten::arange")  # for TorchScript
    torch.symeig = torch.Tensor.symeig = symeig  # type: ignore[method-assign, assignment]
    for name in ("masked_fill", "masked_fill_", "masked_select"):
        repairs.wrap(torch.Tensor, name, masked)


def _networkx(repairs: Repairs, nx: Any) -> None:
    from scipy import sparse

    def to_sparse(*args: Any, format: str = "csr", **kwargs: Any) -> Any:
        return sparse.csr_matrix(nx.to_scipy_sparse_array(*args, **kwargs)).asformat(format)

    def nodes(graph: Any) -> Any:
        if not called_by_old_code():
            raise AttributeError("node")
        repairs.note("networkx.Graph.node")
        return graph.nodes

    nx.Graph.node = property(nodes)
    repairs.restore(
        "networkx",
        {
            "to_numpy_matrix": lambda: (
                lambda *args, **kwargs: np.asmatrix(nx.to_numpy_array(*args, **kwargs))
            ),
            "to_scipy_sparse_matrix": lambda: to_sparse,
            "adj_matrix": lambda: to_sparse,
            "connected_component_subgraphs": lambda: (
                lambda graph: (graph.subgraph(part).copy() for part in nx.connected_components(graph))
            ),
        },
    )


def _pandas(repairs: Repairs, pd: Any) -> None:
    def append(frame: Any, other: Any, ignore_index: bool = False, sort: bool = False) -> Any:
        repairs.note("pandas.DataFrame.append")
        parts = other if isinstance(other, list) else [other]
        rows = [part if isinstance(part, pd.DataFrame) else pd.DataFrame([part]) for part in parts]
        return pd.concat([frame, *rows], ignore_index=ignore_index, sort=sort)

    if not hasattr(pd.DataFrame, "append"):
        pd.DataFrame.append = append


def _sparse(repairs: Repairs, sparse: Any) -> None:
    def dense(matrix: Any) -> Any:
        repairs.note("scipy's sparse .A")
        return matrix.toarray()

    for base in (sparse.spmatrix, sparse.sparray):
        if not hasattr(base, "A"):
            base.A = property(dense)


def _metrics(repairs: Repairs, metrics: Any) -> None:
    def error(original: Any, *args: Any, **kwargs: Any) -> Any:
        if "squared" in kwargs:
            repairs.note("sklearn.metrics.mean_squared_error(squared=)")
        return (original if kwargs.pop("squared", True) else metrics.root_mean_squared_error)(*args, **kwargs)

    repairs.wrap(metrics, "mean_squared_error", error)


def _folds(repairs: Repairs, selection: Any) -> None:
    def initialise(original: Any, folds: Any, *args: Any, **kwargs: Any) -> None:
        if len(args) > 1 or (kwargs.get("random_state") is not None and not kwargs.get("shuffle")):
            repairs.note(f"{type(folds).__name__} with its older arguments")
            kwargs |= dict(zip(("shuffle", "random_state"), args[1:], strict=False))
            kwargs |= {} if kwargs.get("shuffle") else {"random_state": None}  # it was ignored
        original(folds, *args[:1], **kwargs)

    for splitter in (selection.KFold, selection.StratifiedKFold):
        repairs.wrap(splitter, "__init__", initialise)


def _encoder(repairs: Repairs, preprocessing: Any) -> None:
    _renamed(repairs, preprocessing.OneHotEncoder, "__init__", "sparse", "sparse_output")


def _yaml(repairs: Repairs, yaml: Any) -> None:
    def load(original: Any, stream: Any, Loader: Any = None) -> Any:
        if Loader is None:
            repairs.note("yaml.load with no Loader")
        return original(stream, Loader or yaml.FullLoader)

    repairs.wrap(yaml, "load", load)


def _sample(repairs: Repairs, random: Any) -> None:
    def sample(original: Any, population: Any, *args: Any, **kwargs: Any) -> Any:
        if isinstance(population, collections.abc.Set) and not isinstance(
            population, collections.abc.Sequence
        ):
            repairs.note("random.sample of a set")
            population = tuple(population)
        return original(population, *args, **kwargs)

    repairs.wrap(random, "sample", sample)


def _progress_bars(repairs: Repairs, notebook: Any) -> None:
    """With no ipywidgets, a notebook's bar raises."""
    from tqdm import std

    if notebook.IProgress is None:
        vars(notebook).update(tqdm=std.tqdm, tqdm_notebook=std.tqdm, trange=std.trange, tnrange=std.trange)


def _styles(repairs: Repairs, style: Any) -> None:
    def use(original: Any, name: Any) -> None:
        if (
            isinstance(name, str)
            and name not in style.available
            and (new := name.replace("seaborn", "seaborn-v0_8")) in style.available
        ):
            repairs.note("matplotlib's seaborn styles")
            name = new
        original(name)

    repairs.wrap(style, "use", use)
