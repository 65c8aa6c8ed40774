"""Stored results: the record, result folders and the packed table."""
