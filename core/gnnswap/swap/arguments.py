"""Turning any call of a host's layer into `(x, edge_index, edge_attr, batch)`."""

import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch_geometric.data import Data
from torch_geometric.utils import is_sparse, to_edge_index

from gnnswap.errors import AuditError
from gnnswap.layers.edges import with_reverse_edges
from gnnswap.swap.calls import Call, node_rows

_FROM_DATA = ("x", "edge_index", "edge_attr", "edge_weight", "batch")


@dataclass(frozen=True)
class GraphCall:
    x: Tensor
    edge_index: Tensor
    edge_attr: Tensor | None
    batch: Tensor | None
    sources: int
    """In a bipartite call, the rows that only send. They come first, and have no output."""
    kept: Tensor | None = None
    """In a padded batch, `[graphs, nodes]`: which places hold the rows of `x`."""

    def rows(self, output: Any) -> Tensor:
        """A layer's output, with one row for each of `x`. Zeros stand for the sources."""
        rows = node_rows(output)
        if self.kept is not None:
            return rows[self.kept]
        return torch.nn.functional.pad(rows, (0, 0, self.sources, 0))

    def fits(self, output: Any) -> bool:
        """Whether `output` has one row for each node."""
        rows = node_rows(output)
        wanted = (len(self.x) - self.sources,) if self.kept is None else self.kept.shape
        return isinstance(rows, Tensor) and rows.shape[:-1] == wanted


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
    returns_edges: bool = False
    """The original returns its edge features after its nodes'. They are handed on unchanged."""
    two_way: bool = False
    """The original reads its adjacency matrix by rows and by columns."""
    categories: int = 0
    """For integer edge features: each column becomes this many, with a one at its value."""
    table: bool = False
    """The edges are `[nodes, k]`, each node's neighbours, and their features `[nodes, k, width]`."""

    def __call__(self, layer: Callable[..., Tensor], *args: Any, **kwargs: Any) -> Any:
        call = Call(args, kwargs)
        graph = self.graph(call)
        output = layer(graph.x, graph.edge_index, graph.edge_attr, graph.batch)
        if graph.kept is not None:
            output = output.new_zeros(*graph.kept.shape, output.size(1)).index_put((graph.kept,), output)
        if not self.returns_data:
            output = output[graph.sources :] if graph.sources else output
            return (output, self.named(call)[self.features or ""]) if self.returns_edges else output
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
        nodes, batch, kept, sources = values[self.nodes], values.get("batch"), None, 0
        if is_padded(nodes):
            kept = _real_nodes(nodes, values.get("mask"))
            x, edge_index, batch = nodes[kept], _padded_edges(values[self.edges], kept), kept.nonzero()[:, 0]
        elif self.table:
            x, edge_index = nodes, _table_edges(values[self.edges])
        else:
            (x, sources), edge_index = self._node_rows(values), edge_list(values[self.edges])
        edge_index = edge_index.flip(0) if self.backwards else edge_index
        if sources:
            edge_index = edge_index + edge_index.new_tensor([[0], [sources]])
        edge_attr = self._edge_rows(values[self.features]).to(x.dtype) if self.features else None
        if self.two_way:
            edge_index, edge_attr = with_reverse_edges(edge_index, edge_attr)
        is_batch = isinstance(batch, Tensor) and batch.shape == x.shape[:1]
        return GraphCall(x, edge_index, edge_attr, batch if is_batch else None, sources, kept)

    def with_nodes(self, call: Call, x: Tensor) -> Call:
        """`call` with the node features `x`. A bipartite call gets each side's own rows and columns."""
        old = self.named(call)[self.nodes]
        if (kept := self.graph(call).kept) is not None:
            return self.with_value(call, self.nodes, old.detach().index_put((kept,), x))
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
        used = ["mask"] if is_padded(values[self.nodes]) else []
        yield from values.keys() - {self.nodes, self.edges, self.features, "batch", "size", *used}

    def _edge_rows(self, features: Tensor) -> Tensor:
        features = features.flatten(0, 1) if self.table else features
        features = features.unsqueeze(1) if features.dim() == 1 else features
        if not self.categories:
            return features
        if features.numel() and not 0 <= int(features.min()) <= int(features.max()) < self.categories:
            raise AuditError(
                f"{self.features} was taken for categories below {self.categories}, "
                f"but it now holds values from {int(features.min())} to {int(features.max())}."
            )
        return torch.nn.functional.one_hot(features.long(), self.categories).flatten(1)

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


def _table_edges(table: Tensor) -> Tensor:
    if table.numel() and not 0 <= int(table.min()) <= int(table.max()) < len(table):
        raise AuditError("A table of neighbours holds padding that is no node, which no swap can honour.")
    targets = torch.arange(len(table), device=table.device).repeat_interleave(table.size(1))
    return torch.stack([table.flatten(), targets])


def is_dense(structure: Any) -> bool:
    return (
        isinstance(structure, Tensor)
        and not is_sparse(structure)
        and (structure.is_floating_point() or structure.dim() == 3 or len(structure) != 2)
    )


def has_weights(structure: Any) -> bool:
    """Whether an adjacency matrix has entries other than 0 and 1."""
    if is_sparse(structure):
        weights = to_edge_index(structure)[1]
        return weights is not None and bool((weights != 1).any())
    return is_dense(structure) and bool((structure[structure != 0] != 1).any())


def is_padded(nodes: Any) -> bool:
    return isinstance(nodes, Tensor) and nodes.dim() == 3


def _real_nodes(nodes: Tensor, mask: Any) -> Tensor:
    if isinstance(mask, Tensor) and mask.numel() == nodes.shape[:2].numel():
        return mask.reshape(nodes.shape[:2]).bool()
    return nodes.new_ones(nodes.shape[:2], dtype=torch.bool)


def _padded_edges(adjacency: Tensor, kept: Tensor) -> Tensor:
    graph, target, source = ((adjacency != 0) & kept[:, None] & kept[:, :, None]).nonzero().T
    row = kept.flatten().cumsum(0).view_as(kept) - 1
    return torch.stack([row[graph, source], row[graph, target]])


def edge_list(structure: Any) -> Tensor:
    """An adjacency matrix multiplies the features, so its rows are the targets."""
    if is_sparse(structure):
        return to_edge_index(structure)[0].flip(0).long()
    if is_dense(structure):
        return structure.nonzero().T.flip(0)
    return (structure.as_tensor() if hasattr(structure, "as_tensor") else structure).long()


def _same_rows(a: Tensor, b: Tensor) -> bool:
    return a.shape == b.shape and a.data_ptr() == b.data_ptr()


dense_call = ArgumentRoles(("x", "adj", "mask"), "x", "adj")
"""For a host that calls `conv(x, adj)` or `conv(x, adj, mask)`, and whose layer computes `adj @ x`."""
