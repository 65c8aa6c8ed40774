"""Calling a function in a worker: a new process in which torch is already imported."""

import contextlib
import json
import os
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from pathlib import Path
from typing import Self, TypeVar, TypeVarTuple

from gnnswap.errors import GnnswapError
from gnnswap.kinds.catalog import run_in_worker
from gnnswap.kinds.kind import Worker
from gnnswap.plan.spec import RunSpec
from gnnswap.progress import Progress, relay_progress
from gnnswap.results.record import LOG, Measured

Arguments = TypeVarTuple("Arguments")
Returned = TypeVar("Returned")

_POLL_SECONDS = 0.2
_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "PYTHONHASHSEED": "0",  # upstreams iterate over sets of strings
    "PYTORCH_NVML_BASED_CUDA_CHECK": "1",  # a process that has started CUDA cannot fork
    "PYTHONUNBUFFERED": "1",
}


class Launcher:
    """Safe to call from several threads. Closing it ends every call in flight."""

    def __init__(self, afresh: bool = False) -> None:
        """With `afresh`, each worker is a new interpreter, which is sooner for a call that needs no torch."""
        self.folder = Path(tempfile.mkdtemp(prefix="gnnswap-"))
        """A private temporary folder, which `close` removes."""
        self._lock = threading.Lock()
        self._closed = False
        self._environment = {"GNNSWAP_START": "spawn"} if afresh else {}
        self._server = _Server(self.folder, self._environment)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._server.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    def call(
        self,
        function: Callable[[*Arguments], Returned],
        *arguments: *Arguments,
        log: Path | None = None,
        on_progress: Progress | None = None,
    ) -> Returned:
        """Call a module-level function in a worker. It prints to `log`, or else to stderr.

        Any failure is raised as a `GnnswapError`.
        """
        job, environment = Path(tempfile.mkdtemp(dir=self.folder)), {**os.environ, **_ENVIRONMENT}
        try:
            (job / "call").write_bytes(pickle.dumps((function, arguments, log, Path.cwd(), environment)))
            with self._lock:
                if self._closed:
                    raise GnnswapError("Interrupted.")
                if self._server.ended:
                    self._server = _Server(self.folder, self._environment)
                status = self._server.submit(job)
            while not wait([status], _POLL_SECONDS).done:
                if on_progress:
                    relay_progress(job, on_progress)
            if status.result() != 0:
                raise GnnswapError(_cause(status.result()))
            outcome = pickle.loads((job / "outcome").read_bytes())
        finally:
            shutil.rmtree(job, ignore_errors=True)
        if isinstance(outcome, GnnswapError):
            raise outcome
        return outcome

    def run(self, spec: RunSpec, worker: Worker, progress: Progress) -> Measured:
        """Do one run on this machine."""
        return self.call(run_in_worker, spec, worker, log=worker.folder / LOG, on_progress=progress)


class _Server:
    def __init__(self, folder: Path, environment: Mapping[str, str]) -> None:
        self.ended = self._used = False
        self._waiting: dict[str, Future[int | None]] = {}
        self._lock = threading.Lock()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "gnnswap.execute.forkserver", str(folder)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            env={**os.environ, **_ENVIRONMENT, **environment},
            start_new_session=True,  # Ctrl-C is the driver's to handle
        )
        threading.Thread(target=self._listen, daemon=True).start()

    def submit(self, job: Path) -> "Future[int | None]":
        assert self._process.stdin
        status: Future[int | None] = Future()
        with self._lock:
            if self.ended:
                status.set_result(None)
                return status
            self._waiting[str(job)], self._used = status, True
        with contextlib.suppress(BrokenPipeError):  # the server died, which `_listen` reports
            self._process.stdin.write(json.dumps(str(job)).encode() + b"\n")
        return status

    def stop(self) -> None:
        assert self._process.stdin
        self._process.stdin.close()
        try:
            self._process.wait(1 if self._used else 0)
        except subprocess.TimeoutExpired:  # still importing
            self._process.kill()
            self._process.wait()

    def _listen(self) -> None:
        assert self._process.stdout
        with self._process.stdout as answers:
            for job, status in map(json.loads, answers):
                self._waiting.pop(job).set_result(status)
        with self._lock:
            self.ended = True
            for waiting in self._waiting.values():
                waiting.set_result(None)


def _cause(status: int | None) -> str:
    if status is None:
        return "The process that starts the workers ended unexpectedly."
    if status == -signal.SIGKILL:
        return "The worker was killed (SIGKILL), most often for lack of memory. Try fewer --jobs."
    if status < 0:
        return f"The worker was ended by {signal.Signals(-status).name}."
    return f"The worker exited with status {status}, leaving no result."
