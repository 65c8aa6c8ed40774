"""The process that imports torch once, then forks a worker for each call. `Launcher` is its other end.

It reads one job folder per line, and answers with that folder and the worker's exit status. Its input closes
however the driver ends. It then kills its workers and removes its temporary files.

On macOS the system's libraries, those for the network among them, can crash in a forked child. There each
worker starts a new interpreter, and imports torch for itself.
"""

import contextlib
import gc
import importlib
import json
import os
import pickle
import select
import shutil
import signal
import sys
import tempfile
import threading
import traceback
from pathlib import Path
from typing import NoReturn

from gnnswap.errors import GnnswapError, log_bug

_POLL_SECONDS = 0.02


def serve(root: Path) -> None:
    answers = os.dup(1)
    os.dup2(2, 1)  # so that a library's output is not read as an answer
    afresh = os.environ.get("GNNSWAP_START", "spawn" if sys.platform == "darwin" else "fork") == "spawn"
    gc.disable()  # collections would take a fifth of the imports' time, and find next to nothing
    if not afresh:
        importlib.import_module("gnnswap.model.training")
    gc.freeze()  # a collection in a worker would copy every page that it shares
    gc.enable()
    lifeline, held = os.pipe()
    workers: dict[int, str] = {}
    pending = b""
    try:
        while True:
            if select.select([0], [], [], _POLL_SECONDS if workers else None)[0]:
                if not (received := os.read(0, 65536)):
                    return
                *lines, pending = (pending + received).split(b"\n")
                for job in map(json.loads, lines):
                    if (pid := os.fork()) == 0:
                        os.close(held)
                        os.close(answers)
                        if afresh:
                            os.set_inheritable(lifeline, True)
                            os.execv(sys.executable, [*sys.orig_argv[:-1], job, str(lifeline)])
                        _work(Path(job), lifeline)
                    workers[pid] = job
            while workers and (ended := os.waitpid(-1, os.WNOHANG))[0]:
                _kill_group(ended[0])
                answer = [workers.pop(ended[0]), os.waitstatus_to_exitcode(ended[1])]
                os.write(answers, json.dumps(answer).encode() + b"\n")
    except BrokenPipeError:
        return
    finally:
        for pid in workers:
            _kill_group(pid)
            os.kill(pid, signal.SIGKILL)  # in case it has not made its group yet
            os.waitpid(pid, 0)
        shutil.rmtree(root, ignore_errors=True)


def _work(job: Path, lifeline: int) -> NoReturn:
    status = 1
    try:
        os.setpgid(0, 0)
        threading.Thread(target=_end_with_server, args=(lifeline,), daemon=True).start()
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        tempfile.tempdir = str(job)
        function, arguments, log, directory, environment = pickle.loads((job / "call").read_bytes())
        os.environ.clear()
        os.environ.update(environment, TMPDIR=str(job))
        try:
            os.chdir(directory)
            if log:
                stream = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o666)
                os.dup2(stream, 1)
                os.dup2(stream, 2)
            outcome = function(*arguments)
        except GnnswapError as error:
            outcome = error
        except (Exception, SystemExit) as error:
            outcome = (
                GnnswapError(f"{type(error).__name__}: {error}") if log else log_bug(error, job.parents[1])
            )
            if log:
                with contextlib.suppress(OSError):  # the disk may be what failed
                    traceback.print_exc()
        (job / "outcome").write_bytes(pickle.dumps(outcome))
        status = 0
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(status)


def _end_with_server(lifeline: int) -> None:
    os.read(lifeline, 1)
    _kill_group(os.getpid())


def _kill_group(pid: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)


if __name__ == "__main__":
    if sys.argv[2:]:
        _work(Path(sys.argv[1]), int(sys.argv[2]))
    serve(Path(sys.argv[1]))
    os._exit(0)  # unloading torch takes a second and serves nothing
