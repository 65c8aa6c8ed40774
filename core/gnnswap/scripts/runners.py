"""The driver's side of a script's runs."""

import threading
from collections.abc import Iterator
from pathlib import Path

from gnnswap.errors import GnnswapError, InputError
from gnnswap.runs.launcher import Launcher
from gnnswap.runs.progress import Progress
from gnnswap.runs.record import LOG, Record, read_record
from gnnswap.runs.spec import RunSpec
from gnnswap.runs.store import Store
from gnnswap.scripts.files import unchanged
from gnnswap.scripts.job import Job
from gnnswap.scripts.printed import MissingMetric


class NothingReplaced(GnnswapError):
    """The script never called a layer of the class."""


class ScriptStore(Store):
    def finished(self, spec: RunSpec) -> Record | None:
        """No key can cover the data and settings that a script finds for itself, so the run listed them."""
        record = super().finished(spec)
        return record if record and unchanged(record["training"].get("inputs", {})) else None

    def outdated(self, spec: RunSpec) -> Iterator[Path]:
        """Results that a report would set beside this spec's, though files that they read have changed."""
        for folder in sorted(self.path(spec).parents[1].glob("*/seed*")):
            try:
                record = read_record(folder)
            except InputError:
                continue
            task = (record["recipe"], record["provenance"].get("plugin_source"))
            inputs = record["training"].get("inputs", {})
            if task == (spec.recipe, spec.provenance["plugin_source"]) and not unchanged(inputs):
                yield folder


class ScriptRunner:
    """The first run goes alone until it trains, so that only one downloads and prepares the data."""

    def __init__(self, launcher: Launcher, job: Job) -> None:
        self._launcher, self._job = launcher, job
        self._first = threading.Lock()
        self._data_ready = threading.Event()
        self._succeeded = False
        self._hopeless = False

    def run(self, device: str, spec: RunSpec, folder: Path, progress: Progress) -> None:
        if not self._first.acquire(blocking=False):
            self._data_ready.wait()
        if self._hopeless and not self._succeeded:
            (folder / LOG).touch()
            raise GnnswapError("Not run, as it would fail like the run before it.")
        try:
            self._launcher.call(
                "gnnswap.scripts.running:run_and_store",
                *(spec, self._job, device, folder),
                log=folder / LOG,
                on_progress=lambda done, total: self._data_ready.set(),
            )
            self._succeeded = True
        except (NothingReplaced, MissingMetric):
            self._hopeless = True
            raise
        finally:
            self._data_ready.set()
