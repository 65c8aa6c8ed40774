"""Calling a function in a process of its own, with torch already imported there and never here."""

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
from concurrent.futures import Future, wait
from pathlib import Path
from typing import Any, Self

from gnnswap.errors import GnnswapError
from gnnswap.runs.progress import Progress, relay_progress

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

    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="gnnswap-"))
        """Private, and removed on closing."""
        self._lock = threading.Lock()
        self._closed = False
        self._server = _Server(self.folder)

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
        function: str,
        *arguments: Any,
        log: Path | None = None,
        on_progress: Progress | None = None,
    ) -> Any:
        """What `module:function` returns. It prints to `log`, else stderr, and fails as `GnnswapError`."""
        job = Path(tempfile.mkdtemp(dir=self.folder))
        try:
            (job / "call").write_bytes(pickle.dumps((function, arguments, log, Path.cwd())))
            with self._lock:
                if self._closed:
                    raise GnnswapError("Interrupted.")
                if self._server.ended:
                    self._server = _Server(self.folder)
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


class _Server:
    def __init__(self, folder: Path) -> None:
        self.ended = False
        self._waiting: dict[str, Future[int | None]] = {}
        self._lock = threading.Lock()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "gnnswap.runs.forkserver", str(folder)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            env={**os.environ, **_ENVIRONMENT},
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
            self._waiting[str(job)] = status
        with contextlib.suppress(BrokenPipeError):  # `_listen` is about to say so
            self._process.stdin.write(json.dumps(str(job)).encode() + b"\n")
        return status

    def stop(self) -> None:
        assert self._process.stdin
        self._process.stdin.close()
        try:
            self._process.wait(1)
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
