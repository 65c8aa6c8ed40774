"""Writing the files that a user asked for, whole or not at all."""

import csv
import io
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gnnswap.errors import InputError
from gnnswap.text import spreadsheet_text


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """A draft to write, which replaces `path` only once the block has finished."""
    if path.exists() and not path.is_file():  # such as /dev/stdout, which must not be replaced
        with _naming(path):
            yield path
        return
    real = path.resolve()
    draft = real.with_name(f".{uuid.uuid4().hex[:8]}{path.suffix}")
    try:
        with _naming(path):
            real.parent.mkdir(parents=True, exist_ok=True)
            yield draft
            with draft.open("rb") as stream:
                os.fsync(stream.fileno())  # a network disk may report that it is full only now
            if real.exists():
                shutil.copymode(real, draft)
            draft.replace(real)
    finally:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def write_whole(path: Path, content: str | bytes) -> None:
    with whole_file(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


def to_csv_text(rows: Iterable[Iterable[object]], line_end: str = "\n") -> str:
    """CSV in which no text cell can be run as a spreadsheet formula."""
    stream = io.StringIO()
    safe = ([spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    csv.writer(stream, lineterminator=line_end).writerows(safe)
    return stream.getvalue()
