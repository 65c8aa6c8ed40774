"""Ids, labels and column names, without the differences that nobody can see."""

import re
import unicodedata
from collections.abc import Iterable

from gnnswap.data.user import limits
from gnnswap.data.user.rows import BadRow, shown

_KEYWORDS = (
    "id",
    "nodes",
    "edges",
    "node_features",
    "edge_features",
    "arch",
    "smiles",
    "y",
    "split",
    "group",
)
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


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
    """Equal for the ways in which people type one word."""
    return unicodedata.normalize("NFKC", name).casefold().strip().removesuffix(".")


def column_names(cells: Iterable[str]) -> list[str]:
    """The names that the formats define are taken in any case. A blank one stays blank."""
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
