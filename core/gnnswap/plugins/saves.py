"""Saving a run's training from time to time, so that after a kill it resumes to the same bits.

The driver imports this module, so it imports torch only inside the methods that a worker calls.
"""

import hashlib
import re
import shutil
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from importlib import metadata
from pathlib import Path
from typing import Any

from gnnswap.errors import GnnswapError, InputError, is_transient
from gnnswap.output import write_whole
from gnnswap.run_log import cap_log

_RESUMED = "resumed_after_epochs"
"""In a record's `training`."""
_NOTES = "notes"
_DIGEST_BYTES = 32


class Saves:
    """The saved state of one run: a file in `folder` for each loop. With no folder, nothing is saved."""

    def __init__(self, folder: Path | None = None, every: float = 0, log: Path | None = None) -> None:
        self._folder, self._every, self._log = folder, every, log
        self.skipped = 0
        """The epochs that this process did not have to train."""
        self._resumed: list[int] = []
        self._correction = 0.0
        """The seconds of the skipped epochs, less those spent on saving and loading."""
        self._saved_at = time.perf_counter()
        self._loops, self._in_loop, self._warned = 0, False, False

    def timed(self, fit: Callable[[], Mapping[str, Any] | None]) -> tuple[dict[str, Any], float]:
        """Call `fit`. Gives its notes, and the seconds that it would have taken in one go."""
        self._saved_at, start = time.perf_counter(), self._clock()
        notes = dict(fit() or {})
        return notes | self.notes(), self._clock() - start

    def notes(self) -> dict[str, Any]:
        return {_RESUMED: self._resumed} if self._resumed else {}

    @contextmanager
    def dropped_on_failure(self) -> Iterator[None]:
        """A run that fails by its own fault would do so again, so its state is of no use."""
        try:
            yield
        except Exception as error:
            if self._folder and not is_transient(error):
                shutil.rmtree(self._folder, ignore_errors=True)
            raise

    def epochs(self, count: int, parts: Sequence[Any], device: str) -> Iterator[int]:
        """Nothing is saved after the last epoch, so a loop's body always runs at least once."""
        from gnnswap.swap.snapshots import check_parts

        check_parts(parts)
        if self._in_loop:  # an inner loop could not tell which of the saved ones it is
            raise InputError("One run.epochs loop cannot be inside another. Use it for the outer one only.")
        self._loops, self._in_loop = self._loops + 1, True
        try:
            path = self._folder and self._folder / f"loop{self._loops}.state"
            start, (done, resumed) = self._clock(), (0, list[int]())
            if path and path.exists():
                with self._untimed():
                    done, resumed = self._resume(path, count, parts, device)
            for epoch in range(done + 1, count + 1):
                yield epoch
                if path and epoch < count and time.perf_counter() - self._saved_at >= self._every:
                    position = {"epoch": epoch, "seconds": self._clock() - start, "resumed": resumed}
                    with self._untimed():
                        self._save(path, count, parts, position)
        finally:
            self._in_loop = False

    def _clock(self) -> float:
        return time.perf_counter() + self._correction

    @contextmanager
    def _untimed(self) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self._saved_at = time.perf_counter()
        self._correction -= self._saved_at - start

    def _save(self, path: Path, count: int, parts: Sequence[Any], position: dict[str, Any]) -> None:
        from gnnswap.swap.snapshots import encode, take

        try:
            state = {**position, "of": _identity(path, count, parts), "snapshot": take(parts)}
            if self._log:
                cap_log(self._log)
                state["log"] = self._log.read_bytes().decode("latin-1")
            content = encode(state)
            write_whole(path, hashlib.sha256(content).digest() + content)
        except Exception as error:  # whatever is wrong with saving, the run itself can go on
            if not self._warned:
                self._warned = True
                cause = re.search(r"Unsupported global: GLOBAL (\S+)", str(error))
                why = f"It holds a {cause[1]}, which is not plain data." if cause else str(error)
                self._tell(f"training goes on, but its state could not be saved. {why}")

    def _resume(self, path: Path, count: int, parts: Sequence[Any], device: str) -> tuple[int, list[int]]:
        """The epochs that are done, and all those after which this loop has resumed."""
        from gnnswap.swap.snapshots import decode, put_back

        stored = path.read_bytes()
        digest, content = stored[:_DIGEST_BYTES], stored[_DIGEST_BYTES:]
        # Torch loads a file whose tensors are damaged without a word.
        state = decode(content, device) if hashlib.sha256(content).digest() == digest else None
        if state is None or state["of"] != _identity(path, count, parts):
            why = "is from another run or release" if state else "is damaged"
            self._tell(f"its saved state {why}, so it starts again")
            return 0, []
        try:
            put_back(parts, state["snapshot"])
        except (KeyError, AttributeError, ValueError, RuntimeError) as error:
            if is_transient(error):
                raise
            raise GnnswapError(
                f"The saved state does not fit this model, and is removed. Repeat the command. {error}"
            ) from error
        if self._log:
            self._log.write_bytes(state["log"].encode("latin-1"))
        resumed = [*state["resumed"], state["epoch"]]
        self._resumed += resumed
        self.skipped += state["epoch"]
        self._correction += state["seconds"]
        self._tell(f"resuming after epoch {state['epoch']} of {count}")
        return state["epoch"], resumed

    def _tell(self, note: str) -> None:
        assert self._folder
        with suppress(OSError):
            print(f"gnnswap: {note}")
        with suppress(GnnswapError):
            write_whole(self._folder / _NOTES / f"{time.time_ns()}.txt", note)


def take_notes(folder: Path) -> list[str]:
    """In the driver: what a run has to tell the user about its saved state. Each note is given once."""
    notes = []
    with suppress(OSError):
        for file in sorted((folder / _NOTES).glob("[0-9]*.txt")):
            notes.append(file.read_text("utf-8", "replace"))
            file.unlink()
    return notes


def has_state(folder: Path) -> bool:
    return any(folder.glob("*.state"))


def _identity(path: Path, count: int, parts: Sequence[Any]) -> list[Any]:
    """The folder is named by the run's hash, which covers the recipe, the data and the user's code."""
    kinds = [type(part).__name__ for part in parts]
    return [path.parent.name, metadata.version("gnnswap"), metadata.version("numpy"), count, kinds]
