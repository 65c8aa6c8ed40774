"""The file system as a run sees it: the real one, with the run's own changes laid over it.

A path is looked up among the run's own files, then for real, then among the data that runs share.
Nothing real is ever changed. Every method takes absolute paths, and expects the unpatched `os`.
"""

import errno
import functools
import glob
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from gnnswap.kinds.script.watching import WorldWatch
from gnnswap.kinds.script.world import holds_results
from gnnswap.plugins.sources import library_folders
from gnnswap.results.record import FILES, FILES_ELSEWHERE

_SYSTEM = ("/dev", "/proc", "/sys", "/etc", "/usr/share", "/usr/lib", "~/.cache", "~/.config/matplotlib")


@dataclass(frozen=True)
class Mirror:
    """A folder that holds files in place of the real ones."""

    root: Path
    home: str
    """The directory that the command was started in."""

    def place(self, path: str) -> str:
        inside = _within(path, self.home)
        return (
            f"{self.root}/{FILES}{path[len(self.home) :]}"
            if inside
            else f"{self.root}/{FILES_ELSEWHERE}{path}"
        )

    def paths(self) -> Iterator[str]:
        """The path that each of its files stands for."""
        for name, start in ((FILES, self.home), (FILES_ELSEWHERE, "")):
            top = f"{self.root}/{name}"
            for folder, _, files in os.walk(top):
                yield from (f"{start}{folder[len(top) :]}/{file}" for file in files)


class Overlay:
    def __init__(self, own: Mirror, shared: Sequence[Mirror], watch: WorldWatch) -> None:
        self.own, self.watch = own, watch
        self.removed: set[str] = set()
        self.missed: set[str] = set()
        """The paths that the script looked for, and did not find."""
        self.copied: dict[str, tuple[int, int, bool]] = {}
        """Of each real file that was copied to be changed: size, time, and if it was only added to."""
        self._shared = shared
        system = [os.path.realpath(os.path.expanduser(folder)) for folder in (*_SYSTEM, *library_folders())]
        mirrors = (os.path.realpath(mirror.root) for mirror in (own, *shared))
        passed = (os.path.realpath(tempfile.gettempdir()), *mirrors, *system)
        self._passed = tuple(f"{folder}/" for folder in passed if not _within(own.home, folder))
        self._resolve = functools.lru_cache(4096)(os.path.realpath)

    def resolve(self, path: str) -> str | None:
        """The one name of a path, whatever links lead to its folder. None if it is left as it is."""
        if f"{path}/".startswith(self._passed):
            return None
        folder, name = os.path.split(path)
        is_folder = name in ("", ".", "..") or os.path.isdir(path)
        path = self._resolve(path) if is_folder else os.path.join(self._resolve(folder), name)
        return None if f"{path}/".startswith(self._passed) else path

    def holders(self, path: str) -> list[str]:
        """The places that have `path`, of which the first counts."""
        lower = () if self.is_removed(path) else (path, *(mirror.place(path) for mirror in self._shared))
        return [place for place in (self.own.place(path), *lower) if os.path.lexists(place)]

    def find(self, path: str, reads: bool = False) -> str:
        """Where to read `path`, or to ask about it."""
        own, holders = self.own.place(path), self.holders(path)
        if reads and path in self.copied:
            self.watch.read(path)
        if own in holders:
            return path if path in holders and os.path.isdir(own) else own
        if not self.is_removed(path):
            (self.watch.read if reads else self.watch.probed)(path)
        if not holders:
            self.missed.add(path)
        return holders[0] if holders else own if self.is_removed(path) else path

    def writable(self, path: str, keep: bool, appends: bool = False) -> str:
        """Where to write `path`. With `keep`, that starts with its present contents."""
        own, holders = self.own.place(path), self.holders(path)
        if own not in holders:
            self.make_room(path)
            if holders and os.path.isdir(holders[0]):
                os.mkdir(own)
            elif holders and keep:
                status = os.stat(shutil.copy2(holders[0], own))
                os.chmod(own, status.st_mode | 0o200)
                self.copied[path] = (status.st_size, status.st_mtime_ns, appends)
        elif path in self.copied and not appends:
            self.copied[path] = (*self.copied[path][:2], False)
        return own

    def make_room(self, path: str) -> None:
        if not (holders := self.holders(os.path.dirname(path))) or not os.path.isdir(holders[0]):
            raise error(errno.ENOTDIR if holders else errno.ENOENT, path)
        os.makedirs(os.path.dirname(self.own.place(path)), exist_ok=True)

    def names(self, folder: str, seen: bool = True) -> list[str]:
        """In the real folder's own order, on which a script's split may depend."""
        holders = sorted(self.holders(folder), key=lambda place: place != folder)
        if not holders:
            raise error(errno.ENOENT, folder)
        if seen and not self.is_removed(folder):
            self.watch.searched(f"{glob.escape(folder)}/*")
        names = dict.fromkeys(name for place in holders for name in os.listdir(place))
        paths = {name: os.path.join(folder, name) for name in names}
        return [
            name
            for name, path in paths.items()
            if (path not in self.removed or self.holders(path)) and not holds_results(Path(path))
        ]

    def make_folder(self, path: str) -> None:
        if self.holders(path):
            raise error(errno.EEXIST, path)
        self.make_room(path)
        os.mkdir(self.own.place(path))

    def remove(self, path: str, folder: bool) -> None:
        if not (holders := self.holders(path)):
            raise error(errno.ENOENT, path)
        if os.path.isdir(holders[0]) != folder and not os.path.islink(holders[0]):
            raise error(errno.ENOTDIR if folder else errno.EISDIR, path)
        if folder and self.names(path, seen=False):
            raise error(errno.ENOTEMPTY, path)
        if (own := self.own.place(path)) in holders:
            (shutil.rmtree if folder else os.unlink)(own)
        self.removed.add(path)
        self.copied.pop(path, None)

    def rename(self, source: str, target: str) -> None:
        if not self.holders(source):
            raise error(errno.ENOENT, source)
        if source == target:
            return
        if _within(target, source):
            raise error(errno.EINVAL, source)
        if is_folder := os.path.isdir(self.find(source, reads=True)):
            if self.holders(target):
                self.remove(target, folder=True)
            self.make_folder(target)
            for name in self.names(source):
                self.rename(os.path.join(source, name), os.path.join(target, name))
            self.remove(source, is_folder)
            return
        place = self.writable(target, keep=False)
        os.replace(self.writable(source, keep=True), place)
        self.removed.add(source)
        self.copied.pop(source, None)
        self.copied.pop(target, None)

    def tidy(self) -> None:
        """At the end, keep only what the run wrote: no unchanged copy, and no line that was there before."""
        for path, (size, time, appended) in self.copied.items():
            own = Path(self.own.place(path))
            if own.is_file() and (own.stat().st_size, own.stat().st_mtime_ns) == (size, time):
                own.unlink()
            elif own.is_file() and appended:
                own.write_bytes(own.read_bytes()[size:])
        for name in (FILES, FILES_ELSEWHERE):
            for folder, _, _ in os.walk(self.own.root / name, topdown=False):
                if not os.listdir(folder):
                    os.rmdir(folder)

    def is_removed(self, path: str) -> bool:
        while self.removed and path != "/":
            if path in self.removed:
                return True
            path = os.path.dirname(path)
        return False


def error(code: int, path: str) -> OSError:
    return OSError(code, os.strerror(code), path)


def _within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")
