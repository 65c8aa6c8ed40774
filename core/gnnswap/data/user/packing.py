"""Rows as a `Dataset`, with every fault traced to its line."""

import dataclasses
import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from gnnswap.data.graphs import Dataset, Graph
from gnnswap.data.user import limits
from gnnswap.data.user.rows import BadRow, GraphRow, as_name, at, folded, is_blank, shown
from gnnswap.errors import InputError
from gnnswap.text import terminal_text

_LARGEST = float(np.finfo(np.float32).max)


def pack(rows: Iterable[GraphRow], file: str, place: str) -> tuple[Dataset, list[Mapping[str, object]]]:
    """The graphs, with no targets yet, and each one's other values."""
    checker = _Checker(place.rpartition(" ")[2])
    values: list[Mapping[str, object]] = []
    unused: dict[str, None] = {}

    def graphs() -> Iterator[Graph]:
        for row in rows:
            with at(place, row.line):
                graph = checker.admit(row)
            values.append(row.values)
            unused.update(dict.fromkeys(row.unused))
            yield graph
        if not values:
            raise InputError(f"{file} holds no graphs.")

    dataset = Dataset.from_graphs(graphs())
    if unused:
        note = f"{file}: not part of a graph, so not used: {shown(list(unused))[1:-1]}."
        logging.getLogger(__name__).warning(terminal_text(note))
    lines = np.fromiter(checker.id_lines.values(), np.int64)
    return dataclasses.replace(dataset, columns={"line": lines}, place=place), values


class _Checker:
    """Checks each row, alone and against those before it."""

    def __init__(self, unit: str) -> None:
        self.id_lines: dict[str, int] = {}
        self._unit = unit
        self._labels: set[str] = set()
        self._spellings: dict[str, tuple[str, int]] = {}
        self._layouts: dict[str, tuple[str, int]] = {}
        self._nodes = self._edge_values = 0

    def admit(self, row: GraphRow) -> Graph:
        graph = row.graph
        nodes = len(graph.labels) or (0 if graph.features is None else len(graph.features))
        check_node_count(nodes)
        _check_edges(graph.edges, nodes)
        width = _width(graph.features, "node", nodes)
        edge_width = _width(graph.edge_features, "edge", len(graph.edges))
        if not (width or graph.labels):
            raise BadRow("its nodes have neither labels nor features.")
        self._same_layout("nodes", node_layout(bool(graph.labels), width), row.line)
        if len(graph.edges):
            self._same_layout("edges", f"{edge_width} features", row.line)
        for label in graph.labels:
            if label not in self._labels:
                self._add_label(label, row.line)
        self._nodes += nodes
        self._edge_values += len(graph.edges) * (2 + edge_width)
        if self._nodes * (len(self._labels) + width) + self._edge_values > limits.VALUES:
            raise BadRow(f"the graphs up to here are over the limit of {limits.VALUES:,} numbers.")
        return dataclasses.replace(graph, id=self._new_id(row))

    def _new_id(self, row: GraphRow) -> str:
        given = row.values.get("id")
        given = str(given) if isinstance(given, float) and given % 1 > 0 else given
        name = str(len(self.id_lines)) if is_blank(given) else as_name(given, "the id")
        if name in self.id_lines:
            raise BadRow(
                f"the id {shown(name)} is already that of {self._unit} {self.id_lines[name]}. "
                "Give each graph its own id, or give none, and they are numbered from 0."
            )
        self.id_lines[name] = row.line
        return name

    def _same_layout(self, kind: str, layout: str, line: int) -> None:
        first, first_line = self._layouts.setdefault(kind, (layout, line))
        if layout != first:
            raise BadRow(
                f"its {kind} have {layout}, but those of {self._unit} {first_line} have {first}. "
                "Features must have one width throughout."
            )

    def _add_label(self, label: str, line: int) -> None:
        if len(self._labels) == limits.NODE_LABELS:
            raise BadRow(
                f"there are more node labels than the limit of {limits.NODE_LABELS:,}. "
                "A label is a node's kind, not its name."
            )
        self._labels.add(label)
        other, other_line = self._spellings.setdefault(folded(label), (label, line))
        if other != label and len(label) > 2:  # in symbols, case has meaning: c and C, Co and CO
            raise BadRow(
                f"the node label {shown(label)} looks like {shown(other)} of {self._unit} {other_line}. "
                "Spell them alike, or rename one if they are different kinds."
            )


def check_node_count(nodes: int) -> None:
    if nodes < 1:
        raise BadRow("the graph has no nodes.")
    if nodes > limits.NODES:
        raise BadRow(f"the graph has {nodes:,} nodes; the limit is {limits.NODES:,}.")


def node_layout(labelled: bool, width: int) -> str:
    return f"{'a label' if labelled else 'no label'} and {width} features"


def _check_edges(edges: np.ndarray, nodes: int) -> None:
    valid = (edges >= 0) & (edges < nodes) & (edges == np.floor(edges))
    if not valid.all():
        ends = ", ".join(f"{end:.12g}" for end in edges[~valid.all(axis=1)][0].tolist())
        raise BadRow(f"the edge [{ends}] leads to no node: the nodes are numbered 0 to {nodes - 1}.")


def _width(features: np.ndarray | None, kind: str, count: int) -> int:
    if features is None:
        return 0
    if len(features) != count:
        raise BadRow(f"it has {count} {kind}s but {len(features)} rows of {kind} features.")
    usable = np.abs(features) <= _LARGEST
    if not usable.all():
        row, column = np.argwhere(~usable)[0]
        raise BadRow(
            f"feature {column} of {kind} {row} is {features[row, column]}; "
            "features must be finite in single precision."
        )
    return features.shape[1]


def recode(graphs: Dataset, vocabulary: Sequence[str]) -> Dataset:
    """The same graphs with their labels numbered by `vocabulary`, which must hold all of them."""
    if not graphs.vocabulary:
        return graphs
    code_of = {label: code for code, label in enumerate(vocabulary)}
    codes = np.array([code_of[label] for label in graphs.vocabulary], np.int32)[graphs.codes]
    return dataclasses.replace(graphs, vocabulary=tuple(vocabulary), codes=codes)
