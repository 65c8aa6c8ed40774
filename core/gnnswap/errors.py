"""Expected failures. Their text gives the cause and the remedy, and is shown with no traceback."""

import difflib
from collections.abc import Iterable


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


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the nearest names."""
    by_lower = {candidate.lower(): candidate for candidate in known}
    close = difflib.get_close_matches(name.lower(), by_lower, n=3)
    if close:
        hint = f"Did you mean {' or '.join(by_lower[match] for match in close)}?"
    else:
        hint = f"Choose from: {', '.join(by_lower.values())}." if by_lower else "There are none to choose."
    return InputError(f"Unknown {kind} {name!r}. {hint}")
