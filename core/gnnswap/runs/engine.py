"""Taking specs to stored results: skip what is done, share a folder politely, survive a failed run."""

import queue
import threading
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from filelock import Timeout

from gnnswap.errors import GnnswapError
from gnnswap.runs.progress import Progress
from gnnswap.runs.record import LOG, Record, make_record, read_record, write_record
from gnnswap.runs.spec import RunSpec
from gnnswap.runs.store import Store

Runner = Callable[[RunSpec, Path, Progress], None]
"""Fills an empty folder with a run's files, or raises `GnnswapError`. Each takes one run at a time."""

_RETRY_SECONDS = 0.1


@dataclass(frozen=True)
class Outcome:
    spec: RunSpec
    record: Record
    path: Path | None
    """`None` for a run that is only in the table, and for a failure that was not stored."""
    reused: bool = False

    @property
    def ok(self) -> bool:
        return bool(self.record["status"] == "ok")


def execute(
    specs: Sequence[RunSpec],
    runners: Sequence[Runner],
    store: Store,
    force: bool = False,
    on_progress: Callable[[RunSpec, int, int], None] = lambda spec, done, total: None,
) -> Generator[Outcome, None, None]:
    """Each spec's outcome, as it arrives. Once this is closed, runs in flight are no longer stored."""
    store.create()
    waiting: queue.SimpleQueue[RunSpec] = queue.SimpleQueue()
    outcomes: queue.SimpleQueue[Outcome | BaseException] = queue.SimpleQueue()
    stopped = threading.Event()
    for spec in specs:
        waiting.put(spec)

    def attempt(spec: RunSpec, runner: Runner) -> Outcome:
        with store.lock(spec).acquire(blocking=False):
            finished = store.finished(spec)
            if finished and not force:
                path = store.path(spec)
                return Outcome(spec, finished, path if path.exists() else None, reused=True)
            on_progress(spec, 0, 0)
            with store.draft(spec) as draft:
                try:
                    runner(spec, draft, partial(on_progress, spec))
                    record = read_record(draft)
                except (GnnswapError, OSError) as error:
                    record = make_record(spec, str(error))
                    if finished or stopped.is_set():
                        return Outcome(spec, record, None)
                    _keep_only_log(draft)
                    write_record(record, draft)
                return Outcome(spec, record, store.publish(spec, draft))

    def serve(runner: Runner) -> None:
        while not stopped.is_set():
            try:
                spec = waiting.get_nowait()
            except queue.Empty:
                return
            try:
                outcomes.put(attempt(spec, runner))
            except Timeout:  # another command is running this spec
                waiting.put(spec)
                stopped.wait(_RETRY_SECONDS)
            except OSError as error:
                outcomes.put(Outcome(spec, make_record(spec, f"The result cannot be stored: {error}"), None))
            except BaseException as error:
                outcomes.put(error)

    for runner in runners:
        threading.Thread(target=serve, args=(runner,), daemon=True).start()
    try:
        for _ in specs:
            outcome = outcomes.get()
            if isinstance(outcome, BaseException):
                raise outcome
            yield outcome
    finally:
        stopped.set()


def _keep_only_log(draft: Path) -> None:
    for file in draft.iterdir():
        if file.name != LOG:
            file.unlink()
