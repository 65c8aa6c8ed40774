"""Reading a `torch.save`d list of PyG `Data`, or a saved `InMemoryDataset`, without running it."""

import pickle
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy._core import multiarray
from torch_geometric.data import Data

from gnnswap.data.collated import separated
from gnnswap.errors import InputError

MAX_NESTING = 4
_REMEDY = "Save a list: torch.save(list(dataset), path)."


class _Inert:
    """Takes a pickled object's attributes and does nothing with them."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.state = dict(state)


class _SavedData(_Inert):
    pass


def _plain_dtype(code: str, align: bool, copy: bool) -> np.dtype:
    dtype = np.dtype(code, copy=True)
    if type(dtype) not in _NUMPY_TYPES:
        raise pickle.UnpicklingError(f"GLOBAL numpy.dtypes.{type(dtype).__name__}")
    return dtype


_NUMPY_TYPES = tuple(dict.fromkeys(type(np.dtype(code)) for code in "?bhilqBHILQefdU"))
# On top of torch's own list for `weights_only`: tensors, builtin containers, numbers and text.
_ALLOWED: tuple[Any, ...] = (
    (_SavedData, "torch_geometric.data.data.Data"),
    (_Inert, "torch_geometric.data.data.DataEdgeAttr"),
    (_Inert, "torch_geometric.data.data.DataTensorAttr"),
    (_Inert, "torch_geometric.data.storage.GlobalStorage"),
    # A storage caches which attributes are per node or per edge, in a `defaultdict(set)` keyed by these.
    (lambda value: value, "torch_geometric.data.storage.AttrType"),
    (lambda factory: {}, "collections.defaultdict"),
    (_Inert, "builtins.dict"),  # the factory of the defaultdict that holds an InMemoryDataset's slices
    # numpy's own constructors would let a file lay an array of pointers over bytes of its choice.
    *((multiarray.scalar, f"numpy.{core}.multiarray.scalar") for core in ("core", "_core")),
    *((lambda *_: np.empty(0), f"numpy.{core}.multiarray._reconstruct") for core in ("core", "_core")),
    (_plain_dtype, "numpy.dtype"),
    (_Inert, "numpy.ndarray"),
    (np.ndarray, "\n"),  # lets an array be filled; no file can spell this name
    *_NUMPY_TYPES,
)


def read_data_list(path: Path) -> list[Any]:
    """The `Data` objects in a file, within the lists and tuples that held them.

    Their attributes may be tensors, numpy arrays and builtins. Any other class is refused by name.
    """
    try:
        with _allowing_only_data():
            content = torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        raise InputError(f"Cannot read {path}: {_refusal(str(error))}") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except Exception as error:  # the pickle docs promise no narrower type for a damaged file
        raise InputError(f"Cannot read {path}: it is damaged, or torch.save did not write it.") from error
    if not isinstance(content, list | tuple):
        raise InputError(f"{path} holds {_kind(content)}. {_REMEDY}")
    if _is_collated(content):
        joined, slices = content[:2]
        return separated(joined if isinstance(joined, dict) else _attributes(joined, path), slices, path)
    return list(_revive(content, path, 0, {}))


def _is_collated(content: list[Any] | tuple[Any, ...]) -> bool:
    """An `InMemoryDataset` saves its joined graphs and their slices, and may add its sizes and class."""
    return (
        2 <= len(content) <= 4
        and isinstance(content[0], dict | _SavedData)
        and (content[1] is None or isinstance(content[1], dict))
        and isinstance(content, tuple)
    )


@contextmanager
def _allowing_only_data() -> Iterator[None]:
    """torch's allow-list belongs to the process, and PyG adds classes of its own to it."""
    serialization = torch.serialization
    before = serialization.get_safe_globals()
    serialization.clear_safe_globals()
    try:
        serialization.add_safe_globals(list(_ALLOWED))
        yield
    finally:
        serialization.clear_safe_globals()
        serialization.add_safe_globals(before)


def _refusal(message: str) -> str:
    """torch's own message advises switching the protection off."""
    if named := re.search(r"GLOBAL (\S+)", message):
        return (
            f"it names {named[1]}, which is not plain data, so it was not run. "
            "Save a list of Data whose attributes are tensors, numbers or text."
        )
    return "it is damaged, or torch.save did not write it with its default pickle protocol."


def _revive(item: Any, path: Path, depth: int, done: dict[int, Any]) -> Any:
    """`done` keeps shared items shared, so that a small file cannot unfold into a huge list."""
    if id(item) in done:
        return done[id(item)]
    if isinstance(item, _SavedData):
        revived = _as_data(item, path)
    elif not isinstance(item, list | tuple):
        raise InputError(f"{path} holds {_kind(item)} where a Data should be. {_REMEDY}")
    elif depth == MAX_NESTING:
        raise InputError(f"{path} nests lists more than {MAX_NESTING} deep.")
    else:
        revived = type(item)(_revive(inner, path, depth + 1, done) for inner in item)
    done[id(item)] = revived
    return revived


def _as_data(saved: _SavedData, path: Path) -> Data:
    data = Data()
    for name, value in _attributes(saved, path).items():
        if name != "_num_nodes":
            data["num_nodes" if name == "__num_nodes__" else name] = value
    return data


def _attributes(saved: _SavedData, path: Path) -> dict[str, Any]:
    try:
        # PyG 1 kept the attributes on the object itself, and PyG 2 keeps them in a storage.
        store = saved.state["_store"].state if "_store" in saved.state else {"_mapping": saved.state}
        attributes = {str(name): value for name, value in store["_mapping"].items()}
    except (AttributeError, KeyError) as error:
        raise InputError(f"Cannot read {path}: a Data in it is damaged.") from error
    return {**attributes, "_num_nodes": store.get("_num_nodes")}


def _kind(item: object) -> str:
    return "one Data" if isinstance(item, _SavedData) else f"a value of type {type(item).__name__}"
