"""Rows as a `Dataset`, with every fault traced to its line."""

import dataclasses
import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from types import MappingProxyType

import numpy as np

from gnnswap.data.graphs import Dataset, Graph
from gnnswap.data.user import limits
from gnnswap.data.user.faults import BadRow, Fault, attempt, listing
from gnnswap.data.user.rows import FileRows, GraphRow, as_name, folded, is_blank, shown
from gnnswap.errors import InputError
from gnnswap.text import counted, terminal_text

_Named = tuple[str, GraphRow | Fault]


@dataclass(frozen=True, eq=False)
class Packed:
    graphs: Dataset
    """They have no targets yet."""
    values: list[Mapping[str, object]]
    """Each graph's other values."""
    spelt_as: frozenset[str]
    """Each `GraphRow.spelt_as` that occurs."""
    faults: tuple[Fault, ...]
    names: Mapping[int, str]
    """By line, each row's id as the file has it, or else its position. Faulty rows have one too."""
    integers: tuple[bool, bool]
    """Whether every graph's node features, and every graph's edge features, are stored as integers."""


@dataclass(frozen=True)
class Lot:
    """How much of a file is in memory at once. A lot ends when it reaches either number."""

    rows: int = 2048
    edges: int = 250_000


class NoGraphs(InputError):
    """Every row is faulty, or there are none."""

    place = ""
    faults: tuple[Fault, ...] = ()
    names: Mapping[int, str] = MappingProxyType({})


def pack(file: FileRows, path: str, check_spelling: bool, lot: Lot | None = None) -> Iterator[Packed]:
    """All the rows at once or, with `lot`, some at a time. Each lot holds a graph."""
    checker = _Checker(file.place, check_spelling)
    rows = _checked(file, checker)
    following = next(rows, None)
    noted: set[str] = set()
    while True:
        packed, unused, following = _pack_lot(following, rows, file.place, path, lot)
        if unused := [name for name in unused if name not in noted]:
            noted.update(unused)
            note = f"{path}: not part of a graph, so not used: {shown(unused)[1:-1]}."
            logging.getLogger(__name__).warning(terminal_text(note))
        yield packed
        if following is None:
            return
        checker.forget_sizes()


def _checked(file: FileRows, checker: "_Checker") -> Iterator[_Named]:
    for position, row in enumerate(file.rows):
        name = attempt(row.line, row.values, _name, row.values.get("id"), position)
        if isinstance(name, Fault):
            yield str(position), row if isinstance(row, Fault) else name
        elif isinstance(row, Fault):
            yield name, row
        else:
            fault = attempt(row.line, row.values, checker.admit, row)
            yield name, fault or row


def _pack_lot(
    first: _Named | None, rows: Iterator[_Named], place: str, path: str, lot: Lot | None
) -> tuple[Packed, list[str], _Named | None]:
    """The lot, the names that its rows leave unused, and the graph that starts the next lot."""
    values: list[Mapping[str, object]] = []
    faults: list[Fault] = []
    names: dict[int, str] = {}
    lines: list[int] = []
    unused: dict[str, None] = {}
    spelt_as: set[str] = set()
    integers = [True, True]
    following = None

    def graphs() -> Iterator[Graph]:
        nonlocal following
        edges = 0
        for name, row in chain([first] if first else [], rows):
            if isinstance(row, Fault):
                names[row.line] = name
                faults.append(row)
                continue
            if lot and values and (len(names) >= lot.rows or edges >= lot.edges):
                following = name, row
                return
            names[row.line] = name
            values.append(row.values)
            lines.append(row.line)
            unused.update(dict.fromkeys(row.unused))
            spelt_as.add(row.spelt_as)
            integers[0] &= row.integers[0]
            integers[1] &= row.integers[1] or not len(row.graph.edges)
            edges += len(row.graph.edges)
            yield row.graph
        if not values:
            error = NoGraphs(listing(place, faults) or f"{path} holds no graphs.")
            error.place, error.faults, error.names = place, tuple(faults), names
            raise error

    dataset = Dataset.from_graphs(graphs())
    ids, notes = _unique([names[line] for line in lines])
    columns = {"line": np.array(lines, np.int64)}
    dataset = dataclasses.replace(dataset, ids=ids, columns=columns, place=place, notes=notes)
    packed = Packed(dataset, values, frozenset(spelt_as), tuple(faults), names, (integers[0], integers[1]))
    return packed, list(unused), following


def _name(given: object, position: int) -> str:
    if is_blank(given) or (isinstance(given, float) and np.isnan(given)):
        return str(position)
    return as_name(str(given) if isinstance(given, float) and given % 1 > 0 else given, "the id")


def _unique(names: list[str]) -> tuple[np.ndarray, tuple[str, ...]]:
    """The names with their repeats numbered, and a note if there are any."""
    taken, uses = set(names), Counter[str]()
    ids = []
    for name in names:
        uses[name] += 1
        while uses[name] > 1 and f"{name}#{uses[name]}" in taken:
            uses[name] += 1
        ids.append(f"{name}#{uses[name]}" if uses[name] > 1 else name)
    repeats = len(names) - len(taken)
    note = (
        f"An earlier id is repeated in {counted(repeats, 'row')}; results mark those with #2, #3 and so on. "
        "To keep rows with one id on one side of the split, use --group-column id."
    )
    return np.array(ids, dtype=str), (note,) if repeats else ()


class _Checker:
    """Checks each row, alone and against those before it."""

    def __init__(self, place: str, check_spelling: bool) -> None:
        self._place, self._unit = place, place.rpartition(" ")[2]
        self._check_spelling = check_spelling
        self._labels: set[str] = set()
        self._spellings: dict[str, tuple[str, int]] = {}
        self._layouts: dict[str, tuple[str, int]] = {}
        self._nodes = self._edge_values = 0

    def admit(self, row: GraphRow) -> None:
        graph = row.graph
        nodes = len(graph.labels) or (0 if graph.features is None else len(graph.features))
        check_node_count(nodes)
        if row.spelt_as == "smiles":  # RDKit made these, and checking them is a tenth of reading
            width, edge_width = graph.features.shape[1], len(graph.edges) and graph.edge_features.shape[1]
        else:
            _check_edges(graph.edges, nodes)
            width = _width(graph.features, "node", nodes)
            edge_width = _width(graph.edge_features, "edge", len(graph.edges))
        if not (width or graph.labels):
            raise BadRow("its nodes have neither labels nor features.")
        of_nodes, of_edges = (f" ({names})" if names else "" for names in row.attributes)
        self._same_layout("nodes", node_layout(bool(graph.labels), width) + of_nodes, row.line)
        if len(graph.edges):
            self._same_layout("edges", f"{edge_width} features{of_edges}", row.line)
        for label in graph.labels:
            if label not in self._labels:
                self._add_label(label, row.line)
        self._nodes += nodes
        self._edge_values += len(graph.edges) * (2 + edge_width)
        if self._nodes * (len(self._labels) + width) + self._edge_values > limits.VALUES:
            raise InputError(
                f"{self._place} {row.line}: the graphs up to here are over the limit of "
                f"{limits.VALUES:,} numbers."
            )

    def forget_sizes(self) -> None:
        """The limit on numbers is for those that are in memory together."""
        self._nodes = self._edge_values = 0

    def _same_layout(self, kind: str, layout: str, line: int) -> None:
        first, first_line = self._layouts.setdefault(kind, (layout, line))
        if layout != first:
            raise BadRow(
                f"its {kind} have {layout}, but those of {self._unit} {first_line} have {first}. "
                "Features must have one width throughout."
            )

    def _add_label(self, label: str, line: int) -> None:
        if len(self._labels) == limits.NODE_LABELS:
            raise InputError(
                f"{self._place} {line}: there are more node labels than the limit of {limits.NODE_LABELS:,}. "
                "A label is a node's kind, not its name."
            )
        other, other_line = self._spellings.setdefault(folded(label), (label, line))
        # In symbols, case has meaning: c and C, Co and CO.
        if self._check_spelling and other != label and len(label) > 2:
            raise BadRow(
                f"the node label {shown(label)} looks like {shown(other)} of {self._unit} {other_line}. "
                "Spell them alike, or rename one if they are different kinds."
            )
        self._labels.add(label)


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
    usable = np.abs(features) <= limits.LARGEST_FEATURE
    if not usable.all():
        row, column = np.argwhere(~usable)[0]
        raise BadRow(
            f"feature {column} of {kind} {row} is {features[row, column]}; "
            "features must be finite in single precision."
        )
    return features.shape[1]


def recode(graphs: Dataset, vocabulary: Sequence[str]) -> Dataset:
    """The same graphs with their labels numbered by `vocabulary`, which must hold all that occur."""
    if not graphs.vocabulary:
        return graphs
    code_of = {label: code for code, label in enumerate(vocabulary)}
    codes = np.array([code_of.get(label, -1) for label in graphs.vocabulary], np.int32)[graphs.codes]
    return dataclasses.replace(graphs, vocabulary=tuple(vocabulary), codes=codes)
