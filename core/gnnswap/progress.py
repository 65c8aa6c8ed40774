"""How a worker tells the driver how far it is: through a file in its own temporary folder."""

import contextlib
import json
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from gnnswap.run_log import cap_log

Progress = Callable[[int, int], None]
"""Takes the steps done and the steps in all."""

_FILE = "progress"


def progress_writer(log: Path | None = None) -> Progress:
    """It also keeps `log` within its cap. The thread that reports progress is the one that prints."""
    path = Path(tempfile.gettempdir()) / _FILE
    last = 0.0

    def write(done: int, total: int) -> None:
        nonlocal last
        if time.monotonic() - last > 0.1 or done == total:
            last = time.monotonic()
            with contextlib.suppress(OSError):  # a full disk
                path.write_text(json.dumps([done, total]))
            if log:
                cap_log(log)

    return write


def relay_progress(folder: Path, progress: Progress) -> None:
    with contextlib.suppress(OSError, ValueError):  # not written yet, or half written
        progress(*json.loads((folder / _FILE).read_text()))
