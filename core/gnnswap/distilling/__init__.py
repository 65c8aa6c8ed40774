"""`gnnswap distill`: Graph2Feat for graph regressors."""
