"""What a script saw outside itself, and whether that is still so.

A run's hash cannot cover what a script finds for itself, so its record lists that.
"""

import glob
import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

from gnnswap.results.record import PRESENT, SCRIPT_TASK, ScriptNotes
from gnnswap.results.store import SCRATCH

NOTHING = ""
"""The tag of a variable that is not set, and of a pattern with no match."""
ALL_VARIABLES = "*"
_PASSING = (
    "_ PWD OLDPWD SHLVL TMPDIR HOSTNAME CUDA_VISIBLE_DEVICES SLURM_JOB_ID SLURM_JOBID PYTEST_CURRENT_TEST "
    "OMP_NUM_THREADS MKL_NUM_THREADS OPENBLAS_NUM_THREADS PYTHONHASHSEED PYTORCH_NVML_BASED_CUDA_CHECK "
    "PYTHONUNBUFFERED"
)
UNTRACKED = frozenset(_PASSING.split())
"""These differ between two like runs, or gnnswap sets them itself."""


def changes(notes: ScriptNotes) -> Iterator[str]:
    """Each thing that is no longer as a run saw it."""
    environment = dict(os.environ)
    yield from (f"${name}" for name, tag in notes.variables.items() if variable_tag(name, environment) != tag)
    yield from (path for path, then in notes.inputs.items() if stamp(path) != then)
    yield from (pattern for pattern, tag in notes.found.items() if matches_tag(pattern) != tag)


def stamp(path: str) -> tuple[int, int] | None:
    try:
        status = Path(path).stat()
    except OSError:
        return None
    return (status.st_size, status.st_mtime_ns) if Path(path).is_file() else None


def variable_tag(name: str, environment: dict[str, str]) -> str:
    """A hash, as a value may be a secret."""
    if name == ALL_VARIABLES:
        return _tag(sorted(environment.keys() - UNTRACKED))
    return _tag([name, environment[name]]) if name in environment else NOTHING


def matches_tag(pattern: str) -> str:
    """A hash of the paths that an absolute glob pattern finds, other than results and Python's caches."""
    paths = map(Path, glob.glob(pattern, recursive=True, include_hidden=True))
    kept = sorted(
        str(path)
        for path in paths
        if "__pycache__" not in path.parts
        and not os.path.isdir(path / SCRATCH)
        and not any(map(holds_results, (path, *path.parents)))
    )
    return NOTHING if not kept else PRESENT if [pattern] == [*map(glob.escape, kept)] else _tag(kept)


def holds_results(path: Path) -> bool:
    """Whether `path` is one of the folders that `exec` makes in `--out`. No run may see those."""
    return path.name in (SCRATCH, SCRIPT_TASK) and (path.parent / SCRATCH).is_dir()


def _tag(parts: list[str]) -> str:
    return hashlib.sha256(os.fsencode("\0".join(parts))).hexdigest()[:8]
