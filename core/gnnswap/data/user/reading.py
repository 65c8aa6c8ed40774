"""A user's file of any format, read once."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gnnswap.data import operators
from gnnswap.data.graphs import Dataset
from gnnswap.data.sets import nb201
from gnnswap.data.user import limits, molecules
from gnnswap.data.user.cells import SPACES
from gnnswap.data.user.faults import Fault, listing
from gnnswap.data.user.graph_columns import GraphColumn
from gnnswap.data.user.networks.given_shapes import GivenShapes
from gnnswap.data.user.networks.model_rows import listed_models, with_networks
from gnnswap.data.user.numbers import check_label, has_decimal_comma, read_numbers
from gnnswap.data.user.packing import Lot, Packed, pack, recode
from gnnswap.data.user.rows import FileRows, at, folded
from gnnswap.data.user.text_files import COMPRESSIONS, format_suffix
from gnnswap.errors import InputError, unknown
from gnnswap.pointers import resolve

_TEXT_READERS: Mapping[str, str] = {
    **dict.fromkeys((".csv", ".tsv"), "sheets:read_sheet"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "jsonl:read_json"),
    **dict.fromkeys((".smi", ".smiles"), "molecule_files:read_smi"),
    ".sdf": "molecule_files:read_sdf",
}
_READERS: Mapping[str, str] = {
    **_TEXT_READERS,
    ".xlsx": "workbooks:read_workbook",
    ".parquet": "parquet:read_parquet",
    **dict.fromkeys((".pt", ".pth"), "data_lists:read_pt"),
}
"""By suffix, a function from a path and a `GraphColumn` to `FileRows`. Some are slow to import."""


@dataclass(frozen=True, eq=False)
class GraphFile:
    graphs: Dataset
    """They have no targets yet: a label column is checked only when it is asked for."""
    values: Sequence[Mapping[str, object]]
    """Each graph's other values, as the file has them."""
    family: str
    semicolons: bool
    commas_seen: bool
    """Whether some cell has a decimal comma."""
    faults: tuple[Fault, ...]
    """The rows that gave no graph."""
    names: Mapping[int, str]
    """By line, each row's id as the file has it, or else its position."""
    integers: tuple[bool, bool]
    """Whether the node features, and the edge features, are stored as integers."""

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for values in self.values for name in values if name))

    def column(self, name: str) -> str:
        """The file's own spelling of a column's name."""
        columns = self.columns
        alike = [column for column in columns if folded(column) == folded(" ".join(name.split()))]
        if name not in columns and len(alike) != 1:
            raise InputError(f"{self.graphs.place.rpartition(',')[0]}: {unknown('column', name, columns)}")
        return name if name in columns else alike[0]

    def cells(self, column: str) -> list[object]:
        return [values.get(column) for values in self.values]

    def labels(self, column: str) -> np.ndarray:
        cells = self.cells(column)
        for line, cell in zip(self.graphs.columns["line"], cells, strict=True):
            with at(self.graphs.place, line):
                check_label(cell, column)
        return self.numbers(column, f"the label {column}")

    def numbers(self, column: str, what: str) -> np.ndarray:
        """For cells that have been checked. `what` names the column in a message."""
        return read_numbers(self.cells(column), what, self.graphs.where, self.semicolons, self.commas_seen)

    def subset(self, indices: Sequence[int]) -> "GraphFile":
        """Encoded as a file with only these rows would be."""
        graphs = self.graphs.subset(indices)
        if graphs.vocabulary and self.family not in SPACES:
            graphs = recode(graphs, [graphs.vocabulary[code] for code in np.unique(graphs.codes)])
        return dataclasses.replace(self, graphs=graphs, values=[self.values[index] for index in indices])


def read_graphs(path: Path) -> GraphFile:
    """A file in which every row must be a graph."""
    file = read_file(path, GraphColumn(), GivenShapes({}))
    if file.faults:
        raise InputError(listing(file.graphs.place, file.faults))
    return file


def read_file(path: Path, column: GraphColumn, shapes: GivenShapes, check_spelling: bool = True) -> GraphFile:
    """The good rows and the faulty ones. Messages name `path` as it is given."""
    (file,) = read_lots(path, column, shapes, check_spelling, None)
    return file


def read_lots(
    path: Path, column: GraphColumn, shapes: GivenShapes, check_spelling: bool, lot: Lot | None
) -> Iterator[GraphFile]:
    """`read_file`, a lot at a time. Each lot has a vocabulary of its own."""
    if path.is_dir() or (path.is_file() and path.suffix.lower() == ".onnx"):
        rows = with_networks(listed_models(path), path if path.is_dir() else path.parent, shapes)
        yield from lots_of(rows, str(path), check_spelling, lot)
        return
    if not path.is_file():
        raise InputError(f"There is no data file {path}.")
    readers = _TEXT_READERS if path.suffix.lower() in COMPRESSIONS else _READERS
    if (suffix := format_suffix(path)) not in readers:
        raise InputError(
            f"{path} is in no known format. Save it as one of {', '.join(_READERS)}. "
            f"Text may be compressed, as {', '.join(COMPRESSIONS)}."
        )
    size = path.stat().st_size
    if not size:
        raise InputError(f"{path} is empty.")
    if size > limits.FILE_BYTES:
        raise InputError(f"{path} has {size:,} bytes; the limit is {limits.FILE_BYTES:,}. Use a sample.")
    try:
        rows = resolve(f"{__package__}.{readers[suffix]}")(path, column)
        yield from lots_of(with_networks(rows, path.parent, shapes), str(path), check_spelling, lot)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def has_known_suffix(name: str) -> bool:
    return name.lower().endswith((*_READERS, *COMPRESSIONS, ".onnx"))


def lots_of(file: FileRows, origin: str, check_spelling: bool, lot: Lot | None) -> Iterator[GraphFile]:
    return (_graph_file(packed, file) for packed in pack(file, origin, check_spelling, lot))


def _graph_file(packed: Packed, file: FileRows) -> GraphFile:
    graphs, values = packed.graphs, packed.values

    family = next((name for name, space in SPACES.items() if all(map(space.holds, graphs))), "")
    # Sorting makes the encoding independent of the order of the rows.
    vocabulary = SPACES[family].vocabulary if family else sorted(graphs.vocabulary)
    columns = dict(graphs.columns)
    if family == "nb201":
        columns["arch"] = np.array([nb201.arch_string(graph.labels[1:-1]) for graph in graphs], object)
    elif packed.spelt_as == {"smiles"}:
        family = molecules.FAMILY
        columns["smiles"] = np.array([row["smiles"] for row in values], object)
    elif packed.spelt_as == {"onnx"}:
        family = operators.FAMILY
        columns["onnx"] = np.array([row["onnx"] for row in values], object)
    graphs = dataclasses.replace(recode(graphs, vocabulary), columns=columns)
    commas_seen = (
        file.separator != ","
        and "" not in packed.spelt_as
        and any(has_decimal_comma(cell) for row in values for cell in row.values() if "," in str(cell))
    )
    semicolons = file.separator == ";"
    return GraphFile(
        graphs, values, family, semicolons, commas_seen, packed.faults, packed.names, packed.integers
    )
