"""Sending runs to the workers of a Dask scheduler. Inputs and results travel as bytes."""

import contextlib
import dataclasses
import gzip
import io
import shutil
import tempfile
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from gnnswap.errors import GnnswapError, InputError, Unavailable
from gnnswap.execute.launcher import Arguments, Launcher, Returned
from gnnswap.kinds.kind import Worker
from gnnswap.machine import find_devices, least_used
from gnnswap.plan.request import Machine, this_machine
from gnnswap.plan.spec import RunSpec
from gnnswap.progress import Progress
from gnnswap.results.record import LOG, MODEL, PREDICTIONS, RESULT, Measured
from gnnswap.settings import Settings
from gnnswap.terminal import note

try:
    import distributed
except ImportError as error:
    raise Unavailable('--scheduler needs the cluster extra: pip install ".[cluster]"') from error

_CONNECT_SECONDS = 10
_LOOK_SECONDS, _REMINDER_SECONDS = 10, 120


class Cluster:
    """The driver's side."""

    def __init__(self, address: str, device: str | None) -> None:
        try:
            self._client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {address}: {error}") from error
        self._device = device
        self._reminded = time.monotonic()
        self._topic = f"gnnswap-{uuid.uuid4().hex}"
        self._watching: dict[str, Progress] = {}
        self._staged: dict[Path, bytes] = {}
        self._compressing = threading.Lock()
        self._client.subscribe_topic(self._topic, self._relay)

    def close(self) -> None:
        self._client.close()

    def threads(self) -> int:
        """How many runs its workers take at once."""
        return max(1, sum(self._client.nthreads().values()))

    def machine(self) -> Machine:
        """One worker's device and versions. These decide what the runs give, and the driver's do not."""
        if not self._client.nthreads():
            note("Waiting for the scheduler's first worker.")
        return self._result(_describe_machine, self._device)

    def run(self, spec: RunSpec, worker: Worker, progress: Progress) -> Measured:
        """Do one run on the cluster, and put its files into `worker.folder`."""
        paths = [*map(Path, (*spec.files, *spec.modules))]
        paths += [spec.teacher / name for name in (RESULT, MODEL, PREDICTIONS)] if spec.teacher else []
        inputs = {path: _compressed(path) for path in paths}
        if spec.staged_data:
            with self._compressing:  # all the queued runs of a data set share one copy
                if spec.staged_data not in self._staged:
                    self._staged[spec.staged_data] = _compressed(spec.staged_data)
            inputs[spec.staged_data] = self._staged[spec.staged_data]
        self._watching[spec.key] = progress
        try:
            files, outcome = self._result(_run_on_worker, spec, inputs, self._device, worker, self._topic)
        finally:
            del self._watching[spec.key]
        for name, content in files.items():
            path = worker.folder.joinpath(*(part for part in name.split("/") if part != ".."))
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        if isinstance(outcome, GnnswapError):
            raise outcome
        return outcome

    def _result(self, function: Callable[[*Arguments], Returned], *arguments: *Arguments) -> Returned:
        """If a worker is lost, Dask itself sends the call to another, up to its `allowed-failures`."""
        try:
            future = self._client.submit(_Call(function, arguments), key=f"gnnswap-{uuid.uuid4().hex}")
            while not future.done():
                try:
                    future.exception(_LOOK_SECONDS)
                except TimeoutError:
                    self._remind()
            return future.result()
        except GnnswapError:
            raise
        except Exception as error:
            raise GnnswapError(f"The cluster could not run it: {type(error).__name__}: {error}") from error

    def _remind(self) -> None:
        """A queue can take hours to start a worker, so waiting is right, but not in silence."""
        if time.monotonic() - self._reminded > _REMINDER_SECONDS and not self._client.nthreads():
            self._reminded = time.monotonic()
            note(
                "The scheduler has no workers, so the runs are waiting. Start some, or stop and resume later."
            )

    def _relay(self, event: tuple[float, tuple[str, int, int]]) -> None:
        key, done, total = event[1]
        if progress := self._watching.get(key):
            progress(done, total)


def _compressed(path: Path) -> bytes:
    packed = io.BytesIO()
    with path.open("rb") as source, gzip.open(packed, "wb", compresslevel=1) as stream:
        shutil.copyfileobj(source, stream)
    return packed.getvalue()


@dataclasses.dataclass(frozen=True)
class _Call:
    """Hides the arguments from Dask, which would search them for tasks of its own and rebuild the records."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]

    def __call__(self) -> Any:
        return self.function(*self.arguments)


class _Cancelled(Exception):
    pass


@contextlib.contextmanager
def _launcher() -> Iterator[Launcher]:
    """The launcher of this Dask thread. It is kept between runs, so that torch is imported only once."""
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
        return launcher.call(this_machine, device, 0)


def _run_on_worker(
    spec: RunSpec, inputs: Mapping[Path, bytes], device: str | None, drivers: Worker, topic: str
) -> tuple[dict[str, bytes], Measured | GnnswapError]:
    """The run's files, and what it measured or why it failed. `drivers` has the driver's paths."""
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

        def local(path: Path) -> Path:
            return Path(scratch, "inputs", *path.parts[1:])

        for path, content in inputs.items():
            local(path).parent.mkdir(parents=True, exist_ok=True)
            with gzip.open(io.BytesIO(content)) as source, local(path).open("wb") as copy:
                shutil.copyfileobj(source, copy)
        moved = dataclasses.replace(
            spec,
            files=tuple(str(local(Path(file))) for file in spec.files),
            modules={str(local(Path(file))): root for file, root in spec.modules.items()},
            staged_data=spec.staged_data and local(spec.staged_data),
            teacher=spec.teacher and local(spec.teacher),
        )
        roots = tuple(str(local(Path(root))) for root in dict.fromkeys(spec.modules.values()))
        settings = dataclasses.replace(
            Settings.from_environment(offline=drivers.settings.offline),
            save_seconds=drivers.settings.save_seconds,
        )
        # The draft's name is random, so a worker that sees it shares the results folder with the driver.
        saved = None
        with contextlib.suppress(OSError):
            saved = drivers.saved if drivers.folder.is_dir() else None
        (out := Path(scratch, "out")).mkdir()
        try:
            on_cpu = spec.provenance.device == "cpu"
            devices = ("cpu",) if on_cpu else launcher.call(find_devices, device or "cuda", spec.memory_mb)
            with least_used(devices) as chosen:
                measured = launcher.run(moved, Worker(chosen, settings, out, roots, saved), progress)
        except GnnswapError as error:
            return {file.name: file.read_bytes() for file in out.glob(LOG)}, error
        return {
            str(file.relative_to(out)): file.read_bytes() for file in out.rglob("*") if file.is_file()
        }, measured
