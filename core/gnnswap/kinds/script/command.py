"""What `exec` was asked to run, and how a run's recipe stores it."""

import os
import re
import shlex
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from gnnswap.errors import InputError


@dataclass(frozen=True)
class ScriptCommand:
    script: Path
    """A Python file or a notebook."""
    arguments: tuple[str, ...]
    module: str | None = None
    """The name under which `-m` runs `script`."""

    @property
    def name(self) -> str:
        return self.module or self.script.stem

    @property
    def import_folder(self) -> Path:
        """What Python puts first on `sys.path`."""
        return Path.cwd() if self.module else self.script.resolve().parent

    def to_recipe(self) -> dict[str, str]:
        module = {"module": self.module} if self.module else {}
        return {"script": os.path.relpath(self.script), **module, "arguments": shlex.join(self.arguments)}

    @classmethod
    def from_recipe(cls, recipe: Mapping[str, str]) -> "ScriptCommand":
        script = Path(os.path.normpath(Path.cwd() / recipe["script"]))
        return cls(script, tuple(shlex.split(recipe["arguments"])), recipe.get("module"))

    @classmethod
    def parse(cls, words: Sequence[str]) -> "ScriptCommand":
        """From what would follow `python` on a command line, with or without that word."""
        words = words[1:] if words[1:] and re.fullmatch(r"python[\d.]*", Path(words[0]).name) else words
        first, *rest = words[1:] if words[1:] and words[0] == "-u" else words
        if first == "-m" and rest:
            return cls(_module_file(rest[0]), tuple(rest[1:]), rest[0])
        if not Path(first).is_file():
            raise InputError(f"There is no script {first}. Give its path after `--`, then its own arguments.")
        return cls(Path(first).absolute(), tuple(rest))


def _module_file(name: str) -> Path:
    """Found without importing its package, which would run the user's code here."""
    for folder in (Path.cwd(), *map(Path, sys.path)):
        stem = folder.joinpath(*name.split("."))
        for file in (stem / "__main__.py", Path(f"{stem}.py")):
            if file.is_file():
                return file.absolute()
    raise InputError(f"There is no module {name}, in this directory or among the installed packages.")
