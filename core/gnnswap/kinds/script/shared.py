"""The data that a script downloads or prepares. The first run makes it, and the others find it.

It is kept in gnnswap's cache. Downloads belong to a directory. Prepared data belongs to one command, and is
made again once anything that the run had read by then has changed.
"""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import psutil
from torch_geometric.data import Dataset

from gnnswap.compat.repairs import Repairs
from gnnswap.kinds.script.journal import Journal, Topic
from gnnswap.kinds.script.overlay import Mirror
from gnnswap.kinds.script.redirect import Redirect
from gnnswap.kinds.script.world import changes
from gnnswap.results.record import ScriptNotes

WORLD: tuple[Topic, ...] = ("inputs", "found", "variables")
_KEPT: tuple[Topic, ...] = (*WORLD, "saved")
_SEEN = "seen.json"


def shared_mirrors(cache: Path, home: str, command: Iterable[object]) -> tuple[Mirror, Mirror]:
    """Where the downloads and the prepared data are."""
    folder = cache / "exec" / hashlib.sha256(os.fsencode(home)).hexdigest()[:16]
    key = hashlib.sha256(repr(list(command)).encode()).hexdigest()[:16]
    return Mirror(folder / "downloads", home), Mirror(folder / key, home)


def adopt(prepared: Mirror, journal: Journal) -> None:
    """Before a run: it depends on all that its data was made from, unless that data is outdated."""
    with suppress(FileNotFoundError):
        seen = json.loads((prepared.root / _SEEN).read_bytes())
        if any(changes(msgspec.convert(seen, ScriptNotes))):
            shutil.rmtree(prepared.root, ignore_errors=True)
            return
        for topic in _KEPT:
            for key, value in seen[topic].items():
                journal.add(topic, key, value)


class SharedData:
    def __init__(self, downloads: Mirror, prepared: Mirror, redirect: Redirect, journal: Journal) -> None:
        self._downloads, self._prepared = downloads, prepared
        self._redirect, self._overlay, self._journal = redirect, redirect.overlay, journal
        self._given: dict[str, Mirror] = {}

    def install(self, repairs: Repairs) -> None:
        def making(mirror: Mirror) -> Callable[..., Any]:
            def make(real: Any, dataset: Any) -> None:
                before = self._own()
                real(dataset)
                self._give(self._own() - before, mirror)

            return make

        repairs.wrap(Dataset, "_download", making(self._downloads))
        repairs.wrap(Dataset, "_process", making(self._prepared))

    def give_caches(self) -> None:
        """Share what a script has looked for, missed and then made. Call it while no chance has come in.

        Whatever lies in the same new folder goes with it, as the next run will skip making that too.
        """
        own = self._own()
        caches = own & self._overlay.missed & self._redirect.binary
        with self._redirect.suspended():
            tops = [
                next((top for top in reversed(path.parents) if not top.exists()), path.parent)
                for path in map(Path, caches)
            ]
            still_open = {file.path for file in psutil.Process().open_files()} if caches else set()
        beside = {path for path in own if any(map(Path(path).is_relative_to, tops))}
        closed = {path for path in beside if self._overlay.own.place(path) not in still_open}
        self._give({path for path in closed if not path.endswith(".log")}, self._prepared)

    def take_back_removed(self) -> None:
        """Data that the script removes after use is meant to be made afresh."""
        for path, mirror in self._given.items():
            if not self._overlay.holders(path):
                Path(mirror.place(path)).unlink(missing_ok=True)

    def _own(self) -> set[str]:
        with self._redirect.suspended():
            return set(self._overlay.own.paths())

    def _give(self, paths: set[str], mirror: Mirror) -> None:
        with self._redirect.suspended():
            new = [path for path in paths if not os.path.lexists(path)]
            if new and mirror is self._prepared:
                seen = {topic: self._journal.read(topic) for topic in _KEPT}
                _put(mirror.root / _SEEN, lambda draft: draft.write_text(json.dumps(seen)))
            for path in new:
                source = self._overlay.own.place(path)
                # In a folder that this run removed and made again, it sees only its own files.
                carry = shutil.copy if self._overlay.is_removed(path) else shutil.move
                _put(Path(mirror.place(path)), partial(carry, source))
                self._given[path] = mirror


def _put(target: Path, write: Callable[[Path], object]) -> None:
    """Another command may be reading, so the file appears whole."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        write(draft := Path(folder, target.name))
        draft.replace(target)
