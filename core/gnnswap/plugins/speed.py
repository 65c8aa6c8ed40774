"""Speed patches: named, recorded with each run, and each one able to be switched off."""

import ctypes
import platform
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from gnnswap.options import Value
from gnnswap.pointers import Pointer


@dataclass(frozen=True)
class SpeedPatch:
    """It gives the same bits, or the same step within a tolerance that its summary states."""

    name: str
    summary: str
    apply: Pointer | None = None
    """`(run, model)` gives a context manager, which is active in training and scoring but not in timing.

    `None` for a patch that a hook applies itself, where `run.uses(patch)`.
    """
    fast: bool = False
    """Active only under `--fast`."""


def switched_off(recipe: Mapping[str, Value]) -> list[str]:
    return [name.strip().lower() for name in str(recipe["speed_off"]).split(",") if name.strip()]


def active_patches(patches: Iterable[SpeedPatch], recipe: Mapping[str, Value]) -> list[str]:
    off = switched_off(recipe)
    return [p.name for p in patches if (recipe["fast"] or not p.fast) and not {p.name, "all"} & set(off)]


# The parameters of glibc's mallopt, from malloc.h.
_TRIM_THRESHOLD, _MMAP_THRESHOLD, _MMAP_MAX = -1, -3, -4


@contextmanager
def _keeping_memory(run: object, model: object) -> Iterator[None]:
    """glibc hands each large tensor back to the kernel, which then has to zero it again for the next step."""
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    libc = ctypes.CDLL(None)
    libc.mallopt(_MMAP_MAX, 0)
    libc.mallopt(_TRIM_THRESHOLD, -1)
    try:
        yield
    finally:
        # Its self-tuning cannot be turned on again, so these are the values that the tuning ends at.
        for parameter, value in (
            (_MMAP_MAX, 65536),
            (_MMAP_THRESHOLD, 32 << 20),
            (_TRIM_THRESHOLD, 64 << 20),
        ):
            libc.mallopt(parameter, value)


KEEP_MEMORY = SpeedPatch("keep-memory", "reuse freed memory between steps; the same bits", _keeping_memory)
# Adam turns the rounding noise in a bias before a batch norm into whole steps. So in such a model any other
# order of operations moves the outputs by 1e-3 within a few epochs, which is past what parity allows.
FUSED_ADAM = SpeedPatch("fused-adam", "torch's fused Adam kernel; weights within 1e-6 a step", fast=True)
JOINED_ADAM = SpeedPatch(
    "joined-adam", "Adam on all the weights at once; the same bits", "gnnswap.model.joined_adam:joining"
)
NORMALISE_ONCE = SpeedPatch(
    "normalise-once",
    "GCN's edge weights once for a batch, not in every layer; the same bits",
    "gnnswap.layers.gcn_weights:remembering",
)
