"""Sending runs to the workers of a Dask scheduler. No disk is shared: inputs and results travel as bytes."""

import contextlib
import dataclasses
import tempfile
import threading
import time
import uuid
import zlib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from gnnswap.errors import GnnswapError, InputError, Unavailable
from gnnswap.runs.launcher import Launcher
from gnnswap.runs.local import run_here
from gnnswap.runs.progress import Progress
from gnnswap.runs.record import LOG, read_record, write_record
from gnnswap.runs.spec import Machine, RunSpec
from gnnswap.settings import Settings

try:
    import distributed
except ImportError as error:
    raise Unavailable('--scheduler needs the cluster extra: pip install ".[cluster]"') from error

QUEUED = 128
"""Runs handed to the scheduler at once by default, so that workers which join later find work."""
_CONNECT_SECONDS = 10


class Cluster:
    """The driver's side."""

    def __init__(self, address: str, settings: Settings) -> None:
        try:
            self._client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {address}: {error}") from error
        self._offline = settings.offline
        self._topic = f"gnnswap-{uuid.uuid4().hex}"
        self._watching: dict[str, Progress] = {}
        self._client.subscribe_topic(self._topic, self._relay)

    def close(self) -> None:
        self._client.close()

    def machine(self, device: str | None, waiting: Callable[[str], None]) -> Machine:
        """One worker's device and versions. They, not the driver's, decide what the runs give."""
        if not self._client.nthreads():
            waiting("Waiting for the scheduler's first worker.")
        return self._result(_describe_machine, device)

    def run(self, spec: RunSpec, folder: Path, progress: Progress) -> None:
        assert spec.staged_data
        inputs = {path: zlib.compress(path.read_bytes(), 1) for path in (spec.staged_data, *spec.files)}
        self._watching[spec.key] = progress
        try:
            files, error = self._result(_run_on_worker, spec, inputs, self._offline, self._topic)
        finally:
            del self._watching[spec.key]
        for name, content in files.items():
            (folder / Path(name).name).write_bytes(content)
        if error:
            raise GnnswapError(error)
        write_record({**read_record(folder), "files": [str(path) for path in spec.files]}, folder)

    def _result(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Dask itself sends a task elsewhere when its worker is lost, up to its `allowed-failures`."""
        try:
            return self._client.submit(_Task(function, arguments), key=f"gnnswap-{uuid.uuid4().hex}").result()
        except GnnswapError:
            raise
        except Exception as error:
            raise GnnswapError(f"The cluster could not run it: {type(error).__name__}: {error}") from error

    def _relay(self, event: tuple[float, tuple[str, int, int]]) -> None:
        key, done, total = event[1]
        if progress := self._watching.get(key):
            progress(done, total)


@dataclasses.dataclass(frozen=True)
class _Task:
    """Hides the arguments from Dask, which would search them for tasks of its own and rebuild the records."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]

    def __call__(self) -> Any:
        return self.function(*self.arguments)


class _Cancelled(Exception):
    pass


@contextlib.contextmanager
def _launcher() -> Iterator[Launcher]:
    """One for each of a worker's threads, kept from run to run so that torch is imported once."""
    kept = vars(distributed.get_worker()).setdefault("gnnswap_launchers", {})
    thread = threading.get_ident()
    if thread not in kept:
        kept[thread] = Launcher()
    try:
        yield kept[thread]
    except _Cancelled:
        kept.pop(thread).close()
        raise


def _describe_machine(device: str | None) -> Machine:
    with _launcher() as launcher:
        return launcher.call("gnnswap.runs.planning:this_machine", device, 0)


def _run_on_worker(
    spec: RunSpec, inputs: Mapping[Path, bytes], offline: bool, topic: str
) -> tuple[dict[str, bytes], str | None]:
    """The run's files, and why it failed if it did."""
    worker = distributed.get_worker()
    task, last = worker.get_current_task(), 0.0

    def progress(done: int, total: int) -> None:
        nonlocal last
        if worker.state.tasks[task].state == "cancelled":  # the driver is gone
            raise _Cancelled
        if time.monotonic() - last > 1:
            last = time.monotonic()
            worker.log_event(topic, (spec.key, done, total))

    with (
        _launcher() as launcher,
        tempfile.TemporaryDirectory(dir=launcher.folder, ignore_cleanup_errors=True) as scratch,
    ):
        here = {path: Path(scratch, f"{position}-{path.name}") for position, path in enumerate(inputs)}
        for path, content in inputs.items():
            here[path].write_bytes(zlib.decompress(content))
        assert spec.staged_data
        moved = dataclasses.replace(
            spec, files=tuple(here[path] for path in spec.files), staged_data=here[spec.staged_data]
        )
        folder = Path(scratch, "result")
        folder.mkdir()
        try:
            run_here(
                launcher,
                spec.provenance["device"],
                Settings.from_environment(offline=offline),
                moved,
                folder,
                progress,
            )
        except GnnswapError as error:
            return {file.name: file.read_bytes() for file in folder.glob(LOG)}, str(error)
        return {file.name: file.read_bytes() for file in folder.iterdir()}, None
