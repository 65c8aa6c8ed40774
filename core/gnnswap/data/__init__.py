"""Data sets as plugin-neutral records. Nothing here imports torch at the top."""
