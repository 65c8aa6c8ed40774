"""Keeping a run's log small: its start and its end stay, and a line between them says what is left out."""

import gzip
import io
import re
import shutil
from contextlib import suppress
from pathlib import Path

from gnnswap.errors import InputError
from gnnswap.output import whole_file

MOST_BYTES = 2_000_000
_START_BYTES, _END_BYTES = 200_000, 800_000
"""Together well under the limit, so that a growing log is seldom rewritten."""
_GAP = b"\n[gnnswap left out %d bytes here]\n"
_EARLIER_GAP = re.compile(rb"\n\[gnnswap left out (\d+) bytes here\]\n")
_WHOLE = ".whole.gz"


def cap_log(path: Path, keep_whole: bool = False) -> None:
    """Shorten a log in place, while nothing prints to it. A full disk leaves it as it is.

    With `keep_whole`, `open_whole` still gives all of it, from a compressed copy.
    """
    with suppress(OSError, InputError):
        if (size := path.stat().st_size) <= MOST_BYTES:
            return
        with path.open("r+b") as log:
            if keep_whole:
                with whole_file(_copy_of(path)) as draft, gzip.open(draft, "wb", compresslevel=3) as copy:
                    shutil.copyfileobj(log, copy)
                log.seek(0)
            start = log.read(_START_BYTES + 2 * len(_GAP))
            if gap := _EARLIER_GAP.search(start):
                kept, left_out = gap.start(), int(gap[1]) - len(gap[0])
            else:
                kept, left_out = start.rfind(b"\n", 0, _START_BYTES) + 1 or _START_BYTES, 0
            log.seek(size - _END_BYTES)
            end = log.read()
            end = end[end.find(b"\n", 0, _END_BYTES // 2) + 1 :]
            log.seek(kept)
            log.write(_GAP % (left_out + size - kept - len(end)) + end)
            log.truncate()


def open_whole(path: Path) -> io.BufferedIOBase:
    """A file as it was written, even if it is a log that was then capped with `keep_whole`."""
    return gzip.open(_copy_of(path)) if _copy_of(path).exists() else path.open("rb")


def _copy_of(path: Path) -> Path:
    return path.with_name(path.name + _WHOLE)
