"""JSON: a graph a line, or an array of graphs."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gnnswap.data.user import limits
from gnnswap.data.user.faults import BadRow, Fault, attempt
from gnnswap.data.user.graph_columns import GraphColumn
from gnnswap.data.user.records import EXAMPLE, record_row
from gnnswap.data.user.rows import FileRows, GraphRow, column_names, shown
from gnnswap.data.user.text_files import Text, read_text
from gnnswap.errors import InputError

_TOO_DEEP = f"it nests lists or objects deeper than the limit of {limits.NESTING}."
_DOCUMENT = re.compile(r"\s*(\[|\{[ \t]*\n)")
"""The start of an array, or of one indented object."""
_START_CHARACTERS = 2**20


def read_json(path: Path, column: GraphColumn) -> FileRows:
    text = read_text(path)
    if not _DOCUMENT.match(text.start(_START_CHARACTERS)):
        return FileRows(f"{path}, line", _lines(text, column))
    try:
        content = _parse(text.whole())
    except BadRow as error:
        raise InputError(f"{path}: {error}") from None
    items = content if isinstance(content, list) else [content]
    limits.check_lines(path, len(items))
    rows = (attempt(number, {}, _row, number, item, column) for number, item in enumerate(items))
    return FileRows(f"{path}, item", rows)


def _lines(text: Text, column: GraphColumn) -> Iterator[GraphRow | Fault]:
    for number, line in enumerate(text.lines(), 1):
        if line.strip():
            item = attempt(number, {}, _parse, line.rstrip())
            yield item if isinstance(item, Fault) else attempt(number, {}, _row, number, item, column)


class _Pairs(tuple[tuple[str, Any], ...]):
    """A JSON object with its repeated keys, of which a dict would keep only the last."""


def _parse(text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_Pairs)
    except RecursionError:
        raise BadRow(_TOO_DEEP) from None
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}," if "\n" in text else f"{shown(text.strip())},"
        raise BadRow(
            f"it is not valid JSON: {error.msg}, at {where} column {error.colno}. Write an array of objects "
            f"or one whole object a line, with no comments or last comma: {EXAMPLE}"
        ) from None
    except ValueError:
        raise BadRow("it has a number with thousands of digits.") from None


def _row(number: int, pairs: Any, column: GraphColumn) -> GraphRow | Fault:
    if not isinstance(pairs, _Pairs):
        raise BadRow(f"it is not a JSON object, such as {EXAMPLE}")
    values = (_plain(value, 1) for _, value in pairs)
    return record_row(number, dict(zip(column_names(key for key, _ in pairs), values, strict=True)), column)


def _plain(value: Any, depth: int) -> Any:
    """`value` with its objects as dicts."""
    if not isinstance(value, list | _Pairs):
        return value
    if depth == limits.NESTING:
        raise BadRow(_TOO_DEEP)
    if isinstance(value, _Pairs):
        return {key: _plain(inner, depth + 1) for key, inner in value}
    flat = {list, _Pairs}.isdisjoint(map(type, value))
    return value if flat else [_plain(inner, depth + 1) for inner in value]
