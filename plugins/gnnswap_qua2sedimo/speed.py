"""The names and summaries of the speed patches, which `gnnswap list` shows without importing torch."""

from gnnswap import JOINED_ADAM, KEEP_MEMORY, SpeedPatch

ONE_BACKWARD = SpeedPatch("one-backward", "one backward pass a step for the trainer's two; the same bits")
SPEED_PATCHES = (ONE_BACKWARD, KEEP_MEMORY, JOINED_ADAM)
