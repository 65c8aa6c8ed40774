"""How large a user's file may be, and reading its lines within those limits."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from gnnswap.errors import InputError

FILE_BYTES = 2 * 2**30
LINE_CHARACTERS = 64 * 2**20
LINES = 5_000_000
NODES = 1_000_000
"""The most nodes in one graph."""
COLUMNS = 20_000
NESTING = 32
NAME_CHARACTERS = 1_000
"""The longest id, node label, group or column name."""
SMILES_CHARACTERS = 5_000
NODE_LABELS = 10_000
VALUES = 2_000_000_000
"""Numbers in all the graphs together, with each node label counted as its one-hot row."""


def read_lines(path: Path) -> Iterator[str]:
    """Each line, ending in a line feed however the file ends it."""
    _count_lines(path)
    # Bytes that are not UTF-8 are let through, so that the message can give their line.
    with path.open(encoding="utf-8-sig", errors="surrogateescape") as stream:
        for number, line in enumerate(iter(partial(stream.readline, LINE_CHARACTERS + 1), ""), 1):
            if len(line) > LINE_CHARACTERS:
                raise InputError(
                    f"{path}, line {number}: it is over the limit of {LINE_CHARACTERS:,} characters."
                )
            try:
                line.encode()
            except UnicodeEncodeError:
                raise InputError(
                    f"{path}, line {number}: it is not UTF-8 text. Save the file as UTF-8; "
                    'a spreadsheet calls that "CSV UTF-8".'
                ) from None
            yield line


def _count_lines(path: Path) -> None:
    """Counting takes a moment, where parsing up to the limit would take minutes."""
    feeds = returns = 0
    with path.open("rb") as stream:
        for block in iter(partial(stream.read, 2**20), b""):
            feeds, returns = feeds + block.count(b"\n"), returns + block.count(b"\r")
            if max(feeds, returns) > LINES:
                raise InputError(f"{path} has more lines than the limit of {LINES:,}. Use a sample.")
