"""Layers: built from a `Slot`, called as `(x, edge_index, edge_attr, batch)`, unaware of any host."""
