"""What every reader yields, and how it says that a row is wrong."""

import reprlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from gnnswap.data.graphs import Graph
from gnnswap.errors import InputError


@dataclass(frozen=True)
class Row:
    line: int
    graph: Graph
    """With no id yet."""
    values: Mapping[str, object]
    """Its single values by column, as the file has them."""
    unused: tuple[str, ...] = ()
    """Its lists and tensors that are no part of the graph."""


class BadRow(Exception):
    """The cause and the remedy. `at` adds the file and the line."""


@contextmanager
def at(place: str, line: int) -> Iterator[None]:
    try:
        yield
    except BadRow as error:
        raise InputError(f"{place} {line}: {error}") from None


def shown(value: object) -> str:
    """A value in a message, however long or deep it is."""
    short = reprlib.Repr()
    short.maxstring, short.maxlevel = 100, 2
    return short.repr(value)
