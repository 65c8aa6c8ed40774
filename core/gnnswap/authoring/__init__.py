"""`gnnswap plugin scan` and `gnnswap plugin new`: reading a repository and starting its plugin."""
