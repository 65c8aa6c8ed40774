"""The cores, memory, devices and package versions of this machine."""

import itertools
import os
import platform
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from gnnswap.errors import InputError

_OWN_GROUPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
_RUNS_PER_GPU = 8
_CONTEXT_MB, _CUDA_HOST_MB = 600, 1500
"""Allowances for a process that uses CUDA: its context on the GPU, and its libraries in the host's memory."""


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def free_memory_mb() -> int:
    return max(min([psutil.virtual_memory().available, *_room_in_control_groups()]), 0) >> 20


def _room_in_control_groups() -> Iterator[int]:
    """Under each limit on this process's memory. Slurm sets one on the job, above the process's own group."""
    for line in _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else ():
        _, controllers, own = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        version_1 = _GROUPS / "memory", "memory.limit_in_bytes", "total_rss"
        root, limit_file, in_use = version_1 if controllers else (_GROUPS, "memory.max", "anon")
        for group in (Path(own), *Path(own).parents):
            folder = root / group.relative_to("/")
            if (folder / limit_file).exists() and (
                limit := (folder / limit_file).read_text().strip()
            ).isdigit():
                # Cached files are left out, as the kernel drops them before it kills anything.
                usage = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                yield int(limit) - int(usage.get(in_use, 0))


def processor_name() -> str:
    if sys.platform == "darwin":
        return subprocess.check_output(["sysctl", "-n", "machdep.cpu.brand_string"], text=True).strip()
    # Virtual machines often give one name to several generations, which the model numbers tell apart.
    first = Path("/proc/cpuinfo").read_text().partition("\n\n")[0]
    fields = dict(re.findall(r"^(.+?)\s*: (.+)", first, re.MULTILINE))
    numbers = "/".join(
        fields[key] for key in ("cpu family", "model", "CPU implementer", "CPU part") if key in fields
    )
    return f"{fields.get('model name', platform.machine())} ({numbers})"


def find_devices(wanted: str | None, memory_mb: int) -> tuple[str, ...]:
    """`--device` as a list. By default: the GPUs with room for a run, or the CPU if there is no GPU."""
    return tuple(free_device_mb(wanted, memory_mb))


def free_device_mb(wanted: str | None, memory_mb: int) -> dict[str, int]:
    """The free memory of each device that `find_devices` gives."""
    wanted = (wanted or "").lower()
    if not re.fullmatch(r"|cpu|cuda(:\d+)?", wanted):
        raise InputError(f"Unknown device {wanted!r}. Choose cpu, cuda or cuda:N.")
    gpus = [] if wanted == "cpu" else [f"cuda:{index}" for index in range(_gpu_count())]
    if wanted.startswith("cuda") and (not gpus or wanted not in ("cuda", *gpus)):
        raise InputError(f"There is no device {wanted}: torch sees {len(gpus)} GPUs here. Use --device cpu.")
    if not gpus:
        return {"cpu": free_memory_mb()}
    if wanted in gpus:
        return {wanted: _free_bytes(wanted) >> 20}
    free = {gpu: room for gpu in gpus if (room := _free_bytes(gpu) >> 20) >= memory_mb}
    if not free:
        raise InputError(
            f"No GPU has {memory_mb:,} MB free. Wait, name one with --device, or use --device cpu."
        )
    return free


def _gpu_count() -> int:
    without_cuda = sys.platform == "darwin" or metadata.version("torch").endswith("+cpu")
    if without_cuda and "torch" not in sys.modules:
        return 0  # importing it would take longer than planning
    import torch

    return torch.cuda.device_count()


def _free_bytes(gpu: str) -> int:
    """Asking creates a context on the GPU, which fails on one that is full or taken exclusively."""
    import torch

    try:
        return torch.cuda.mem_get_info(gpu)[0]
    except RuntimeError:
        return -1


@contextmanager
def least_used(devices: tuple[str, ...]) -> Iterator[str]:
    """Hold the device that the fewest of this user's cluster workers on this machine hold."""
    if len(devices) == 1:
        yield devices[0]
        return
    visible = re.sub(r"\W", "_", os.environ.get("CUDA_VISIBLE_DEVICES", ""))[:100]
    for turn, device in ((turn, device) for turn in itertools.count() for device in devices):
        lock = FileLock(Path(tempfile.gettempdir(), f"gnnswap-{os.getuid()}-{visible}-{device}-{turn}.lock"))
        try:
            held = lock.acquire(blocking=False)
        except Timeout:
            continue
        with held:
            yield device
        return


def installed_versions() -> dict[str, str]:
    """The versions of the packages whose releases change a run's numbers."""
    return {package: metadata.version(package) for package in ("torch", "torch_geometric")}


def device_slots(
    devices: Mapping[str, int], jobs: int | None, threads: int, host_mb: int, run_mb: int, share_gpus: bool
) -> list[str]:
    """A device for each run that may go at once.

    `devices` and `host_mb` give the free memory. `run_mb` is what a run needs on a CPU, which is also taken
    for its tensors on a GPU.
    """
    if "cpu" in devices:
        return ["cpu"] * (jobs or max(1, min(cores() // threads, host_mb // run_mb)))
    room = {gpu: max(1, free // (run_mb + _CONTEXT_MB)) for gpu, free in devices.items()}
    most = _RUNS_PER_GPU if share_gpus else 1
    slots = [gpu for turn in range(most) for gpu in devices if turn < room[gpu]]
    jobs = jobs or max(1, min(cores() // threads, host_mb // (run_mb + _CUDA_HOST_MB), len(slots)))
    return list(itertools.islice(itertools.cycle(slots), jobs))


def claim_device(device: str) -> str:
    """Hide all other GPUs from this process, because upstreams pick their own. Returns `cpu` or `cuda`."""
    kind, _, index = device.partition(":")
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    if kind == "cpu":
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
    elif index:
        os.environ["CUDA_VISIBLE_DEVICES"] = visible.split(",")[int(index)] if visible else index
    return kind
