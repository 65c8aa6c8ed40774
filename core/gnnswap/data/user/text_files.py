"""A text file's content, whether or not it is compressed, within the limits."""

import bz2
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from gnnswap.data.user import limits
from gnnswap.errors import InputError

_ENCODINGS = ("utf-8", "windows-1252")
"""In order of preference, for text with no byte-order mark."""


def _only_member(path: Path, archive: zipfile.ZipFile) -> str:
    names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
    if len(names) != 1:
        raise InputError(f"{path} holds {len(names):,} files. Unpack it, and name the one to read.")
    return names[0]


@contextmanager
def _open_zip(path: Path) -> Iterator[IO[bytes]]:
    with zipfile.ZipFile(path) as archive, archive.open(_only_member(path, archive)) as stream:
        yield stream


COMPRESSIONS: Mapping[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _open_zip,
}


@contextmanager
def _unpacking(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from error


def format_suffix(path: Path) -> str:
    """The suffix that the file has once it is unpacked."""
    if path.suffix.lower() == ".zip":
        with _unpacking(path), zipfile.ZipFile(path) as archive:
            return Path(_only_member(path, archive)).suffix.lower()
    return (path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path).suffix.lower()


def read_text(path: Path) -> str:
    """The whole file, with every line end as a line feed."""
    from bs4 import UnicodeDammit

    decoded = UnicodeDammit(_unpacked(path), user_encodings=_ENCODINGS)
    if decoded.unicode_markup is None or decoded.contains_replacement_characters:
        raise InputError(f'{path} is not text. Save it as UTF-8; a spreadsheet calls that "CSV UTF-8".')
    text = decoded.unicode_markup.replace("\r\n", "\n").replace("\r", "\n")
    limits.check_lines(path, text.count("\n"))
    return text


def _unpacked(path: Path) -> bytes:
    opener = COMPRESSIONS.get(path.suffix.lower())
    blocks, size = [], 0
    with _unpacking(path), opener(path) if opener else path.open("rb") as stream:
        while block := stream.read(2**20):
            limits.check_unpacked(path, size := size + len(block))
            blocks.append(block)
    return b"".join(blocks)


def lines_of(text: str, path: Path) -> Iterator[str]:
    start = number = 0
    while start < len(text):
        end, number = text.find("\n", start) + 1 or len(text), number + 1
        if end - start > limits.LINE_CHARACTERS:
            raise InputError(
                f"{path}, line {number}: it is over the limit of {limits.LINE_CHARACTERS:,} characters."
            )
        yield text[start:end]
        start = end
