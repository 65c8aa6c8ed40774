"""Expected failures. Their text gives the cause and the remedy, and is shown with no traceback."""

import difflib
import os
import re
import tempfile
import traceback
from collections.abc import Iterable
from pathlib import Path


class GnnswapError(Exception):
    """A run or a check failed."""

    exit_status = 1


class InputError(GnnswapError):
    """The command, or a file that it names, is at fault."""

    exit_status = 2


class Unavailable(InputError):
    """A checkout, a data file or an optional package cannot be had on this machine."""


class Incompatible(InputError):
    """This plugin cannot work with this data set."""


class AuditError(GnnswapError):
    """The swap would train to a believable score while comparing nothing."""


class HopelessScript(GnnswapError):
    """A script replaced no layer or printed no metric, which its other runs would not do either."""


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the nearest names."""
    by_lower = {candidate.lower(): candidate for candidate in known}
    close = difflib.get_close_matches(name.lower(), by_lower, n=3)
    if close:
        hint = f"Did you mean {' or '.join(by_lower[match] for match in close)}?"
    else:
        hint = f"Choose from: {', '.join(by_lower.values())}." if by_lower else "There are none to choose."
    return InputError(f"Unknown {kind} {name!r}. {hint}")


def log_bug(error: BaseException, folder: Path | None = None) -> GnnswapError:
    """Save the traceback of an unexpected error in `folder`. Returns a one-line error that names the log."""
    summary = " ".join(f"{type(error).__name__}: {error}".split())
    try:
        handle, path = tempfile.mkstemp(".log", "gnnswap-error-", folder)
        with os.fdopen(handle, "w", encoding="utf-8", errors="backslashreplace") as stream:
            traceback.print_exception(error, file=stream)
    except OSError:  # a full disk may be the very cause
        return GnnswapError(summary)
    return GnnswapError(f"{summary} See {path}")


def is_transient(error: BaseException) -> bool:
    """Whether the same run could succeed at another time. Torch raises most of these as a RuntimeError."""
    return isinstance(error, MemoryError | OSError) or (
        isinstance(error, RuntimeError)
        and bool(re.search("out of memory|can't allocate memory|CUDA error|_ALLOC_FAILED", str(error)))
    )
