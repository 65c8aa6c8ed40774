"""A user's file of any format, read once."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gnnswap.data.graphs import Dataset
from gnnswap.data.sets import nb201
from gnnswap.data.user import limits, molecules
from gnnswap.data.user.cells import SPACES
from gnnswap.data.user.numbers import has_decimal_comma, read_labels
from gnnswap.data.user.packing import pack, recode
from gnnswap.data.user.rows import FileRows
from gnnswap.errors import InputError
from gnnswap.pointers import resolve

READERS: Mapping[str, str] = {
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "gnnswap.data.user.jsonl:read_jsonl"),
    **dict.fromkeys((".csv", ".tsv"), "gnnswap.data.user.sheets:read_sheet"),
    **dict.fromkeys((".pt", ".pth"), "gnnswap.data.user.data_lists:read_pt"),
}
"""By suffix, a function from a path to `FileRows`. Each is imported on use, as some need torch."""


@dataclass(frozen=True, eq=False)
class GraphFile:
    graphs: Dataset
    """They have no targets yet: a label column is checked only when it is asked for."""
    values: Sequence[Mapping[str, object]]
    """Each graph's other values, as the file has them."""
    family: str
    separator: str = ""

    def cells(self, column: str) -> list[object]:
        return [values.get(column) for values in self.values]

    def labels(self, column: str) -> np.ndarray:
        commas_seen = self.separator in (";", "\t") and any(
            has_decimal_comma(cell) for values in self.values for cell in values.values() if "," in str(cell)
        )
        return read_labels(self.cells(column), column, self.graphs.where, self.separator == ";", commas_seen)


def read_graphs(path: Path) -> GraphFile:
    """Messages name `path` as it is given."""
    if not path.is_file():
        raise InputError(f"There is no data file {path}.")
    if path.suffix.lower() not in READERS:
        raise InputError(f"{path} is not named .jsonl, .csv or .pt. Save it in one of these formats.")
    size = path.stat().st_size
    if not size:
        raise InputError(f"{path} is empty.")
    if size > limits.FILE_BYTES:
        raise InputError(f"{path} has {size:,} bytes; the limit is {limits.FILE_BYTES:,}. Use a sample.")
    try:
        return _read(path)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def _read(path: Path) -> GraphFile:
    file: FileRows = resolve(READERS[path.suffix.lower()])(path)
    graphs, values = pack(file.rows, str(path), file.place)

    family = next((name for name, space in SPACES.items() if all(map(space.holds, graphs))), "")
    # Sorting makes the encoding independent of the order of the rows.
    vocabulary = SPACES[family].vocabulary if family else sorted(graphs.vocabulary)
    columns = dict(graphs.columns)
    if family == "nb201":
        columns["arch"] = np.array([nb201.arch_string(graph.labels[1:-1]) for graph in graphs], object)
    elif file.separator:  # a CSV file holds either cells or molecules
        family = molecules.FAMILY
        columns["smiles"] = np.array([row["smiles"] for row in values], object)
    graphs = dataclasses.replace(recode(graphs, vocabulary), columns=columns)
    return GraphFile(graphs, values, family, file.separator)
