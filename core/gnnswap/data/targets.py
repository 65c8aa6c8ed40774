"""The labels of a data set, and the files that hold them."""

from dataclasses import dataclass
from typing import Literal

Labels = Literal["measured", "estimated", "surrogate", "proxy", "computed", "unstated"]


@dataclass(frozen=True)
class DataFile:
    """A file found as `<data folder>/<path>`, or downloaded if it has a `url` and a `sha256`."""

    path: str
    url: str | None = None
    sha256: str | None = None
    origin: str = ""
    """Where a user gets a file that cannot be downloaded for them."""


@dataclass(frozen=True)
class Target:
    name: str
    higher_is_better: bool = True
    labels: Labels = "measured"
    files: tuple[DataFile, ...] = ()
    """What this target needs besides the data set's own files."""
