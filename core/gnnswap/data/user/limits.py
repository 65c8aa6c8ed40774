"""How large a user's file may be."""

FILE_BYTES = 2 * 2**30
LINE_CHARACTERS = 64 * 2**20
LINES = 5_000_000
NODES = 1_000_000
"""In one graph."""
COLUMNS = 20_000
NESTING = 32
NAME_CHARACTERS = 1_000
"""Of an id, a node label, a group or a column."""
SMILES_CHARACTERS = 5_000
NODE_LABELS = 10_000
VALUES = 2_000_000_000
"""Numbers in all the graphs together, with each node label counted as its one-hot row."""
