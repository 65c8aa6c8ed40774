"""How large a user's file may be."""

import zipfile
from contextlib import suppress
from pathlib import Path

from gnnswap.errors import InputError

FILE_BYTES = 2 * 2**30
LINE_CHARACTERS = 64 * 2**20
LINES = 5_000_000
NODES = 1_000_000
"""The most nodes in one graph."""
LARGEST_FEATURE = 3.4028234663852886e38
"""The largest number in single precision."""
COLUMNS = 20_000
NESTING = 32
NAME_CHARACTERS = 1_000
"""The longest id, node label, group or column name."""
SMILES_CHARACTERS = 5_000
NODE_LABELS = 10_000
CATEGORIES = 1_000
"""The most values of a `--feature` column with text."""
INTEGER_CATEGORIES = 128
"""A column of integers with more values than this is a number. There are 118 elements."""
ONNX_NODES = 100_000
"""The most operations in one ONNX model, once its functions are inlined."""
VALUES = 2_000_000_000
"""Numbers in all the graphs together, with each node label counted as its one-hot row."""


def check_lines(path: Path, count: int) -> None:
    if count > LINES:
        raise InputError(f"{path} has more lines or rows than the limit of {LINES:,}. Use a sample.")


def check_values(place: str, count: int) -> None:
    if count > VALUES:
        raise InputError(
            f"{place.rpartition(',')[0]}: with their categories as one-hot rows, the graphs are over the "
            f"limit of {VALUES:,} numbers. Use a sample."
        )


def check_unpacked(path: Path, size: int) -> None:
    if size > FILE_BYTES:
        raise InputError(f"{path} unpacks to more than the limit of {FILE_BYTES:,} bytes. Use a sample.")


def check_archive(path: Path) -> None:
    """For formats that are zip files inside."""
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        check_unpacked(path, sum(member.file_size for member in archive.infolist()))
