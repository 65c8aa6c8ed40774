"""What every reader shares: the rows that it yields, their errors, and the cleaning of names."""

import re
import reprlib
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from gnnswap.data.graphs import Graph
from gnnswap.data.user import limits
from gnnswap.data.user.faults import BadRow, Fault
from gnnswap.errors import InputError

_KEYWORDS = (
    "id",
    "nodes",
    "edges",
    "node_features",
    "edge_features",
    "arch",
    "smiles",
    "onnx",
    "y",
    "split",
    "group",
)
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


@dataclass(frozen=True)
class GraphRow:
    line: int
    graph: Graph
    """It has no id yet."""
    values: Mapping[str, object]
    """Its single values by column, as the file has them."""
    unused: tuple[str, ...] = ()
    """Its lists and tensors that are no part of the graph."""
    spelt_as: str = ""
    """`arch`, `smiles` or `onnx`, if the graph was read from that entry of `values`."""
    attributes: tuple[str, str] = ("", "")
    """The names of its nodes' and its edges' inputs, in a format that names them."""
    integers: tuple[bool, bool] = (False, False)
    """Whether its node features, and its edge features, have an integer type, in a format that has types."""


@dataclass(frozen=True)
class FileRows:
    """What a reader returns."""

    place: str
    """What precedes a row's number in a message, such as `nets.csv, line`."""
    rows: Iterable[GraphRow | Fault]
    separator: str = ""
    """The separator of a CSV file. Other formats have none."""


@contextmanager
def at(place: str, line: int) -> Iterator[None]:
    """For a fault that skipping a row would not cure, such as one in the header."""
    try:
        yield
    except BadRow as error:
        raise InputError(f"{place} {line}: {error}") from None


def shown(value: object) -> str:
    """A value in a message, however long or deep it is."""
    short = reprlib.Repr()
    short.maxstring, short.maxlevel = 100, 2
    return short.repr(value)


def is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def as_name(value: object, what: str) -> str:
    """Text or a whole number, as text."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, str | int) or is_blank(value):
        raise BadRow(f"{what} must be text or a whole number, not {shown(value)}.")
    name = unicodedata.normalize("NFC", str(value).strip())
    if len(name) > limits.NAME_CHARACTERS:
        raise BadRow(f"{what} has {len(name):,} characters; the limit is {limits.NAME_CHARACTERS:,}.")
    if _UNPRINTABLE.search(name):
        raise BadRow(f"{what} {shown(name)} has a control character in it. Remove that.")
    return name


def folded(name: str) -> str:
    """`name` without differences of case, Unicode form, outer spaces or a final full stop."""
    return unicodedata.normalize("NFKC", name).casefold().strip().removesuffix(".")


def column_names(cells: Iterable[str]) -> list[str]:
    """Clean a header. The names that the formats define may be in any case. A blank name stays blank."""
    names: list[str] = []
    seen = set()
    for cell in cells:
        name = " ".join(cell.split())  # a header cell may wrap
        if name and name not in _KEYWORDS:
            name = folded(name) if folded(name) in _KEYWORDS else as_name(name, "a column's name")
        if name and name in seen:
            raise BadRow(f"{shown(name)} is there twice. Rename or remove one.")
        if len(names) == limits.COLUMNS:
            raise BadRow(f"it has more columns than the limit of {limits.COLUMNS:,}.")
        names.append(name)
        seen.add(name)
    return names
