"""The files that a script reads and writes.

Runs share a working directory, and scripts keep their best weights under fixed names. So a run that
writes a file keeps every other such run waiting until it has ended. What a run read is stored with its
result, which is not reused once any of that has changed.
"""

import fcntl
import hashlib
import os
import sys
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gnnswap.plugins.sources import library_folders

_SYSTEM = ("/dev", "/proc", "/sys", "/etc", "/usr/share", "~/.cache")


def unchanged(inputs: Mapping[str, tuple[int, int]]) -> bool:
    return all(_stamp(path) == stamp for path, stamp in inputs.items())


class FileWatch:
    def __init__(self, cache: Path) -> None:
        self.waited_seconds = 0.0
        lock = cache / "exec" / f"{hashlib.sha256(bytes(Path.cwd())).hexdigest()}.lock"
        lock.parent.mkdir(parents=True, exist_ok=True)
        self._lock = os.open(lock, os.O_WRONLY | os.O_CREAT, 0o666)  # released as this process ends
        self._process = os.getpid()
        others = (tempfile.gettempdir(), *_SYSTEM)
        self._ignored = (*library_folders(), *(f"{Path(folder).expanduser()}{os.sep}" for folder in others))
        self._read: dict[str, tuple[int, int] | None] = {}
        self._written: set[str] = set()

    def install(self) -> None:
        import torch

        save = torch.save

        def saving(obj: Any, f: Any, *args: Any, **kwargs: Any) -> None:
            self._opened(f, os.O_WRONLY)  # torch opens it in C++, where Python's audit events do not reach
            save(obj, f, *args, **kwargs)

        torch.save = saving
        sys.addaudithook(lambda event, args: self._opened(args[0], args[2]) if event == "open" else None)

    def inputs(self) -> dict[str, tuple[int, int]]:
        """The size and time of each file that was read and not written."""
        return {path: stamp for path, stamp in self._read.items() if stamp and path not in self._written}

    def _opened(self, file: Any, flags: int) -> None:
        if not isinstance(file, str | bytes | os.PathLike) or os.getpid() != self._process:
            return
        path = str(Path(os.fsdecode(file)).absolute())
        if f"{path}{os.sep}".startswith(self._ignored):
            return
        if not flags & (os.O_WRONLY | os.O_RDWR):
            if path.endswith(".pyc") and (cache := Path(path)).parent.name == "__pycache__":
                path = str(cache.parent.with_name(f"{cache.name.partition('.')[0]}.py"))
            if path not in self._read:
                self._read[path] = _stamp(path)
            return
        self._written.add(path)
        if not flags & os.O_APPEND:
            start = time.perf_counter()
            fcntl.flock(self._lock, fcntl.LOCK_EX)
            self.waited_seconds += time.perf_counter() - start


def _stamp(path: str) -> tuple[int, int] | None:
    try:
        status = Path(path).stat()
    except OSError:
        return None
    return (status.st_size, status.st_mtime_ns) if Path(path).is_file() else None
