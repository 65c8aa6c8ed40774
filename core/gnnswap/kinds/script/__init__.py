"""A user's own script with one class of layer swapped: the runs of `gnnswap exec`."""
