"""The kinds of run. Each knows how to run itself in a worker, and returns what it measured."""
