"""A module per bundled data set: its record and its loader."""
