"""Rows that cannot be used, gathered so that one message lists them all."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import ParamSpec, TypeVar

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


class BadRow(Exception):
    """The cause and the remedy, without the file and the line."""


@dataclass(frozen=True)
class Fault:
    line: int
    why: str
    values: Mapping[str, object] = field(default_factory=dict)
    """What could be read of the row, to tell the user which it is."""


def attempt(
    line: int,
    values: Mapping[str, object],
    read: Callable[_Arguments, _Result],
    *args: _Arguments.args,
    **kwargs: _Arguments.kwargs,
) -> _Result | Fault:
    try:
        return read(*args, **kwargs)
    except BadRow as error:
        return Fault(line, str(error), values)


def listing(place: str, faults: Iterable[Fault]) -> str:
    """A line for each fault, in the order of the file. Rows with the same cause share one."""
    by_cause: dict[str, list[int]] = {}
    for fault in sorted(faults, key=lambda fault: fault.line):
        by_cause.setdefault(fault.why, []).append(fault.line)
    return "\n".join(
        f"{place} {first}: {why}" + (f" Likewise {', '.join(map(str, others))}." if others else "")
        for why, (first, *others) in by_cause.items()
    )
