"""The names and behaviour of PyG 1.x and early 2.x, for code that was written against them."""

import dis
import inspect
import itertools
import pkgutil
import re
import shutil
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import torch_geometric
from torch import Tensor
from torch_geometric import utils
from torch_geometric.data import Data
from torch_geometric.data.data import BaseData
from torch_geometric.inspector import Inspector
from torch_geometric.nn import MessagePassing

from gnnswap.compat import neighbours
from gnnswap.compat.repairs import Repairs
from gnnswap.compat.scatter import scatter

_ALIASES = {
    "torch_geometric.data.dataloader": "torch_geometric.loader.dataloader",
    "torch_geometric.data.sampler": "torch_geometric.loader.neighbor_sampler",
    **{
        f"torch_geometric.utils.{name}": f"torch_geometric.utils._{name}"
        for name in (
            "coalesce",
            "degree",
            "grid",
            "homophily",
            "index_sort",
            "negative_sampling",
            "normalized_cut",
            "one_hot",
            "scatter",
            "softmax",
            "sort_edge_index",
            "spmm",
            "subgraph",
            "to_dense_adj",
            "to_dense_batch",
            "train_test_split_edges",
            "tree_decomposition",
            "unbatch",
        )
    },
    "torch_geometric.utils.get_laplacian": "torch_geometric.utils.laplacian",
}
_PRIVATE = {
    f"__{name}__": f"_{name}"
    for name in ("check_input", "collect", "lift", "set_size", "user_args", "fused_user_args")
}


def install(repairs: Repairs) -> None:
    for old, new in _ALIASES.items():
        repairs.alias(old, new)
    repairs.restore("torch_geometric.utils", {"scatter_": lambda: _scatter, "accuracy": lambda: _accuracy})
    repairs.restore(
        "torch_geometric.nn.pool.topk_pool",
        {
            "topk": partial(pkgutil.resolve_name, "torch_geometric.nn.pool.select.topk:topk"),
            "filter_adj": partial(
                pkgutil.resolve_name, "torch_geometric.nn.pool.connect.filter_edges:filter_adj"
            ),
        },
    )
    repairs.wrap(utils, "softmax", partial(_softmax, repairs))
    if not torch_geometric.typing.WITH_KNN:
        models = torch_geometric.nn.models  # some have copied the names
        users = (models.schnet, models.dimenet, sys.modules["torch_geometric.nn.unpool.knn_interpolate"])
        owners = (torch_geometric.nn, torch_geometric.nn.pool, *users)
        for owner, name in itertools.product(owners, neighbours.SEARCHES):
            if hasattr(owner, name):
                repairs.wrap(owner, name, partial(_search, repairs, name))
    repairs.wrap(torch_geometric.io, "read_tu_data", partial(_read_tu_data, repairs))
    for dataset in (torch_geometric.datasets.TUDataset, torch_geometric.datasets.Planetoid):
        repairs.wrap(dataset, "download", partial(_download, repairs))
    for old, new in _PRIVATE.items():
        setattr(MessagePassing, old, property(partial(_renamed_member, repairs, old, new)))
    Inspector.distribute = property(partial(_renamed_member, repairs, "distribute", "collect_param_data"))
    BaseData.keys = _Keys(BaseData.keys, repairs)
    _old_data_classes(repairs)
    _old_propagate(repairs)


def _scatter(name: str, src: Tensor, index: Tensor, dim: int = 0, dim_size: int | None = None) -> Tensor:
    return scatter(src, index, dim, None, dim_size, name)


def _accuracy(pred: Tensor, target: Tensor) -> float:
    return (pred == target).sum().item() / target.numel()


def _softmax(repairs: Repairs, original: Any, *args: Any, **kwargs: Any) -> Tensor:
    if len(args) == 3 and isinstance(args[2], int):
        repairs.note("torch_geometric.utils.softmax with num_nodes third")
        return original(*args[:2], num_nodes=args[2], **kwargs)
    return original(*args, **kwargs)


def _renamed_member(repairs: Repairs, old: str, new: str, owner: Any) -> Any:
    repairs.note(f"PyG's {old}")
    return getattr(owner, new)


def _read_tu_data(repairs: Repairs, original: Any, *args: Any, **kwargs: Any) -> Any:
    """It now returns a third value, on which a caller that unpacks two would fail."""
    caller = sys._getframe(2)
    following = next(step for step in dis.get_instructions(caller.f_code) if step.offset > caller.f_lasti)
    if (following.opname, following.arg) != ("UNPACK_SEQUENCE", 2):
        return original(*args, **kwargs)
    repairs.note("torch_geometric.io.read_tu_data with two results")
    return original(*args, **kwargs)[:2]


def _download(repairs: Repairs, original: Any, dataset: Any) -> None:
    """Early PyG kept these files in ROOT/raw, and a repository may ship them there."""
    try:
        original(dataset)
    except Exception:
        old = Path(dataset.root, "raw")
        if not all((old / name).is_file() for name in dataset.raw_file_names):
            raise
        repairs.note(f"{type(dataset).__name__} with its files in ROOT/raw")
        shutil.copytree(old, dataset.raw_dir, dirs_exist_ok=True)


def _search(repairs: Repairs, name: str, original: Any, *args: Any, **kwargs: Any) -> Tensor:
    repairs.note(f"torch_geometric.nn.{name}")
    return neighbours.SEARCHES[name](*args, **kwargs)


class _Keys:
    """`Data.keys` was a list before PyG 2.4, and is a method now. This serves both uses."""

    def __init__(self, method: Callable[[Any], list[str]], repairs: Repairs, data: Any = None) -> None:
        self._method, self._repairs, self._data = method, repairs, data

    def __get__(self, data: Any, owner: type) -> Any:
        return self._method if data is None else _Keys(self._method, self._repairs, data)

    def __call__(self) -> list[str]:
        return self._method(self._data)

    def _as_list(self) -> list[str]:
        self._repairs.note("Data.keys as a list")
        return self()

    def __iter__(self) -> Iterator[str]:
        return iter(self._as_list())

    def __len__(self) -> int:
        return len(self._as_list())

    def __getitem__(self, position: Any) -> Any:
        return self._as_list()[position]

    def __eq__(self, other: object) -> bool:
        return self._as_list() == other

    def __add__(self, more: list[str]) -> list[str]:
        return self._as_list() + more


def _old_data_classes(repairs: Repairs) -> None:
    def subclassed(cls: type, **keywords: Any) -> None:
        super(Data, cls).__init_subclass__(**keywords)
        for name in ("__inc__", "__cat_dim__"):
            method = vars(cls).get(name)
            if (
                inspect.isfunction(method)
                and method.__code__.co_argcount == 3
                and not method.__code__.co_flags & inspect.CO_VARARGS
            ):
                setattr(cls, name, _with_two_arguments(repairs, method))
                cls._written_for_pyg_1 = True  # type: ignore[attr-defined]

    def increment(original: Any, data: Data, key: str, *args: Any, **kwargs: Any) -> Any:
        """PyG 1 offset only the keys with `index` or `face` in them, and never those with `batch`."""
        if getattr(type(data), "_written_for_pyg_1", False):
            return data.num_nodes if re.search("index|face", key) else 0
        return original(data, key, *args, **kwargs)

    def member(original: Any, data: Data, name: str) -> Any:
        if name == "cat_dim" and name not in data:
            return _renamed_member(repairs, name, "__cat_dim__", data)
        return original(data, name)

    def unpickled(data: Data, state: dict[str, Any]) -> None:
        if "_store" in state:
            vars(data).update(state)
            return
        repairs.note("Data saved by PyG 1")
        Data.__init__(data)
        for key, value in state.items():
            if value is not None:
                setattr(data, "num_nodes" if key == "__num_nodes__" else key, value)

    Data.__init_subclass__ = classmethod(subclassed)
    Data.__setstate__ = unpickled
    repairs.wrap(Data, "__getattr__", member)
    repairs.wrap(Data, "__inc__", increment)


def _with_two_arguments(repairs: Repairs, method: Callable[..., Any]) -> Callable[..., Any]:
    def accepting_more(data: Data, key: str, value: Any, *args: Any, **kwargs: Any) -> Any:
        repairs.note(f"Data.{method.__name__} of PyG 1")
        return method(data, key, value)

    return accepting_more


def _old_propagate(repairs: Repairs) -> None:
    def propagate(current: Any, layer: Any, *args: Any, **kwargs: Any) -> Any:
        if args and isinstance(args[0], str):  # PyG 1.0 took the aggregation here, and aggregated into row 0
            repairs.note("MessagePassing.propagate of PyG 1.0")
            layer.aggr, layer.aggr_module = args[0], torch_geometric.nn.resolver.aggregation_resolver(args[0])
            layer.flow, layer.node_dim, args = "target_to_source", 0, args[1:]
        if args and isinstance(args[0], tuple):
            repairs.note("add_self_loops of PyG 1.0, with one result")
            args = (args[0][0], *args[1:])
        try:
            return current(layer, *args, **kwargs)
        except (IndexError, RuntimeError, ValueError) as error:
            if layer.node_dim != -2:
                raise
            layer.node_dim = 0  # the default before PyG 1.6, on which layers with several heads rely
            try:
                output = plain(layer, *args, **kwargs)
            except Exception:
                layer.node_dim = -2
                raise error from None
            repairs.note("MessagePassing with node_dim=0")
            return output
        except TypeError as error:
            # PyG now compiles a `propagate` for each class, which takes only the arguments that it foresaw.
            if not re.match(r"propagate\(\) (got an unexpected|missing)", str(error)):
                raise
        repairs.note("MessagePassing.propagate with any arguments")
        return plain(layer, *args, **kwargs)

    def compiled(original: Any, layer: MessagePassing, *args: Any, **kwargs: Any) -> None:
        original(layer, *args, **kwargs)
        cls = type(layer)
        if not cls.__module__.startswith("torch_geometric") and cls not in wrapped:
            wrapped.add(cls)
            repairs.wrap(cls, "propagate", propagate)

    plain, wrapped = MessagePassing.propagate, set()  # type: ignore[var-annotated]
    repairs.wrap(MessagePassing, "_set_jittable_templates", compiled)
