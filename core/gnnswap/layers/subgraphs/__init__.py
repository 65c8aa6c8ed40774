"""Layers that run a base layer on many subgraphs of each graph: GNN-AK and ESAN."""
