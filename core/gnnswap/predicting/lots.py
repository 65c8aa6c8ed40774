"""A file or a named data set as lots of rows to score, read inside a worker."""

import dataclasses
import json
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gnnswap.data.batches import batches
from gnnswap.data.graphs import Dataset
from gnnswap.data.info import FILE_OPTIONS_ONLY, FileOptions, parse_shapes
from gnnswap.data.user.faults import Fault
from gnnswap.data.user.graph_columns import GraphColumn
from gnnswap.data.user.networks.given_shapes import GivenShapes
from gnnswap.data.user.packing import Lot, NoGraphs
from gnnswap.data.user.reading import GraphFile, read_lots
from gnnswap.errors import InputError
from gnnswap.plan.spec import RunSpec
from gnnswap.plan.staging import load_dataset
from gnnswap.plugins.registry import Registry
from gnnswap.settings import Settings
from gnnswap.text import one_line

_SPELLINGS = ("arch", "smiles", "onnx")
_MOST_SPELT_NODES = 32
"""A named set's graphs are printed as nodes and edges if they have no spelling, and none is larger."""


@dataclass(frozen=True, eq=False)
class Rows:
    """Consecutive rows of the input."""

    lines: list[int]
    cells: dict[str, list[str]]
    """By column, what tells the rows apart: `id`, and any spelling of the graph."""
    file: GraphFile | None
    """The rows that gave a graph, if any did."""
    faults: tuple[Fault, ...]
    place: str


@dataclass(frozen=True)
class Reading:
    """How graphs are read for some models."""

    run: RunSpec
    import_roots: tuple[str, ...]
    needs_values: bool
    """Whether the models take columns beside the graph."""
    lot: Lot | None

    @property
    def trained(self) -> FileOptions:
        return self.run.data_file.options if self.run.data_file else FileOptions()

    def column(self, given: FileOptions) -> GraphColumn:
        return GraphColumn(given.molecule_column, self.trained.molecule_column)

    def shapes(self, given: FileOptions) -> GivenShapes:
        return GivenShapes(parse_shapes(given.shapes or self.trained.shapes), must_apply=bool(given.shapes))


class Reader:
    """What a worker keeps between lots."""

    def __init__(self, source: Path | str, given: FileOptions, reading: Reading, settings: Settings) -> None:
        """`source` is a file, or the name of a data set."""
        sys.path[:0] = reading.import_roots
        if isinstance(source, str):
            self._rows = _named_rows(source, given, reading.run, settings)
            return
        # The model's own labels settle spellings.
        lots = read_lots(source, reading.column(given), reading.shapes(given), False, reading.lot)
        self._rows = rows_of(lots, reading.needs_values)

    def following(self) -> Rows | None:
        return next(self._rows, None)


def rows_of(lots: Iterable[GraphFile], needs_values: bool) -> Iterator[Rows]:
    try:
        for file in lots:
            columns, lines = file.graphs.columns, file.graphs.columns["line"].tolist()
            spelt = {
                name: dict(zip(lines, map(str, columns[name]), strict=True))
                for name in _SPELLINGS
                if name in columns
            }
            graphs = dataclasses.replace(
                file, faults=(), names={}, values=file.values if needs_values else ()
            )
            yield _rows(file.names, spelt, graphs, file.faults, file.graphs.place)
    except NoGraphs as error:
        if not error.faults:
            raise
        used = (name for name in _SPELLINGS if any(name in fault.values for fault in error.faults))
        yield _rows(error.names, {name: {} for name in used}, None, error.faults, error.place)


def _rows(
    names: Mapping[int, str],
    spelt: Mapping[str, dict[int, str]],
    file: GraphFile | None,
    faults: Sequence[Fault],
    place: str,
) -> Rows:
    for name, texts in spelt.items():
        texts.update((fault.line, one_line(str(fault.values.get(name) or ""))) for fault in faults)
    cells = {name: [texts[line] for line in names] for name, texts in {"id": names, **spelt}.items()}
    return Rows(list(names), cells, file, tuple(Fault(fault.line, fault.why) for fault in faults), place)


def _named_rows(name: str, given: FileOptions, run: RunSpec, settings: Settings) -> Iterator[Rows]:
    if given != FileOptions():
        raise InputError(FILE_OPTIONS_ONLY)
    info = Registry(run.files).dataset(name)
    if info.family and run.data.family and info.family != run.data.family:
        raise InputError(
            f"{info.name} holds graphs of the kind {info.family}, but the model was trained on "
            f"{run.dataset}, of the kind {run.data.family}."
        )
    # A loader needs a target. The run's own is the one whose files are sure to have been fetched.
    target = run.train_target if info.name == run.dataset else info.default_target()
    dataset = load_dataset(info, (target,), settings)
    spelt = {column: dataset.columns[column] for column in _SPELLINGS if column in dataset.columns}
    drawn = not spelt and bool(dataset.vocabulary) and dataset.node_counts.max() <= _MOST_SPELT_NODES
    columns = {**spelt, "line": np.arange(len(dataset))}
    dataset = dataclasses.replace(dataset, targets={}, columns=columns, place=f"{info.name}, graph")
    for rows in batches(dataset, Lot.rows, Lot.edges):
        graphs = dataset.subset(rows)
        cells = {"id": graphs.ids.tolist(), **{column: spelt[column][rows].tolist() for column in spelt}}
        file = GraphFile(graphs, (), info.family, False, False, (), {}, (False, False))
        yield Rows(rows.tolist(), cells | (_as_json(graphs) if drawn else {}), file, (), dataset.place)


def _as_json(graphs: Dataset) -> dict[str, list[str]]:
    pairs = [(json.dumps(graph.labels), json.dumps(graph.edges.tolist())) for graph in graphs]
    return {"nodes": [nodes for nodes, _ in pairs], "edges": [edges for _, edges in pairs]}
