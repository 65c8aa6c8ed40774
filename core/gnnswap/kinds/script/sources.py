"""The source that decides a script's outcome, found without running it."""

import ast
import hashlib
from collections.abc import Sequence
from pathlib import Path

from gnnswap.errors import InputError
from gnnswap.plugins.sources import local_imports

_SETTINGS_SUFFIXES = (".yaml", ".yml", ".toml", ".ini", ".cfg", ".py")


def source_hash(script: Path, arguments: Sequence[str]) -> str:
    """Covers the script, the local modules that it imports, and settings files among its arguments."""
    named = [Path(argument.rpartition("=")[2]) for argument in arguments]
    settings = [path for path in named if path.suffix in _SETTINGS_SUFFIXES and path.is_file()]
    contents = (path.read_bytes() for path in (*local_modules(script), *settings))
    return hashlib.sha256(b"\0".join(contents)).hexdigest()


def local_modules(script: Path) -> list[Path]:
    """The script, then all that it imports from its own folder, the one above or the working directory."""
    script = script.resolve()
    try:
        ast.parse(script.read_bytes(), script)
    except (SyntaxError, ValueError) as error:
        raise InputError(f"{script} is not a Python script: {error}") from error
    return local_imports([script], lambda name: (script.parent, script.parent.parent, Path.cwd()))
