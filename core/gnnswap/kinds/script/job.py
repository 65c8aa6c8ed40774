"""What each process of a script's run has to know."""

import os
import tempfile
import uuid
from dataclasses import dataclass, field
from pathlib import Path

from gnnswap.kinds.script.command import ScriptCommand
from gnnswap.kinds.script.overlay import Mirror


@dataclass(frozen=True, kw_only=True)
class Job:
    command: ScriptCommand
    swap: str | None
    """None for the short run that finds the class."""
    layer: str = "upstream"
    plugins: tuple[str, ...] = ()
    seed: int = 0
    threads: int = 1
    has_gpu: bool = False
    trust_pickles: bool
    hashed: frozenset[str]
    """The source files that the run's hash covers."""
    own: Mirror
    shared: tuple[Mirror, Mirror]
    scratch: Path = field(default_factory=lambda: Path(tempfile.gettempdir()))
    run: str = field(default_factory=lambda: uuid.uuid4().hex)
    first_process: int = field(default_factory=os.getpid)
    environment: dict[str, str] = field(default_factory=lambda: dict(os.environ))

    @property
    def startup(self) -> Path:
        return self.scratch / "startup"
