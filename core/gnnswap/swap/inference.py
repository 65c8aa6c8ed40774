"""Inferring the roles of a layer's arguments from one call."""

import inspect
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn
from torch_geometric.utils import is_sparse

from gnnswap.errors import AuditError
from gnnswap.swap.arguments import ArgumentRoles, edge_list, is_dense, is_padded
from gnnswap.swap.calls import Call

_EDGE_VALUES = re.compile(r"(edge|bond)_?(attr|feat|emb|weight|type)\w*|pseudo|e")
_FEW = 16
_NEIGHBOURS = re.compile(r"(nbrs?|neighbou?rs?)(_\w+)?", re.IGNORECASE)
_EDGE_LIST = re.compile(r".*(index|indices)\w*")


def infer_roles(original: nn.Module, forward: Callable[..., Any], call: Call, place: str) -> ArgumentRoles:
    """Infer the roles from a layer's first call. `features` is a candidate: the original may ignore it."""
    parameters = inspect.signature(forward).parameters.values()
    positions = tuple(p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD))
    values = ArgumentRoles(positions).named(call)
    if roles := _with_table(positions, values):
        return roles
    edges = next((name for name, value in values.items() if _is_structure(name, value)), None)
    edges = edges or next((name for name in list(values)[1:] if _is_square(name, values)), None)
    nodes = next((name for name, value in values.items() if name != edges), None)
    if edges is None or nodes is None or not _is_features(values[nodes], values[edges]):
        given = ", ".join(f"{name}: {_outline(value)}" for name, value in values.items())
        raise AuditError(
            f"The layer built at {place} is called with ({given}). A swap needs real node features first: "
            "[nodes, width] with an edge index or an adjacency matrix, or [graphs, nodes, width] with "
            "dense adjacency matrices."
        )
    backwards = any(getattr(part, "flow", None) == "target_to_source" for part in original.modules())
    pair = () if isinstance(values[nodes], Tensor) else values[nodes]
    widths = {side.size(1) for side in pair if side is not None}
    roles = ArgumentRoles(positions, nodes, edges, None, backwards, len(widths) > 1)
    if is_padded(values[nodes]):
        return roles
    count = edge_list(values[edges]).size(1)
    candidates = [
        name
        for name, value in values.items()
        if name not in (nodes, edges) and isinstance(value, Tensor) and not _EDGE_LIST.fullmatch(name)
        if _EDGE_VALUES.fullmatch(name)
        or (count != _rows(values[nodes]) and not name.startswith(("x", "pos")))
        if value.dim() in (1, 2) and len(value) == count
    ]
    if not candidates:
        return roles
    features = max(candidates, key=lambda name: (values[name].dim(), values[name].is_floating_point()))
    return replace(roles, features=features, categories=_categories(original, values[features]))


def _with_table(positions: tuple[str, ...], values: dict[str, Any]) -> ArgumentRoles | None:
    """The roles in a call that lists as many neighbours for every node, as CGCNN's does."""
    tensors = {name: value for name, value in values.items() if isinstance(value, Tensor)}
    nodes = next(iter(values), "")
    if nodes not in tensors or not _is_features(tensors[nodes]) or "edge_index" in values:
        return None
    for edges, table in tensors.items():
        is_table = table.dtype == torch.long and table.dim() == 2 and len(table) == len(tensors[nodes])
        if is_table and _NEIGHBOURS.fullmatch(edges):
            real = (name for name, value in tensors.items() if value.is_floating_point() and value.dim() == 3)
            features = next((name for name in real if tensors[name].shape[:2] == table.shape), None)
            return ArgumentRoles(positions, nodes, edges, features, table=True)
    return None


def _categories(original: nn.Module, features: Tensor) -> int:
    """The size of the original's largest table. With no table, small integers count as categories."""
    if features.is_floating_point():
        return 0
    tables = ("num_embeddings", "num_relations", "num_edge_types")
    sizes = [vars(part).get(name) for part in original.modules() for name in tables]
    are_small = not features.numel() or 0 <= int(features.min()) <= int(features.max()) < _FEW
    return max((size for size in sizes if isinstance(size, int)), default=2 * _FEW if are_small else 0)


def _is_structure(name: str, value: Any) -> bool:
    if not isinstance(value, Tensor):
        return bool(is_sparse(value))
    if value.dim() not in (2, 3) or name == "x":
        return False
    if is_sparse(value) or is_dense(value):
        return "adj" in name.lower() or name.lower() in ("a", "edge_index")
    return len(value) == 2


def _is_square(name: str, values: dict[str, Any]) -> bool:
    """Whether only an adjacency matrix could have this argument's shape."""
    nodes, value = next(iter(values.values())), values[name]
    if not (isinstance(nodes, Tensor) and isinstance(value, Tensor) and nodes.dim() > 1) or "mask" in name:
        return False
    return value.shape == (*nodes.shape[:-1], nodes.size(-2)) != nodes.shape


def _is_features(value: Any, structure: Any = None) -> bool:
    if is_padded(value):
        return value.is_floating_point() and is_dense(structure) and structure.size(-1) == value.size(1)
    if isinstance(value, tuple | list):
        return len(value) == 2 and _is_features(value[0]) and (value[1] is None or _is_features(value[1]))
    return (
        isinstance(value, Tensor) and value.is_floating_point() and value.dim() == 2 and not is_sparse(value)
    )


def _rows(nodes: Any) -> int:
    return len(nodes if isinstance(nodes, Tensor) else nodes[0])


def _outline(value: Any) -> str:
    return f"{list(value.shape)} {value.dtype}" if isinstance(value, Tensor) else type(value).__name__
