"""The names and summaries of the speed patches, which `gnnswap list` shows without importing torch."""

from gnnswap import FUSED_ADAM, JOINED_ADAM, KEEP_MEMORY, NORMALISE_ONCE, SpeedPatch

INDEXED_BATCHES = SpeedPatch(
    "indexed-batches", "cut batches from arrays, with no object a graph; the same bits"
)
SPEED_PATCHES = (INDEXED_BATCHES, KEEP_MEMORY, JOINED_ADAM, NORMALISE_ONCE, FUSED_ADAM)
