"""The names and summaries of the speed patches, which `gnnswap list` shows without importing torch."""

from gnnswap import JOINED_ADAM, KEEP_MEMORY, SpeedPatch

SKIP_VALIDATION = SpeedPatch("skip-validation", "no validation when the last epoch is scored; the same bits")
SPEED_PATCHES = (SKIP_VALIDATION, KEEP_MEMORY, JOINED_ADAM)
