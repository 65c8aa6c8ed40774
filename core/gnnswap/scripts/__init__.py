"""Swapping a layer inside a script that knows nothing of gnnswap: what `gnnswap exec` does."""
