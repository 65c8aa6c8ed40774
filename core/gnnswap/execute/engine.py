"""The engine: it takes run specs, runs them here or on a cluster, and stores a record of each."""

import queue
import shutil
import tempfile
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, nullcontext, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Self

from filelock import Timeout

from gnnswap.errors import GnnswapError
from gnnswap.execute.display import ProgressDisplay
from gnnswap.execute.launcher import Arguments, Launcher, Returned
from gnnswap.execute.memory import needed_mb
from gnnswap.kinds.catalog import KINDS
from gnnswap.kinds.kind import Worker
from gnnswap.machine import device_slots, free_device_mb, free_memory_mb
from gnnswap.plan.request import PlanContext
from gnnswap.plan.spec import RunSpec
from gnnswap.plugins.saves import has_state, take_notes
from gnnswap.results.record import LOG, Record, make_record, write_record
from gnnswap.results.store import Store
from gnnswap.run_log import cap_log
from gnnswap.settings import Settings

_RETRY_SECONDS = 0.1
_CLEANUP_SECONDS = 3
_CLUSTER_QUEUE = 128
"""Runs handed to a scheduler at once by default, so that workers which join later find work."""


@dataclass(frozen=True)
class Outcome:
    spec: RunSpec
    record: Record
    reused: bool = False
    error: Exception | None = None


@dataclass(frozen=True, eq=False)
class _Job:
    spec: RunSpec
    store: Store
    force: bool


class Engine:
    """Use it in a `with` block, from one thread. Leaving the block ends the runs that are in flight."""

    def __init__(
        self,
        settings: Settings,
        device: str | None = None,
        jobs: int | None = None,
        scheduler: str | None = None,
    ) -> None:
        self._settings, self._device, self._jobs, self._scheduler = settings, device, jobs, scheduler
        self._kinds = {name: kind() for name, kind in KINDS.items()}
        self._waiting: deque[_Job] = deque()
        self._running: dict[_Job, str] = {}
        """The device of each run in flight."""
        self._ended: queue.SimpleQueue[tuple[_Job, Outcome | BaseException]] = queue.SimpleQueue()
        self._devices: dict[str, dict[str, int]] = {"cpu": {"cpu": free_memory_mb()}}
        self._free_mb = 0
        self._closed = threading.Event()
        self._display = ProgressDisplay()

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.callback(self._wait_for_threads)
            self._launcher = stack.enter_context(Launcher())
            self._cluster = None
            if self._scheduler:
                from gnnswap.execute.cluster import Cluster  # needs an extra

                self._cluster = stack.enter_context(closing(Cluster(self._scheduler, self._device)))
            stack.callback(self._display.close)
            stack.callback(self._closed.set)
            machine = self._cluster.machine() if self._cluster else None
            self._context = PlanContext(self._settings, self._launcher.folder, self._device, machine)
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._cleanup.close()

    def plan(
        self,
        planner: Callable[[PlanContext, *Arguments], Returned],
        *arguments: *Arguments,
        needs_torch: bool = True,
    ) -> Returned:
        """Call a planning function in a worker on this machine, which waits for torch only if it needs it."""
        with nullcontext(self._launcher) if needs_torch else Launcher(afresh=True) as launcher:
            return launcher.call(planner, self._context, *arguments)

    def temporary_store(self) -> Store:
        """A store for runs that are not to be kept."""
        return Store(Path(tempfile.mkdtemp(dir=self._launcher.folder)))

    @property
    def on_cluster(self) -> bool:
        return self._scheduler is not None

    def announce(self, specs: Sequence[RunSpec]) -> None:
        """Count runs in the progress that is shown, before they can be submitted."""
        self._display.expect(specs)

    def submit(
        self, specs: Sequence[RunSpec], store: Store, force: bool = False, first: bool = False
    ) -> None:
        """Queue runs, at any time. A run that `store` already has is reused, unless `force` is set."""
        store.create()
        if not self._running:
            self._free_mb = free_memory_mb()
        jobs = [_Job(spec, store, force) for spec in specs]
        self._waiting.extendleft(reversed(jobs)) if first else self._waiting.extend(jobs)
        self._display.expect(specs)
        self._start_runs()

    def withdraw(self) -> None:
        """Drop the runs that have not started."""
        self._display.forget([job.spec for job in self._waiting])
        self._waiting.clear()

    def give_up(self, outcome: Outcome) -> None:
        """Show that an announced run has failed before it could be submitted."""
        self._display.finish(outcome.spec, outcome.record, False)

    def slots(self, spec: RunSpec) -> int:
        """How many runs like `spec` go at once."""
        if self._cluster:
            return min(self._jobs or _CLUSTER_QUEUE, self._cluster.threads())
        self._free_mb = self._free_mb or free_memory_mb()
        return len(self._slots([spec]))

    def say(self, line: str) -> None:
        """Print a line among the progress."""
        self._display.say(line)

    def outcomes(self) -> Iterator[Outcome]:
        """Each submitted run as it ends, until none is left."""
        while self._running:
            job, outcome = self._ended.get()
            del self._running[job]
            if isinstance(outcome, Timeout):  # another command is running this spec, so look again later
                self._waiting.append(job)
            elif isinstance(outcome, BaseException):
                raise outcome
            self._start_runs()
            if isinstance(outcome, Outcome):
                self._display.finish(outcome.spec, outcome.record, outcome.reused)
                yield outcome

    def run(self, specs: Sequence[RunSpec], store: Store, force: bool = False) -> list[Outcome]:
        """Submit `specs` and wait. The outcomes are in the same order."""
        self.submit(list({spec.key: spec for spec in specs}.values()), store, force)
        by_key = {outcome.spec.key: outcome for outcome in self.outcomes()}
        return [by_key[spec.key] for spec in specs]

    def _wait_for_threads(self) -> None:
        """Their workers are gone, but they still have draft folders to remove."""
        with suppress(queue.Empty):
            for _ in self._running:
                self._ended.get(timeout=_CLEANUP_SECONDS)

    def _start_runs(self) -> None:
        while self._waiting and (device := self._free_device(self._waiting[0].spec)):
            job = self._waiting.popleft()
            self._running[job] = device
            threading.Thread(target=self._serve, args=(job, device), daemon=True).start()

    def _free_device(self, spec: RunSpec) -> str | None:
        """The device for `spec`, or None if it has to wait for a run to end."""
        wanted = spec.provenance.device
        if self._cluster:
            return wanted if len(self._running) < (self._jobs or _CLUSTER_QUEUE) else None
        slots = self._slots([spec, *(job.spec for job in self._running)])
        free = Counter(slots) - Counter(self._running.values())
        return free.most_common(1)[0][0] if len(self._running) < len(slots) else None

    def _slots(self, specs: Sequence[RunSpec]) -> list[str]:
        """The devices for the first of `specs`, with the others beside it."""
        if (wanted := specs[0].provenance.device) not in self._devices:
            self._devices[wanted] = self._launcher.call(
                free_device_mb, self._device or wanted, specs[0].memory_mb
            )
        threads = max(each.provenance.threads for each in specs)
        run_mb = max(map(needed_mb, specs))
        share_gpus = all(each.kind != "script" for each in specs)  # a script's needs are unknown
        return device_slots(self._devices[wanted], self._jobs, threads, self._free_mb, run_mb, share_gpus)

    def _serve(self, job: _Job, device: str) -> None:
        outcome: Outcome | BaseException
        try:
            with job.store.lock(job.spec).acquire(blocking=False):
                outcome = self._attempt(job, device)
        except Timeout as busy:
            self._closed.wait(_RETRY_SECONDS)
            outcome = busy
        except OSError as error:
            outcome = Outcome(job.spec, make_record(job.spec, f"The result cannot be stored: {error}"))
        except BaseException as error:
            outcome = error
        self._ended.put((job, outcome))

    def _attempt(self, job: _Job, device: str) -> Outcome:
        spec, store, kind = job.spec, job.store, self._kinds[job.spec.kind]
        finished = kind.stored(spec, store)
        if job.force:
            store.drop_saved(spec)
        elif finished:
            with suppress(OSError):
                store.drop_saved(spec)
            return Outcome(spec, finished, reused=True)
        with store.draft(spec) as draft:
            worker, failure = Worker(device, self._settings, draft, saved=store.saved(spec)), None
            start = self._cluster.run if self._cluster else self._launcher.run
            (draft / LOG).touch()
            try:
                measured = kind.supervise(partial(start, spec, worker), partial(self._show, job))
                record = kind.conclude(spec, make_record(spec, measured, draft), draft)
            except (GnnswapError, OSError) as error:
                record, failure = make_record(spec, str(error)), error
                for file in set(draft.iterdir()) - {draft / LOG}:
                    shutil.rmtree(file) if file.is_dir() else file.unlink()
            self._say_notes(job)
            # Neither a stored result nor Ctrl-C becomes a failure.
            if not record.ok and ((finished and finished.ok) or self._closed.is_set()):
                return Outcome(spec, record, error=failure)
            cap_log(draft / LOG, keep_whole=kind.scores_from_log and not failure)
            write_record(record, draft)
            record = replace(record, path=store.publish(spec, draft))
        if record.ok:
            with suppress(OSError):
                store.drop_saved(spec)
        elif has_state(store.saved(spec)):
            self.say(f"{spec}: its training is saved. Repeat the command, with no --force, to resume it.")
        return Outcome(spec, record, error=failure)

    def _show(self, job: _Job, done: int, total: int) -> None:
        self._say_notes(job)
        self._display.update(job.spec, done, total)

    def _say_notes(self, job: _Job) -> None:
        for note in take_notes(job.store.saved(job.spec)):
            self.say(f"{job.spec}: {note}")
