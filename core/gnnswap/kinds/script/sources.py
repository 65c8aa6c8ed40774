"""The source that decides a script's outcome, found without running it."""

import ast
import hashlib
import os
import re
import warnings
from dataclasses import dataclass
from pathlib import Path

from gnnswap.errors import InputError
from gnnswap.kinds.script.command import ScriptCommand
from gnnswap.kinds.script.notebook import notebook_source
from gnnswap.kinds.script.world import UNTRACKED, variable_tag
from gnnswap.plugins.sources import imported_files, local_imports

_SETTINGS_SUFFIXES = (".yaml", ".yml", ".toml", ".ini", ".cfg", ".py")
_VARIABLE = re.compile(
    rb"""(?:(?:environ\.get|getenv)\(|environ\[)\s*["'](\w+)["'](?!\]\s*=[^=])|oc\.env:(\w+)"""
)


@dataclass(frozen=True)
class Sources:
    files: frozenset[str]
    """The script, and the local modules that it imports."""
    hash: str
    """Covers those, and the settings files among its arguments."""
    variables: dict[str, str]
    """For the recipe: the set variables that the source names, so that each value has its own runs."""


def read_sources(command: ScriptCommand) -> Sources:
    modules = local_sources(command)
    named = [Path(argument.rpartition("=")[2]) for argument in command.arguments]
    settings = [path for path in named if path.suffix in _SETTINGS_SUFFIXES and path.is_file()]
    contents = [*modules.values(), *(path.read_bytes() for path in settings)]
    names = {os.fsdecode(b"".join(pair)) for text in contents for pair in _VARIABLE.findall(text)}
    environment = dict(os.environ)
    tracked = sorted(names & environment.keys() - UNTRACKED)
    return Sources(
        frozenset(map(str, modules)),
        hashlib.sha256(b"\0".join(contents)).hexdigest(),
        {f"${name}": variable_tag(name, environment) for name in tracked},
    )


def local_sources(command: ScriptCommand) -> dict[Path, bytes]:
    """The script, then all that it imports from its own folder, the one above or the working directory."""
    script = command.script.resolve()
    source = notebook_source(script).encode() if script.suffix == ".ipynb" else script.read_bytes()

    def roots(name: str) -> tuple[Path, ...]:
        return script.parent, script.parent.parent, Path.cwd()

    with warnings.catch_warnings(action="ignore"):  # about the repository's escape sequences
        try:
            tree = ast.parse(source, script)
        except (SyntaxError, ValueError) as error:
            raise InputError(f"{script} is not a Python script: {error}") from error
        modules = local_imports(imported_files(tree, script, roots), roots)
    return {script: source} | {path: path.read_bytes() for path in modules}
