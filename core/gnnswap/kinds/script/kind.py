"""A script as a kind of run."""

import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from gnnswap.errors import GnnswapError, HopelessScript, InputError
from gnnswap.kinds.kind import RunKind, Worker
from gnnswap.kinds.script.files import unchanged
from gnnswap.plan.spec import RunSpec
from gnnswap.progress import Progress
from gnnswap.results.record import Measured, Record, read_record
from gnnswap.results.store import Store


class ScriptRun(RunKind):
    def __init__(self) -> None:
        self._first = threading.Lock()
        self._data_ready = threading.Event()
        self._succeeded = self._hopeless = False

    def run(self, spec: RunSpec, worker: Worker) -> Measured:
        from gnnswap.kinds.script.running import run_script

        return run_script(spec, worker)

    def is_current(self, record: Record) -> bool:
        """The hash cannot cover files that a script finds for itself, so its record lists them."""
        return unchanged(record.script.inputs)

    def supervise(self, start: Callable[[Progress], Measured], progress: Progress) -> Measured:
        """The first run goes alone until it trains, so that only one run downloads and prepares the data."""
        if not self._first.acquire(blocking=False):
            self._data_ready.wait()
        if self._hopeless and not self._succeeded:
            raise GnnswapError("Not run, as it would fail like the run before it.")
        try:
            measured = start(lambda done, total: self._data_ready.set())
            self._succeeded = True
            return measured
        except HopelessScript:
            self._hopeless = True
            raise
        finally:
            self._data_ready.set()


def outdated_results(store: Store, spec: RunSpec) -> Iterator[Path]:
    """The stored runs of the same command that read files which have changed since."""
    task = (spec.recipe, spec.provenance.plugin_source)
    for folder in sorted(store.path(spec).parents[1].glob("*/seed*")):
        with suppress(InputError):
            record = read_record(folder)
            if (record.recipe, record.provenance.plugin_source) == task and not unchanged(
                record.script.inputs
            ):
                yield folder
