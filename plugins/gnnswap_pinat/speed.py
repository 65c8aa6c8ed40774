"""The names and summaries of the speed patches, which `gnnswap list` shows without importing torch."""

from dataclasses import replace

from gnnswap import FUSED_ADAM, KEEP_MEMORY, NORMALISE_ONCE, SpeedPatch

_MODULE = "gnnswap_pinat.patches"

ITEMS_ONCE = SpeedPatch("items-once", "encode each training graph once, not every epoch; the same bits")
WIRINGS_ONCE = SpeedPatch(
    "wirings-once", "encode each wiring of an nb201 cell once for a batch that is scored; the same bits"
)
SPEED_PATCHES = (
    ITEMS_ONCE,
    WIRINGS_ONCE,
    SpeedPatch(
        "batch-once", "join a batch's edges once, not four times; the same bits", f"{_MODULE}:batch_once"
    ),
    SpeedPatch(
        "nodes-last",
        "the upstream's own layer as matrix products; outputs and gradients within 1e-5",
        f"{_MODULE}:nodes_last",
    ),
    KEEP_MEMORY,
    NORMALISE_ONCE,
    replace(FUSED_ADAM, fast=False),  # PINAT has no batch norm, and keeps its parity
)
