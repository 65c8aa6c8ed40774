"""A text file's content, whether or not it is compressed, within the limits."""

import bz2
import codecs
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

from gnnswap.data.user import limits
from gnnswap.errors import InputError

_ENCODINGS = ("utf-8", "windows-1252")
"""In order of preference, for text with no byte-order mark."""
_BLOCK_BYTES = 2**20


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


@dataclass(frozen=True)
class Text:
    """A text file, with every line end as a line feed. One in UTF-8 is never in memory whole."""

    path: Path
    decoded: str | None
    """The content of a file in another encoding."""

    def lines(self) -> Iterator[str]:
        """From the start, at each call."""
        with self._opened() as stream:
            for number, line in enumerate(iter(partial(stream.readline, limits.LINE_CHARACTERS + 1), ""), 1):
                if len(line) > limits.LINE_CHARACTERS:
                    raise InputError(
                        f"{self.path}, line {number}: it is over the limit of "
                        f"{limits.LINE_CHARACTERS:,} characters."
                    )
                yield line

    def whole(self) -> str:
        with self._opened() as stream:
            return stream.read()

    def start(self, characters: int) -> str:
        with self._opened() as stream:
            return stream.read(characters)

    @contextmanager
    def _opened(self) -> Iterator[IO[str]]:
        if self.decoded is not None:
            yield io.StringIO(self.decoded)
            return
        with _bytes_of(self.path) as stream, io.TextIOWrapper(stream, "utf-8-sig") as text:
            try:
                yield text
            except UnicodeDecodeError:
                raise InputError(f"{self.path} changed while it was being read.") from None


def read_text(path: Path) -> Text:
    """Goes through the file once, to find its encoding and to check its size."""
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder("utf-8")(), translate=True)
    try:
        lines = sum(decoder.decode(block).count("\n") for block in _blocks(path))
        text, lines = None, lines + decoder.decode(b"", final=True).count("\n")
    except UnicodeDecodeError:
        text = _decoded(path)
        lines = text.count("\n")
    limits.check_lines(path, lines)
    return Text(path, text)


def _decoded(path: Path) -> str:
    from bs4 import UnicodeDammit

    decoded = UnicodeDammit(b"".join(_blocks(path)), user_encodings=_ENCODINGS)
    if decoded.unicode_markup is None or decoded.contains_replacement_characters:
        raise InputError(f'{path} is not text. Save it as UTF-8; a spreadsheet calls that "CSV UTF-8".')
    return decoded.unicode_markup.replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def _bytes_of(path: Path) -> Iterator[Any]:
    opener = COMPRESSIONS.get(path.suffix.lower())
    with _unpacking(path), opener(path) if opener else path.open("rb") as stream:
        yield stream


def _blocks(path: Path) -> Iterator[bytes]:
    size = 0
    with _bytes_of(path) as stream:
        while block := stream.read(_BLOCK_BYTES):
            limits.check_unpacked(path, size := size + len(block))
            yield block
