"""Noting the files, folders and environment variables that a script reads."""

import glob
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from types import FrameType
from typing import Any

from gnnswap.kinds.script.journal import Journal
from gnnswap.kinds.script.world import ALL_VARIABLES, UNTRACKED, matches_tag, stamp, variable_tag
from gnnswap.plugins.sources import is_local

_SETTINGS_READERS = ("omegaconf", "hydra", "click", "configargparse", "dotenv", "pydantic_settings", "yacs")
_PACKAGE_SEARCHES = (
    "importlib",
    "importlib_metadata",
    "pkg_resources",
    "pkgutil",
    "inspect",
    "linecache",
    "git",
)
"""What these look for says nothing of the data."""


class WorldWatch:
    def __init__(self, journal: Journal, environment: dict[str, str], hashed: frozenset[str]) -> None:
        """`environment` is as it was before the script started."""
        self._journal, self._environment, self._hashed = journal, environment, hashed

    def install(self) -> None:
        kind: Any = type(os.environ)
        look_up, iterate = kind.__getitem__, kind.__iter__

        def looking_up(environ: Any, name: Any) -> Any:
            if environ is os.environ and isinstance(name, str) and not self._journal.has("variables", name):
                now = vars(environ)["_data"].get(os.fsencode(name))
                if (None if now is None else os.fsdecode(now)) == self._environment.get(
                    name
                ):  # else it set it
                    self._variable(name)
            return look_up(environ, name)

        def iterating(environ: Any) -> Iterator[Any]:
            self._variable(ALL_VARIABLES)
            return iterate(environ)

        kind.__getitem__, kind.__iter__ = looking_up, iterating
        self._journal.add("variables", "PYTHONPATH", variable_tag("PYTHONPATH", self._environment))

    def read(self, path: str) -> None:
        if path.endswith(".pyc") and (cache := Path(path)).parent.name == "__pycache__":
            path = str(cache.parent.with_name(f"{cache.name.partition('.')[0]}.py"))
        if path in self._hashed or self._journal.has("inputs", path):
            return
        if found := stamp(path):
            self._journal.add("inputs", path, found)
        else:
            self.probed(path)

    def probed(self, path: str) -> None:
        """The script asked whether `path` exists. Scripts make the folders that they lack, so those pass."""
        if not Path(path).is_dir():
            self.searched(glob.escape(path))

    def searched(self, pattern: str, is_glob: bool = False) -> None:
        """A glob is noted by its pattern, and not by each folder that it lists."""
        passed_over = _PACKAGE_SEARCHES if is_glob else (*_PACKAGE_SEARCHES, "glob")
        if not self._journal.has("found", pattern) and not any(
            _package(frame) in passed_over for frame in _library_callers()
        ):
            self._journal.add("found", pattern, matches_tag(pattern))

    def _variable(self, name: str) -> None:
        callers = (frame for frame in _callers() if _package(frame) not in sys.stdlib_module_names)
        asker = next(callers, None)
        if name not in UNTRACKED and asker and (_is_own(asker) or _package(asker) in _SETTINGS_READERS):
            self._journal.add("variables", name, variable_tag(name, self._environment))


def _callers() -> Iterator[FrameType]:
    frame = sys._getframe().f_back
    while frame:
        if _package(frame) != "gnnswap":
            yield frame
        frame = frame.f_back


def _library_callers() -> Iterator[FrameType]:
    """The frames between this one and the script's own code."""
    for frame in _callers():
        if _is_own(frame):
            return
        yield frame


def _is_own(frame: FrameType) -> bool:
    return _package(frame) == "__main__" or is_local(frame.f_code.co_filename)


def _package(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]
