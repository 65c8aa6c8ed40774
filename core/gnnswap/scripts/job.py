"""What `exec` was asked to run."""

from dataclasses import dataclass
from pathlib import Path

from gnnswap.scripts.printed import Metric


@dataclass(frozen=True)
class Job:
    script: Path
    arguments: tuple[str, ...]
    swap: str
    """A class name, or a dotted path to one."""
    metrics: tuple[Metric, ...]
    threads: int
    write_lock: Path
    """Shared by all the runs in one working directory."""
