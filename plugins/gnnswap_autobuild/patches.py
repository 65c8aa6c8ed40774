"""The speed patches, as records."""

from gnnswap import FUSED_ADAM, KEEP_MEMORY, SpeedPatch

INDEXED_BATCHES = SpeedPatch(
    "indexed-batches", "cut batches from arrays, with no object a graph; the same bits"
)
SPEED_PATCHES = (INDEXED_BATCHES, KEEP_MEMORY, FUSED_ADAM)
