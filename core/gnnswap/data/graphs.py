"""The records that every loader makes and every plugin reads."""

import dataclasses
import hashlib
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gnnswap.data.columns import Column, total_width
from gnnswap.errors import InputError, unknown

Indices = Sequence[int] | np.ndarray


@dataclass(frozen=True)
class Graph:
    """One directed graph. Its nodes have labels, features or both."""

    id: str
    edges: Any
    """(source, target) pairs; an [E, 2] array when read from a `Dataset`."""
    labels: Sequence[str] = ()
    features: Any = None
    """[nodes, width]"""
    edge_features: Any = None
    """[E, width]"""


@dataclass(frozen=True, eq=False)
class Dataset:
    """Graphs stored column-wise, so that half a million of them fit in tens of megabytes.

    Graph `i` owns the node rows `node_ptr[i]:node_ptr[i + 1]`, and likewise for edges.
    """

    ids: np.ndarray
    node_ptr: np.ndarray
    edge_ptr: np.ndarray
    edges: np.ndarray
    """[E, 2], numbered within each graph."""
    vocabulary: tuple[str, ...]
    codes: np.ndarray
    """Each node's position in `vocabulary`; zero where nodes have no labels."""
    features: np.ndarray
    edge_features: np.ndarray
    targets: Mapping[str, np.ndarray] = field(default_factory=dict)
    columns: Mapping[str, np.ndarray] = field(default_factory=dict)
    """Other per-graph values. `split` (train, validation, test) and `group` decide the split."""
    place: str = ""
    """For graphs from a user's file, what precedes `columns["line"]` in a message: `nets.csv, line`."""
    most_scored: int | None = None
    """A limit on a split's test set, where scoring every other graph would take longer than training."""
    notes: tuple[str, ...] = ()
    """What the loader tells the user, such as how many graphs it left out."""
    node_columns: tuple[Column, ...] = ()
    """For a file with integer node features: the columns that its own `features` were made from."""
    edge_columns: tuple[Column, ...] = ()
    conditions: tuple[Column, ...] = ()
    """The values beside the graph that `--feature` names. They are the last `features` of each node."""

    @classmethod
    def from_graphs(
        cls,
        graphs: Iterable[Graph],
        targets: Mapping[str, ArrayLike] | None = None,
        columns: Mapping[str, ArrayLike] | None = None,
        vocabulary: Sequence[str] = (),
    ) -> "Dataset":
        """Pack graphs one at a time. Labels missing from `vocabulary` are appended to it."""
        code_of = {label: code for code, label in enumerate(vocabulary)}
        ids, node_ptr, edge_ptr = [], [0], [0]
        codes, edges, features, edge_features = array("i"), bytearray(), bytearray(), bytearray()
        widths: tuple[bool, int] | None = None
        edge_width = None
        for graph in graphs:
            pairs = np.asarray(graph.edges, np.int32).reshape(-1, 2)
            nodes = len(graph.labels) or (0 if graph.features is None else len(graph.features))
            x = _matrix(graph.id, "node", graph.features, nodes)
            e = _matrix(graph.id, "edge", graph.edge_features, len(pairs))
            if len(pairs):
                edge_width = e.shape[1] if edge_width is None else edge_width
            shape = (len(graph.labels) > 0, x.shape[1])
            widths = widths or shape
            if not nodes:
                raise InputError(f"Graph {graph.id!r} has no nodes.")
            if shape != widths or (len(pairs) and e.shape[1] != edge_width):
                raise InputError(f"Graph {graph.id!r} has features of another width than those before it.")
            if len(pairs) and not 0 <= pairs.min() <= pairs.max() < nodes:
                raise InputError(f"Graph {graph.id!r} has an edge to no node: it has {nodes} nodes.")
            ids.append(graph.id)
            codes.extend([code_of.setdefault(label, len(code_of)) for label in graph.labels] or [0] * nodes)
            edges += pairs.tobytes()
            features += x.tobytes()
            edge_features += e.tobytes()
            node_ptr.append(node_ptr[-1] + nodes)
            edge_ptr.append(edge_ptr[-1] + len(pairs))
        if widths is None:
            raise InputError("The data set holds no graphs.")
        return cls(
            ids=np.array(ids, dtype=str),
            node_ptr=np.array(node_ptr),
            edge_ptr=np.array(edge_ptr),
            edges=np.frombuffer(edges, np.int32).reshape(-1, 2),
            vocabulary=tuple(code_of),
            codes=np.asarray(codes, np.int32),
            features=np.frombuffer(features, np.float32).reshape(node_ptr[-1], widths[1]),
            edge_features=np.frombuffer(edge_features, np.float32).reshape(edge_ptr[-1], edge_width or 0),
            targets={name: np.asarray(y, np.float64) for name, y in (targets or {}).items()},
            columns={name: np.asarray(column) for name, column in (columns or {}).items()},
        )

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, index: int) -> Graph:
        nodes = slice(self.node_ptr[index], self.node_ptr[index + 1])
        edges = slice(self.edge_ptr[index], self.edge_ptr[index + 1])
        labels = [self.vocabulary[code] for code in self.codes[nodes]] if self.vocabulary else []
        return Graph(
            str(self.ids[index]), self.edges[edges], labels, self.features[nodes], self.edge_features[edges]
        )

    def __iter__(self) -> Iterator[Graph]:
        return (self[index] for index in range(len(self)))

    @property
    def node_counts(self) -> np.ndarray:
        return np.diff(self.node_ptr)

    @property
    def edge_counts(self) -> np.ndarray:
        return np.diff(self.edge_ptr)

    @property
    def node_width(self) -> int:
        """The width of `node_matrix()`."""
        return len(self.vocabulary) + self.features.shape[1]

    @property
    def edge_width(self) -> int:
        return self.edge_features.shape[1]

    @property
    def condition_width(self) -> int:
        """How many of the last `features` hold the conditions."""
        return total_width(self.conditions)

    def condition_matrix(self) -> np.ndarray:
        """[graphs, condition_width]"""
        return self.features[self.node_ptr[:-1], self.features.shape[1] - self.condition_width :]

    def without_conditions(self) -> "Dataset":
        own = self.features[:, : self.features.shape[1] - self.condition_width]
        return dataclasses.replace(self, features=own, conditions=())

    def target(self, name: str) -> np.ndarray:
        if name not in self.targets:
            raise unknown("target", name, self.targets)
        return self.targets[name]

    def where(self, index: int) -> str:
        """How a message points at a graph: by file and line if it has them, else by id."""
        if self.place and "line" in self.columns:
            return f"{self.place} {self.columns['line'][index]}"
        return f"graph {self.ids[index]}"

    def node_matrix(self) -> np.ndarray:
        """One row a node: its one-hot label, then its features."""
        one_hot = self.codes[:, None] == np.arange(len(self.vocabulary))
        return np.hstack([one_hot, self.features], dtype=np.float32)

    def edge_index(self) -> np.ndarray:
        """[2, E], with nodes numbered across all the graphs."""
        return np.ascontiguousarray(self.edges.T + np.repeat(self.node_ptr[:-1], self.edge_counts))

    def subset(self, indices: Indices) -> "Dataset":
        """These graphs, in this order. The cost follows the subset's size, not the data set's."""
        rows = np.asarray(indices, np.int64)
        node_ptr, nodes = _gather(self.node_ptr, rows)
        edge_ptr, edges = _gather(self.edge_ptr, rows)
        return dataclasses.replace(
            self,
            ids=self.ids[rows],
            node_ptr=node_ptr,
            edge_ptr=edge_ptr,
            edges=self.edges[edges],
            codes=self.codes[nodes],
            features=self.features[nodes],
            edge_features=self.edge_features[edges],
            targets={name: y[rows] for name, y in self.targets.items()},
            columns={name: column[rows] for name, column in self.columns.items()},
        )

    def checksum(self) -> str:
        """Covers all of the content, but not where in a file it stood."""
        columns = {name: column for name, column in self.columns.items() if name != "line"}
        digest = hashlib.sha256(repr((self.vocabulary, sorted(self.targets), sorted(columns))).encode())
        for made_from in (self.node_columns, self.edge_columns, self.conditions):
            if made_from:
                digest.update(repr([(each.name, each.categories, each.unit) for each in made_from]).encode())
        named = [values[name] for values in (self.targets, columns) for name in sorted(values)]
        structure = (self.ids, self.node_ptr, self.edge_ptr, self.edges, self.codes)
        for values in (*structure, self.features, self.edge_features, *named):
            digest.update(repr(values.shape).encode())
            digest.update(
                repr(values.tolist()).encode()
                if values.dtype == object
                else values.ravel().view(np.uint8).data
            )
        return digest.hexdigest()


def _matrix(graph: str, kind: str, values: ArrayLike | None, rows: int) -> np.ndarray:
    matrix = np.asarray(() if values is None else values, np.float32)
    if not matrix.size:
        return matrix.reshape(rows, 0)
    if matrix.ndim != 2 or len(matrix) != rows:
        raise InputError(f"Graph {graph!r} needs one row of features for each {kind}: it has {rows} {kind}s.")
    return matrix


def _gather(ptr: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    counts = ptr[rows + 1] - ptr[rows]
    new_ptr = np.concatenate([[0], np.cumsum(counts)])
    return new_ptr, np.repeat(ptr[rows] - new_ptr[:-1], counts) + np.arange(new_ptr[-1])
