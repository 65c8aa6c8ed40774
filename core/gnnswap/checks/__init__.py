"""`gnnswap verify` and `gnnswap plugin check`."""
