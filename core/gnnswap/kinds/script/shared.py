"""The data that a script downloads or prepares. The first run makes it, and the others find it.

It is kept in gnnswap's cache. Downloads belong to a directory. Prepared data belongs to one command, and is
made again once anything that the run had read by then has changed.
"""

import hashlib
import json
import os
import pickle
import shutil
import tempfile
import urllib.request
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import psutil
import torch
from torch_geometric.data import Dataset

from gnnswap.compat.repairs import Repairs
from gnnswap.kinds.script.journal import Journal, Topic
from gnnswap.kinds.script.overlay import Mirror
from gnnswap.kinds.script.redirect import Redirect
from gnnswap.kinds.script.world import changes, stamp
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
    def __init__(
        self,
        downloads: Mirror,
        prepared: Mirror,
        redirect: Redirect,
        journal: Journal,
        has_drawn: Callable[[], bool],
    ) -> None:
        self._has_drawn = has_drawn
        self._certain: dict[str, tuple[int, int] | None] = {}
        """The size and time of each file that was saved before any chance came in."""
        self._downloads, self._prepared = downloads, prepared
        self._redirect, self._overlay, self._journal = redirect, redirect.overlay, journal
        self._given: dict[str, Mirror] = {}

    def install(self, repairs: Repairs) -> None:
        def making(mirror: Mirror) -> Callable[..., Any]:
            def make(real: Any, dataset: Any) -> None:
                before, read = self._own(), self._journal.count("inputs")
                real(dataset)
                # A download that copies the user's files is outdated when they are.
                self._give(
                    self._own() - before, mirror if read == self._journal.count("inputs") else self._prepared
                )

            return make

        repairs.wrap(Dataset, "_download", making(self._downloads))
        repairs.wrap(Dataset, "_process", making(self._prepared))
        for owner, names, position in (
            (torch, ("save",), 1),
            (pickle, ("dump",), 1),
            (np, ("save", "savez", "savez_compressed"), 0),
            (urllib.request, ("urlretrieve",), 1),
        ):
            for name in names:
                repairs.wrap(owner, name, partial(self._save, position))

    def give_caches(self) -> None:
        """Share what the script has looked for, missed and then made, unless chance may have shaped it.

        All else in the same new folder has to go with it, as the next run will skip making that too.
        """
        own, place, has_drawn = self._own(), self._overlay.own.place, self._has_drawn()
        caches = own & self._overlay.missed & self._redirect.binary
        with self._redirect.suspended():
            unsure = {path for path in own if has_drawn and self._certain.get(path) != stamp(place(path))}
            tops = {
                next((top for top in reversed(path.parents) if not top.exists()), path)
                for path in map(Path, caches - unsure)
            }
            still_open = {file.path for file in psutil.Process().open_files()} if tops else set()
        closed = [Path(path) for path in own if place(path) not in still_open and not path.endswith(".log")]
        tops -= {top for path in closed if str(path) in unsure for top in path.parents}
        self._give({str(path) for path in closed if tops & {path, *path.parents}}, self._prepared)

    def _save(self, position: int, real: Any, /, *args: Any, **kwargs: Any) -> Any:
        result = real(*args, **kwargs)
        if len(args) > position and not self._has_drawn():
            file = args[position]
            if hasattr(file, "flush"):
                file.flush()
            if path := self._redirect.path_of(file):
                self._certain[path] = stamp(self._overlay.own.place(path))
        return result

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
