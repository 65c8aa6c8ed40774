"""Which devices runs go to, and how many go at once."""

import os
import re
from importlib import metadata

from gnnswap.errors import InputError
from gnnswap.machine import cores, free_memory_mb


def find_devices(wanted: str | None, memory_mb: int) -> tuple[str, ...]:
    """`--device` as a list. By default: the GPUs with room for a run, or the CPU if there is no GPU."""
    import torch

    wanted = (wanted or "").lower()
    if not re.fullmatch(r"|cpu|cuda(:\d+)?", wanted):
        raise InputError(f"Unknown device {wanted!r}. Choose cpu, cuda or cuda:N.")
    gpus = [] if wanted == "cpu" else [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    if wanted.startswith("cuda") and (not gpus or wanted not in ("cuda", *gpus)):
        raise InputError(f"There is no device {wanted}: torch sees {len(gpus)} GPUs here. Use --device cpu.")
    if wanted in gpus or not gpus:
        return (wanted or "cpu",)
    free = tuple(gpu for gpu in gpus if torch.cuda.mem_get_info(gpu)[0] >= memory_mb << 20)
    if not free:
        raise InputError(
            f"No GPU has {memory_mb:,} MB free. Wait, name one with --device, or use --device cpu."
        )
    return free


def installed_versions() -> dict[str, str]:
    """Of the packages whose releases change a run's numbers."""
    return {package: metadata.version(package) for package in ("torch", "torch_geometric")}


def device_slots(devices: tuple[str, ...], jobs: int | None, threads: int, memory_mb: int) -> list[str]:
    """A device for each run that may be in flight: one per GPU, or as many as cores and memory allow."""
    if jobs is None:
        jobs = max(1, min(cores() // threads, free_memory_mb() // memory_mb))
        if devices != ("cpu",):
            jobs = min(jobs, len(devices))
    return [devices[slot % len(devices)] for slot in range(jobs)]


def claim(device: str) -> str:
    """Hide every other GPU from this process, as upstreams pick theirs unasked. Gives torch's name for it."""
    kind, _, index = device.partition(":")
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    if kind == "cpu":
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
    elif index:
        os.environ["CUDA_VISIBLE_DEVICES"] = visible.split(",")[int(index)] if visible else index
    return kind
