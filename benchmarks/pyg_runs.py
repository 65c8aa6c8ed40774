"""Runs of the `pyg` plugin through the command line, for the benchmarks that train."""

import json
import subprocess
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any


def run(out: Path, layers: Iterable[str], recipe: Mapping[str, Any], *arguments: str) -> list[dict[str, Any]]:
    """Each run's record."""
    command = [sys.executable, "-m", "gnnswap", "run", "--plugin", "pyg", "--json", "--out", str(out)]
    command += [word for layer in layers for word in ("--layer", layer)]
    command += [word for key, value in recipe.items() for word in ("--set", f"{key}={value}")]
    result = subprocess.run([*command, "--jobs", "1", *arguments], stdout=subprocess.PIPE, text=True)
    if result.returncode:
        sys.exit(result.returncode)
    return [json.loads(line) for line in result.stdout.splitlines()]


def write_graphs(path: Path, graphs: Iterable[Mapping[str, Any]]) -> Path:
    path.write_text("".join(json.dumps(graph) + "\n" for graph in graphs))
    return path
