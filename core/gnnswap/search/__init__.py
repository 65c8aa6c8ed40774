"""Tuning and selection: loops over the engine that choose on validation graphs."""
