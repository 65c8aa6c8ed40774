"""Source text that builds an observed model, and feeds it one of gnnswap's batches."""

import json
import keyword
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from gnnswap.results.observed import Input, Observed, Value

_ADJACENCY = re.compile(r"a|.*adj.*", re.IGNORECASE)
_COUNT = re.compile(r"(n|num)_?(nodes|vertices|atoms|v)")
GAP = ",\0"
"""A comma after which `wrapped` may end a line."""
_LABELS = ("y", "label", "labels")


class Source:
    """Each method gives an expression. What those need is gathered in the attributes."""

    def __init__(self, observed: Observed) -> None:
        self.todo: dict[str, None] = {}
        self.encoders: dict[str, str] = {}
        """The linear maps from the data's widths to the model's."""
        self.categories: dict[str, tuple[int, ...]] = {}
        self.filled: dict[str, str] = {}
        """The inputs that the data sets lack, and what stands for each."""
        self.is_dense = False
        every = list(_tensors({**dict(enumerate(observed.arguments)), **observed.keywords}))
        tensors = dict(every)
        if sum(bool(re.fullmatch(r"edge_index(_\w)?", name)) for name, _ in every) > 1:
            self.todo["The model takes several graphs at once, and gnnswap scores one. Write `forward`."] = (
                None
            )
        self._edges = _first(
            tensors, "edge_index", lambda t: len(t.shape) == 2 and t.shape[0] == 2 and t.dtype == "int64"
        )
        self._matrix = (
            None
            if self._edges
            else _first(tensors, _ADJACENCY, lambda t: len(t.shape) > 1 and t.shape[-1] == t.shape[-2])
        )
        self.edges = self._edges.shape[1] if self._edges else None
        lead = self._matrix.shape[:-1] if self._matrix else None
        others = {
            name: t
            for name, t in tensors.items()
            if t is not self._edges and t is not self._matrix and t.shape
        }
        self._x = _first(
            others,
            "x" if "x" in others else "z",
            lambda t: lead is None or (t.shape[: len(lead)] == lead and len(t.shape) > len(lead)),
        )
        self.nodes = self._x.shape[0] if self._x else None
        rest = {name: t for name, t in others.items() if t is not self._x}
        self._batch = _first(rest, "batch", lambda t: t.shape == (self.nodes,) and t.dtype == "int64")
        self._features = _first(
            rest,
            "edge_attr",
            lambda t: (
                t.shape[0] == self.edges and t is not self._batch and (len(t.shape) == 2 or bool(t.sizes))
            ),
        )
        self.graphs = next((t.shape[0] - 1 for name, t in rest.items() if name == "ptr"), None)
        if self._matrix and len(self._matrix.shape) == 3:
            self.graphs, self.nodes = self._matrix.shape[0], None
        if self._x is None or not (self._edges or self._matrix):
            self.todo["The model's inputs could not be matched with nodes and edges. Write `forward`."] = None

    def value(self, value: Value, name: str) -> str:
        if value.kind == "plain":
            return _literal(value.plain)
        if value.kind in ("list", "tuple"):
            items = "".join(self.value(item, name) + GAP for item in value.items)
            return f"[{items[:-2]}]" if value.kind == "list" else f"({items[:-1]})"
        if value.kind == "dict":
            return (
                "{" + GAP.join(f"{_literal(k)}: {self.value(v, k)}" for k, v in value.members.items()) + "}"
            )
        if value.kind == "namespace":
            first = "".join(f"{{0: {self.value(graph, name)}}}{GAP}" for graph in value.items)
            known = {key: each for key, each in value.members.items() if each.kind != "unknown"}
            return f"Settings({first}{self.keywords(known)})"
        if value.kind in ("tensor", "zeros"):
            return f"torch.{value.kind}({self.value(value.items[0], name)}, dtype={_dtype(str(value.plain))})"
        if value.kind == "device":
            return "torch.device(run.device)"
        if value.kind == "unknown":
            self.todo[f"{name} was a {value.plain}, which cannot be written down. It is None here."] = None
            return "None"
        found = f"resolve_name({_literal(value.plain)})"
        return found if value.kind == "name" else f"{found}({self.keywords(value.members)})"

    def keywords(self, members: Mapping[str, Value]) -> str:
        return GAP.join(_keyword(name, self.value(value, name)) for name, value in members.items())

    def call(self, observed: Observed) -> str:
        given = [self._input(f"argument {place + 1}", each) for place, each in enumerate(observed.arguments)]
        return GAP.join(
            [*given, *(_keyword(name, self._input(name, each)) for name, each in observed.keywords.items())]
        )

    def _input(self, name: str, given: Input) -> str:
        if given.kind == "value":
            assert given.value
            return self.value(given.value, name)
        if given.kind == "tensor":
            return self._tensor(name, given)
        parts = {
            k: self._input(k, v) for k, v in given.members.items() if v.kind != "value" and k not in _LABELS
        }
        if given.kind == "dict":
            return "{" + GAP.join(f"{_literal(key)}: {text}" for key, text in parts.items()) + "}"
        parts |= {"batch": "batch.batch", "ptr": "batch.ptr"}
        return f"Batch({GAP.join(_keyword(key, text) for key, text in parts.items())})"

    def _tensor(self, name: str, given: Input) -> str:
        if given is self._edges or given is self._batch or name == "ptr":
            return "batch." + ("edge_index" if given is self._edges else "ptr" if name == "ptr" else "batch")
        if given is self._matrix:
            self.todo[
                "The adjacency matrix holds ones, from row to column. Normalise it as the script does."
            ] = None
            if len(given.shape) == 2:
                return (
                    "to_dense_adj(batch.edge_index, max_num_nodes=len(batch.x))[0]"
                    + ".to_sparse()" * given.sparse
                )
            self.is_dense = True
            return "to_dense_adj(batch.edge_index, batch.batch, None, most, len(batch.ptr) - 1)"
        if given is self._x or given is self._features:
            text = self._features_as("x" if given is self._x else "edge_attr", given)
            is_padded = given is self._x and self.nodes is None
            return f"to_dense_batch({text}, batch.batch, max_num_nodes=most)[0]" if is_padded else text
        if _COUNT.fullmatch(name) and given.shape == (self.graphs,):
            return "batch.ptr.diff()"
        if self._matrix and self.nodes is None and given.shape == self._matrix.shape[:2] and "mask" in name:
            return f"to_dense_batch(batch.x, batch.batch, max_num_nodes=most)[1].to({_dtype(given.dtype)})"
        counts = {
            self.graphs: "len(batch.ptr) - 1",
            self.edges: "batch.num_edges",
            self.nodes: "len(batch.x)",
        }
        if not given.shape or given.shape[0] not in counts or "index" in name:
            self.todo[
                f"The model was given {name}, of shape {list(given.shape)}. If it uses that, supply it."
            ] = None
            return "None"
        fill = "zeros" if given.sizes or len(given.shape) > 1 else "ones"
        self.todo[f"The data sets have no {name}, so the model is given {fill} for it."] = None
        self.filled[name] = fill
        shape = ", ".join([counts[given.shape[0]], *map(str, given.shape[1:])])
        return f"batch.x.new_{fill}({shape}, dtype={_dtype(given.dtype)})"

    def _features_as(self, name: str, given: Input) -> str:
        if given.sizes:
            self.categories[name] = given.sizes
            text = f'gnnswap.as_categories(batch.{name}, state["known_{name}"], {given.sizes})'
            return text + "[:, 0]" * (len(given.shape) == 1)
        width = "node_width" if name == "x" else "edge_width"
        self.encoders[f"encode_{name}"] = (
            f'nn.Linear(state["{width}"], {given.shape[-1] if len(given.shape) > 1 else 1})'
        )
        return f"self.encode_{name}(batch.{name})" + "[:, 0]" * (len(given.shape) == 1)


def wrapped(text: str, indent: int) -> str:
    """An expression in lines that fit, broken only inside its brackets."""
    lines = [""]
    for part in text.split("\0"):
        if lines[-1] and len(lines[-1]) + len(part) > 85 - indent:
            lines.append("")
        lines[-1] += f" {part}" if lines[-1] else part
    return f"\n{' ' * indent}".join(lines)


def _tensors(inputs: Mapping[Any, Input]) -> Iterator[tuple[str, Input]]:
    for name, given in inputs.items():
        if given.kind == "tensor" and name not in _LABELS:
            yield str(name), given
        yield from _tensors(dict(given.members.items()))


def _first(
    tensors: Mapping[str, Input], name: str | re.Pattern[str], fits: Callable[[Input], bool]
) -> Input | None:
    """The one with the usual name, or else the first whose shape fits."""
    fitting = {key: given for key, given in tensors.items() if fits(given)}
    return next(
        (given for key, given in fitting.items() if re.fullmatch(name, key)),
        next(iter(fitting.values()), None),
    )


def _literal(value: object) -> str:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else repr(value)


def _keyword(name: str, text: str) -> str:
    return (
        f"{name}={text}"
        if name.isidentifier() and not keyword.iskeyword(name)
        else f"**{{{_literal(name)}: {text}}}"
    )


def _dtype(name: str) -> str:
    return f"torch.{name}" if name.isalnum() else "None"
