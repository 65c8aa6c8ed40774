"""What the engine and the commands need from a kind of run.

The driver imports every kind, so a kind imports torch only inside the methods that a worker calls.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from gnnswap.errors import GnnswapError
from gnnswap.machine import installed_versions
from gnnswap.plan.spec import RESULTS_VERSIONS, RunSpec
from gnnswap.plugins.saves import Saves
from gnnswap.progress import Progress, progress_writer
from gnnswap.results.record import LOG, Measured, Record
from gnnswap.results.store import Store
from gnnswap.settings import Settings

if TYPE_CHECKING:
    from gnnswap.data.graphs import Dataset
    from gnnswap.model.host import Host


@dataclass(frozen=True)
class Worker:
    """Where a run happens."""

    device: str
    settings: Settings
    folder: Path
    """An empty folder for the run's files."""
    import_roots: tuple[str, ...] = ()
    """On a cluster: where the copies of the user's local modules are."""
    saved: Path | None = None
    """Where the run saves its state. None if the worker cannot see the results folder."""

    def attach(self, host: "Host") -> "Host":
        """The host that trains here: it saves its state, and keeps its log within the cap."""
        log = self.folder / LOG
        saves = Saves(self.saved, self.settings.save_seconds, log)
        return replace(host, run=replace(host.run, saves=saves, progress=progress_writer(log)))


class RunKind:
    scores_from_log = False
    """Whether scores are read from what a run prints, so that all of it must be kept."""

    def run(self, spec: RunSpec, worker: Worker) -> Measured:
        """Do the run, in a worker process of its own."""
        raise NotImplementedError

    def open_host(self, spec: RunSpec, device: str, settings: Settings) -> "Host":
        """In a worker: the host that builds this run's model, to train it or to load it."""
        from gnnswap.model.host import open_host

        return open_host(spec, device, settings)

    def start(self, spec: RunSpec, worker: Worker) -> tuple["Host", "Dataset"]:
        """In a worker: the host and the staged data set of a plugin's run."""
        from gnnswap.plan.staging import read_staged

        check_versions(spec)
        host = worker.attach(self.open_host(spec, worker.device, worker.settings))
        return host, read_staged(spec.staged_data).dataset

    def stored(self, spec: RunSpec, store: Store) -> Record | None:
        """In the driver: the stored run that makes running `spec` needless."""
        return store.finished(spec)

    def conclude(self, spec: RunSpec, record: Record, folder: Path) -> Record:
        """In the driver: the record to store for a run whose files are in `folder`."""
        return record

    def supervise(self, start: Callable[[Progress], Measured], progress: Progress) -> Measured:
        """In the driver: call `start` to do one run. A kind can delay or refuse its runs here."""
        return start(progress)


def check_versions(spec: RunSpec) -> None:
    """Refuse to run on a worker whose packages differ from those in the run's hash."""
    planned = spec.provenance
    if planned.results_version != RESULTS_VERSIONS[spec.kind]:
        raise GnnswapError(
            f"This run has results version {planned.results_version}, but its worker has "
            f"{RESULTS_VERSIONS[spec.kind]}. Use one release throughout, or start again from `gnnswap run`."
        )
    if planned.versions != installed_versions():
        raise GnnswapError(
            f"This run was planned for {planned.versions}, but its worker has {installed_versions()}. "
            "Give every worker the same environment."
        )
