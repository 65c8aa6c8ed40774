"""records.csv.gz: the records of many runs as one table, which is small enough to publish."""

import gzip
import io
import json
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from gnnswap.errors import InputError
from gnnswap.output import write_whole
from gnnswap.results.record import Record, parse_record
from gnnswap.results.redacting import redact
from gnnswap.text import spreadsheet_text

TABLE = "records.csv.gz"
MAX_BYTES = 256 << 20
"""The limit on the unpacked table, which is about 25,000 runs."""

_SPREAD = (
    *("metrics", "higher_is_better", "upstream_metrics", "swap", "cost", "split", "training", "context"),
    *("layer_options", "recipe", "data", "provenance"),
)
"""The sections that get a column for each of their fields."""


def write_table(records: Iterable[Record], path: Path) -> None:
    """The same records give the same bytes. The table is replaced whole or not at all."""
    import pandas as pd  # slow to import, and most commands meet no table

    rows = [dict(_cells(redact(record))) for record in records]
    table = pd.DataFrame(rows, dtype=object)
    text = table.to_csv(columns=sorted(table.columns, key=_place), index=False, lineterminator="\n").encode()
    if len(text) > MAX_BYTES:
        raise InputError(f"These runs exceed a table's {MAX_BYTES >> 20} MB. Pack them as several folders.")
    write_whole(path, gzip.compress(text, mtime=0))


def read_table(path: Path, problems: list[str]) -> dict[str, Record]:
    """The records by hash; none if there is no table. What cannot be read is added to `problems`."""
    if not path.exists():
        return {}
    import pandas as pd

    try:
        with gzip.open(path) as stream:
            text = stream.read(MAX_BYTES + 1)
        if len(text) > MAX_BYTES:
            raise ValueError(f"it unpacks to over {MAX_BYTES >> 20} MB")
        table = pd.read_csv(io.BytesIO(text), dtype=object, na_filter=False)
    except (OSError, EOFError, ValueError, zlib.error) as error:
        problems.append(f"{path} cannot be read as a table from `gnnswap pack`: {error}")
        return {}
    records = {}
    for number, cells in enumerate(table.to_numpy().tolist(), start=1):
        try:
            record = parse_record(_document(zip(table.columns, cells, strict=True)), f"{path}, row {number}")
        except InputError as error:
            problems.append(str(error))
        else:
            records[record.key] = record
    return records


def _place(column: str) -> int:
    """The sort key that puts plain fields first, then each section's columns together."""
    field = column.partition(".")[0]
    return _SPREAD.index(field) if field in _SPREAD else -1


def _cells(document: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for field, value in document.items():
        if field == "context":
            for model, scores in value.items():
                yield from ((f"{field}.{model}.{name}", _cell(score)) for name, score in scores.items())
        elif field in _SPREAD:
            yield from ((f"{field}.{name}", _cell(item)) for name, item in value.items())
        elif field not in ("files", "data_file"):  # the user's own paths, which only a model needs
            yield field, _cell(value)


def _document(cells: Iterable[tuple[str, str]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    sections: dict[str, dict[str, Any]] = {name: {} for name in _SPREAD}
    for column, cell in cells:
        if not cell:
            continue
        field, _, name = column.partition(".")
        if field == "context":
            model, _, name = name.partition(".")
            sections[field].setdefault(model, {})[name] = _value(cell)
        elif field in sections:
            sections[field][name] = _value(cell)
        else:
            fields[column] = _value(cell)
    return {**fields, **sections, "data_file": None, "files": []}


def _cell(value: Any) -> str:
    """The value as JSON. Text has no quotes, unless it could be mistaken for a value or a formula."""
    if isinstance(value, str) and value.isprintable() and value == _value(value) == spreadsheet_text(value):
        return value or '""'
    return json.dumps(value, separators=(",", ":"))


def _value(cell: str) -> Any:
    try:
        return json.loads(cell)
    except (ValueError, RecursionError):
        return cell
