"""A model without message passing, taught by a stored run: the runs of `gnnswap distill`."""
