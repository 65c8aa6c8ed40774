"""Finding a folder's results, in their own folders or in its table, and its declared comparisons."""

import json
from collections.abc import Iterator
from pathlib import Path

from gnnswap.errors import InputError
from gnnswap.report.results import Pair, Result, to_result
from gnnswap.runs.record import RESULT, Record, read_record
from gnnswap.runs.store import run_folders
from gnnswap.runs.study import COMPARISONS
from gnnswap.runs.table import TABLE, key_of, read_table


def read_results(place: Path, problems: list[str]) -> Iterator[tuple[Result, Record]]:
    """Every result of a folder or a table. What cannot be read is added to `problems`; none is an error.

    Result folders count at any depth, but only the table at the top: a deeper one is a study of its own,
    such as the published one, and must not join the user's runs unasked.
    """
    table = place if place.is_file() else place / TABLE
    rows = _in_table(table, problems) if table.exists() else {}
    found = False
    for path in run_folders(place, problems):
        try:
            record = read_record(path)
            result = to_result(record, path)
            key = key_of(record, path / RESULT) if rows else ""
        except InputError as error:
            problems.append(str(error))
            continue
        if key in rows and result.error is not None and rows[key][0].error is None:
            continue
        rows.pop(key, None)
        found = True
        yield result, record
    yield from rows.values()
    if not (found or rows):
        hint = (
            f"There are no {'readable ' if problems else ''}results in {place}. Name the folder that `run` "
            "had as --out, or make some:\n  gnnswap run --layer upstream --layer gen --seeds 0-4"
        )
        raise InputError("\n".join([*problems, hint]))


def read_comparisons(place: Path, problems: list[str]) -> list[Pair]:
    """The (layer, against) pairs that a study declared before it ran."""
    path = (place.parent if place.is_file() else place) / COMPARISONS
    if not path.exists():
        return []
    try:
        pairs = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        problems.append(f"{path} cannot be read: {error}")
        return []
    if isinstance(pairs, list) and all(
        isinstance(pair, list) and [type(name) for name in pair] == [str, str] for pair in pairs
    ):
        return [(layer, against) for layer, against in pairs]
    problems.append(f"{path} is damaged: it must be a list of [layer, against] pairs.")
    return []


def _in_table(path: Path, problems: list[str]) -> dict[str, tuple[Result, Record]]:
    rows = {}
    for origin, record in read_table(path, problems):
        try:
            rows[key_of(record, origin)] = to_result(record, None, origin), record
        except InputError as error:
            problems.append(str(error))
    return rows
