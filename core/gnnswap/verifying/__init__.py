"""`gnnswap verify`: plugins against their upstreams."""
