"""Turning any call of a script's layer into `(x, edge_index, edge_attr, batch)`."""

import copy
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch_geometric.data import Data
from torch_geometric.utils import is_sparse, to_edge_index

from gnnswap.errors import AuditError
from gnnswap.swap.calls import Call

_FROM_DATA = ("x", "edge_index", "edge_attr", "edge_weight", "batch")
_EDGE_VALUES = re.compile(r"edge_?(attr|feat|emb|weight)\w*|pseudo|e")


@dataclass(frozen=True)
class GraphCall:
    x: Tensor
    edge_index: Tensor
    edge_attr: Tensor | None
    batch: Tensor | None
    sources: int
    """In a bipartite call, the rows that only send. They come first, and have no output."""


@dataclass(frozen=True)
class ArgumentRoles:
    """Which of a layer's arguments hold the nodes, edges and edge features. It is the seam's `call`."""

    positions: tuple[str, ...]
    nodes: str = ""
    edges: str = ""
    features: str | None = None
    backwards: bool = False
    """The original has `flow="target_to_source"`."""
    side_by_side: bool = False
    """Sources and targets have features of different widths, so each kind gets columns of its own."""
    returns_data: bool = False

    def __call__(self, layer: Callable[..., Tensor], *args: Any, **kwargs: Any) -> Any:
        graph = self.graph(Call(args, kwargs))
        output = layer(graph.x, graph.edge_index, graph.edge_attr, graph.batch)
        if not self.returns_data:
            return output[graph.sources :] if graph.sources else output
        data = next(value for value in (*args, *kwargs.values()) if isinstance(value, Data))
        data.x = output
        return data

    def named(self, call: Call) -> dict[str, Any]:
        """The arguments that are not `None`. A `Data` object stands for its attributes."""
        values: dict[str, Any] = {}
        for name, value in self._arguments(call).items():
            values |= (
                {key: value.get(key) for key in _FROM_DATA} if isinstance(value, Data) else {name: value}
            )
        return {name: value for name, value in values.items() if value is not None}

    def with_value(self, call: Call, name: str, new: Any) -> Call:
        def put(key: str, value: Any) -> Any:
            if isinstance(value, Data):
                return copy.copy(value).update({name: new})
            return new if key == name else value

        values = {key: put(key, value) for key, value in self._arguments(call).items()}
        return Call(tuple(values.values())[: len(call.args)], {key: values[key] for key in call.kwargs})

    def graph(self, call: Call) -> GraphCall:
        values = self.named(call)
        if missing := {self.nodes, self.edges, self.features or self.edges} - values.keys():
            raise AuditError(f"A layer is called now with {', '.join(sorted(missing))} and now without.")
        edge_index = _edge_list(values[self.edges])
        edge_index = edge_index.flip(0) if self.backwards else edge_index
        x, sources = self._node_rows(values)
        if sources:
            edge_index = edge_index + edge_index.new_tensor([[0], [sources]])
        edge_attr = values[self.features] if self.features else None
        if edge_attr is not None:
            edge_attr = (edge_attr.unsqueeze(1) if edge_attr.dim() == 1 else edge_attr).to(x.dtype)
        batch = values.get("batch")
        is_batch = isinstance(batch, Tensor) and batch.shape == x.shape[:1]
        return GraphCall(x, edge_index, edge_attr, batch if is_batch else None, sources)

    def with_nodes(self, call: Call, x: Tensor) -> Call:
        """`call` with the node features `x`. A bipartite call gets each side's own rows and columns."""
        old = self.named(call)[self.nodes]
        if isinstance(old, Tensor):
            return self.with_value(call, self.nodes, x)
        source, target = self._sides(old)
        if not self.graph(call).sources:
            return self.with_value(call, self.nodes, (x, x))
        new = [x[: len(source), : source.size(1)], None]
        if target is not None:
            new[1] = x[len(source) :, -target.size(1) :]
        return self.with_value(call, self.nodes, self._sides(new))

    def left_out(self, call: Call) -> Iterator[str]:
        """The arguments that no new layer is given."""
        values = self.named(call)
        yield from values.keys() - {self.nodes, self.edges, self.features, "batch", "size"}

    def _arguments(self, call: Call) -> dict[str, Any]:
        extra = (f"argument {place + 1}" for place in range(len(self.positions), len(call.args)))
        return {**dict(zip((*self.positions, *extra), call.args, strict=False)), **call.kwargs}

    def _sides(self, pair: Any) -> tuple[Any, Any]:
        return (pair[1], pair[0]) if self.backwards else (pair[0], pair[1])

    def _node_rows(self, values: dict[str, Any]) -> tuple[Tensor, int]:
        """A bipartite graph becomes one graph, of the sources and then the targets."""
        x, size = values[self.nodes], values.get("size")
        targets = self._sides(size)[1] if isinstance(size, tuple | list) else None
        if isinstance(x, Tensor):
            if targets not in (None, len(x)):
                raise AuditError(
                    f"A layer is given size={size} for {len(x)} nodes, which no swap can honour."
                )
            return x, 0
        source, target = self._sides(x)
        if target is source or (target is not None and _same_rows(source, target)):
            return source, 0
        if target is None:
            target = source.new_zeros(len(source) if targets is None else targets, source.size(1))
        return torch.block_diag(source, target) if self.side_by_side else torch.cat([source, target]), len(
            source
        )


def infer_roles(positions: tuple[str, ...], call: Call, backwards: bool, place: str) -> ArgumentRoles:
    """Infer the roles from a layer's first call. `features` is a candidate: the original may ignore it."""
    values = ArgumentRoles(positions).named(call)
    edges = next((name for name, value in values.items() if _is_structure(name, value)), None)
    nodes = next((name for name, value in values.items() if name != edges), None)
    if edges is None or nodes is None or not _is_features(values[nodes]):
        given = ", ".join(f"{name}: {_outline(value)}" for name, value in values.items())
        raise AuditError(
            f"The layer built at {place} is called with ({given}). A swap needs a [nodes, width] matrix of "
            "real features first, and an edge index or one adjacency matrix."
        )
    count = _edge_list(values[edges]).size(1)
    candidates = [
        name
        for name, value in values.items()
        if name not in (nodes, edges) and isinstance(value, Tensor) and value.is_floating_point()
        if _EDGE_VALUES.fullmatch(name)
        or (count != _rows(values[nodes]) and not name.startswith(("x", "pos")))
        if value.dim() in (1, 2) and len(value) == count
    ]
    features = max(candidates, key=lambda name: values[name].dim(), default=None)
    pair = () if isinstance(values[nodes], Tensor) else values[nodes]
    widths = {side.size(1) for side in pair if side is not None}
    return ArgumentRoles(positions, nodes, edges, features, backwards, len(widths) > 1)


def has_weights(structure: Any) -> bool:
    """Whether an adjacency matrix has entries other than 0 and 1."""
    if is_sparse(structure):
        return bool((to_edge_index(structure)[1] != 1).any())
    return structure.is_floating_point() and bool((structure[structure != 0] != 1).any())


def _edge_list(structure: Any) -> Tensor:
    """An adjacency matrix multiplies the features, so its rows are the targets."""
    if is_sparse(structure):
        return to_edge_index(structure)[0].flip(0).long()
    if structure.is_floating_point():
        return structure.nonzero().T.flip(0)
    return (structure.as_tensor() if hasattr(structure, "as_tensor") else structure).long()


def _is_structure(name: str, value: Any) -> bool:
    if not isinstance(value, Tensor):
        return bool(is_sparse(value))
    if value.dim() != 2 or name == "x":
        return False
    if is_sparse(value) or value.is_floating_point():
        return name.lower().startswith(("adj", "edge_index")) or name.lower() == "a"
    return len(value) == 2


def _is_features(value: Any) -> bool:
    if isinstance(value, tuple | list):
        return len(value) == 2 and _is_features(value[0]) and (value[1] is None or _is_features(value[1]))
    return (
        isinstance(value, Tensor) and value.is_floating_point() and value.dim() == 2 and not is_sparse(value)
    )


def _same_rows(a: Tensor, b: Tensor) -> bool:
    return a.shape == b.shape and a.data_ptr() == b.data_ptr()


def _rows(nodes: Any) -> int:
    return len(nodes if isinstance(nodes, Tensor) else nodes[0])


def _outline(value: Any) -> str:
    return f"{list(value.shape)} {value.dtype}" if isinstance(value, Tensor) else type(value).__name__
