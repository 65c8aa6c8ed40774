"""What a command costs, counting every process that it starts."""

import contextlib
import resource
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import psutil

_SAMPLE_SECONDS = 0.25


@dataclass(frozen=True)
class Cost:
    wall_seconds: float
    cpu_seconds: float
    peak_mb: float
    """The highest sampled sum of proportional set sizes, which counts a shared page once. Linux only."""
    stdout: str


def measure(
    command: Sequence[object], allowed: Sequence[int] = (0,), memory: bool = True, **popen: Any
) -> Cost:
    before, start, peak = _cpu_seconds(), time.perf_counter(), 0
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        process = subprocess.Popen(list(map(str, command)), stdout=stdout, stderr=stderr, **popen)
        while memory and process.poll() is None:  # sampling takes about 5% of a core
            with contextlib.suppress(psutil.Error):
                root = psutil.Process(process.pid)
                peak = max(
                    peak, sum(p.memory_full_info().pss for p in (root, *root.children(recursive=True)))
                )
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(_SAMPLE_SECONDS)
        process.wait()
        wall = time.perf_counter() - start
        stdout.seek(0)
        stderr.seek(0)
        if process.returncode not in allowed:
            raise SystemExit(f"{command} failed:\n{stderr.read()[-3000:]}")
        return Cost(wall, _cpu_seconds() - before, peak / 2**20, stdout.read())


def _cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
