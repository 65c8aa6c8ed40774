"""Letting one run have a GPU to itself for a moment, while the other runs on it wait.

Each GPU has two bytes in a lock file. A run holds `use` shared while it works, and looks at `gate` before the
calls of its modules. To be alone, a run closes the gate, and takes `use` once the others have let go of it.
No run waits at the gate while it holds `use`, so none can deadlock, and the kernel frees a dead run's locks.
"""

import fcntl
import functools
import os
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from torch.nn.modules.module import register_module_forward_pre_hook

PATIENCE_SECONDS = 20.0
_LOOK_SECONDS = 0.02
_LOCKS = Path("/tmp")
"""Not TMPDIR, which differs between workers and between a cluster's jobs."""


class GpuTurns:
    def __init__(self) -> None:
        # Opened now, as `exec` redirects the files that are opened once its script has started.
        path = _LOCKS / f"gnnswap-{os.getuid()}-gpus.lock"
        self._file = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
        os.utime(self._file)  # old files in /tmp get removed
        self._next_look = 0.0
        # Starting CUDA here would keep a script from forking, and hold the GPU while the run loads its data.
        torch.cuda._lazy_call(self._join)

    def _join(self) -> None:
        """A GPU is known by its UUID, as its index depends on which others a process can see."""
        self._gate = 2 * zlib.crc32(str(torch.cuda.get_device_properties().uuid).encode())
        self._use = self._gate + 1
        self._pass_gate()
        self._hook = register_module_forward_pre_hook(self._give_way)

    def _pass_gate(self) -> None:
        self._lock(self._gate, fcntl.LOCK_SH)
        self._lock(self._use, fcntl.LOCK_SH)
        self._lock(self._gate, fcntl.LOCK_UN)

    def _give_way(self, *call: object) -> None:
        # A forked child inherits this hook, but cannot use its parent's CUDA.
        if time.monotonic() < self._next_look or not torch.cuda.is_initialized():
            return
        if not self._try(self._gate, fcntl.LOCK_SH):
            if torch.cuda.is_current_stream_capturing():  # waiting for the GPU would end the capture
                return
            self._let_go()
        self._pass_gate()
        self._next_look = time.monotonic() + _LOOK_SECONDS

    def _let_go(self) -> None:
        torch.cuda.synchronize()  # the kernels that are queued would still run
        self._lock(self._use, fcntl.LOCK_UN)

    @contextmanager
    def alone(self) -> Iterator[bool]:
        """Whether the others have stopped. Afterwards none waits for this run until it calls a module."""
        self._let_go()
        self._lock(self._gate, fcntl.LOCK_EX)
        self._hook.remove()
        try:
            deadline = time.monotonic() + PATIENCE_SECONDS
            while not (is_alone := self._try(self._use, fcntl.LOCK_EX)) and time.monotonic() < deadline:
                time.sleep(_LOOK_SECONDS / 4)
            yield is_alone
        finally:
            self._lock(self._use, fcntl.LOCK_UN)
            self._lock(self._gate, fcntl.LOCK_UN)
            self._next_look = 0.0
            self._hook = register_module_forward_pre_hook(self._give_way)

    def _lock(self, byte: int, operation: int) -> None:
        """Unlike those of `flock`, these locks are not passed on to a data loader's forked workers."""
        fcntl.lockf(self._file, operation, 1, byte)

    def _try(self, byte: int, operation: int) -> bool:
        try:
            self._lock(byte, operation | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            return False
        return True


@functools.cache
def gpu_turns() -> GpuTurns:
    """Take turns from now on. The locks belong to the process, so it has only one of these."""
    return GpuTurns()
