"""A script as a kind of run."""

import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from gnnswap.errors import GnnswapError, HopelessScript, InputError
from gnnswap.kinds.kind import RunKind, Worker
from gnnswap.kinds.script.candidates import CandidateSpec
from gnnswap.kinds.script.command import ScriptCommand
from gnnswap.kinds.script.scoring import scored
from gnnswap.kinds.script.sources import read_sources
from gnnswap.kinds.script.world import changes
from gnnswap.plan.spec import RunSpec
from gnnswap.progress import Progress
from gnnswap.results.record import LOG, SCRIPT_TASK, Measured, Record, read_record, write_record
from gnnswap.results.store import Store

NOT_RUN = "Not run, as it would fail like the run before it."


class ScriptRun(RunKind):
    scores_from_log = True

    def __init__(self) -> None:
        self._first = threading.Lock()
        self._data_ready = threading.Event()
        self._succeeded = self._hopeless = False

    def run(self, spec: RunSpec, worker: Worker) -> Measured:
        from gnnswap.kinds.script.running import run_script

        return run_script(spec, worker)

    def stored(self, spec: RunSpec, store: Store) -> Record | None:
        """A run that has trained, in a world that is unchanged, is scored again from its files."""
        assert spec.script
        try:
            before = read_record(folder := store.path(spec))
        except InputError:
            return None
        if not before.script.pairing or any(changes(before.script)) or not (folder / LOG).exists():
            return None
        record, _ = scored(before, folder, spec.script)
        if record.script.crash and not record.ok:
            return None
        if record.ok and record.document != before.document:
            write_record(record, folder)
        self._succeeded |= record.ok
        return record

    def conclude(self, spec: RunSpec, record: Record, folder: Path) -> Record:
        assert spec.script
        record, problem = scored(record, folder, spec.script)
        self._succeeded |= record.ok
        # Other values may do better, so it is for their search to give up.
        self._hopeless |= isinstance(problem, HopelessScript) and not isinstance(spec, CandidateSpec)
        return record

    def supervise(self, start: Callable[[Progress], Measured], progress: Progress) -> Measured:
        """The first run goes alone until it trains, so that only one run downloads and prepares the data."""
        if not self._first.acquire(blocking=False):
            self._data_ready.wait()
        if self._hopeless and not self._succeeded:
            raise GnnswapError(NOT_RUN)
        try:
            return start(lambda done, total: self._data_ready.set())
        except HopelessScript:
            self._hopeless = True
            raise
        finally:
            self._data_ready.set()


def stored_runs(store: Store, command: ScriptCommand) -> Iterator[Record]:
    """The stored runs of the same source, arguments and named variables, whatever they swapped."""
    sources = read_sources(command)
    wanted = command.to_recipe() | sources.variables
    for folder in sorted(store.folder_of(SCRIPT_TASK, command.name).glob("*/seed*")):
        with suppress(InputError):
            record = read_record(folder)
            recipe = {name: value for name, value in record.recipe.items() if name != "swap"}
            if recipe == wanted and record.provenance.plugin_source == sources.hash:
                yield record
