"""Running a script, a module or a notebook as `python` or Jupyter would."""

import atexit
import gc
import importlib.abc
import linecache
import os
import runpy
import sys
import threading
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder
from multiprocessing import util
from pathlib import Path
from types import ModuleType

from gnnswap.compat.repairs import Repairs
from gnnswap.kinds.script.command import ScriptCommand
from gnnswap.kinds.script.notebook import notebook_source

_MARKS_OF_A_ROOT = ("setup.py", "pyproject.toml", ".git")


def entry_point(command: ScriptCommand) -> Callable[[], object]:
    sys.argv = [str(command.script), *command.arguments]
    sys.path.insert(0, str(command.import_folder))
    if module := command.module:
        return lambda: runpy.run_module(module, run_name="__main__", alter_sys=True)
    if command.script.suffix != ".ipynb":
        return lambda: runpy.run_path(str(command.script), run_name="__main__")
    source, name = notebook_source(command.script), str(command.script)

    def run_notebook() -> None:
        os.chdir(command.script.parent)
        linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
        sys.modules["__main__"] = ModuleType("__main__")
        exec(compile(source, name, "exec"), vars(sys.modules["__main__"]))

    return run_notebook


def run_to_the_end(start: Callable[[], object]) -> BaseException | None:
    """Returns what the script raised. A worker skips the interpreter's shutdown, so that is done here."""
    atexit._clear()
    try:
        _run(start)
    except BaseException as error:
        return error
    finally:
        atexit._run_exitfuncs()
        gc.collect()
        for stream in (sys.stdout, sys.stderr):
            with suppress(AttributeError, ValueError):
                stream.flush()
    return None


def is_running() -> bool:
    return any(frame.f_code is _run.__code__ for frame, _ in traceback.walk_stack(sys._getframe()))


def _run(start: Callable[[], object]) -> None:
    try:
        start()
    except SystemExit as ending:
        if ending.code not in (None, 0):
            raise
    threading._shutdown()  # type: ignore[attr-defined]
    util._exit_function()  # type: ignore[attr-defined]


class RepositoryRoot(importlib.abc.MetaPathFinder):
    """As a last resort, imports from the repository's root, which its authors had installed."""

    def __init__(self, script: Path, repairs: Repairs) -> None:
        roots = (
            top for top in script.resolve().parents if any((top / mark).exists() for mark in _MARKS_OF_A_ROOT)
        )
        self._roots, self._repairs = [str(root) for root in roots][:1], repairs

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        found = None if path else PathFinder.find_spec(name, self._roots)
        folders = found.submodule_search_locations if found else None
        if not found or (folders and not any(Path(next(iter(folders))).rglob("*.py"))):
            return None
        self._repairs.note(f"{name} from the repository's root")
        if folders:
            found.submodule_search_locations = list(folders)
        return found
