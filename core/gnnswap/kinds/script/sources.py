"""The source that decides a script's outcome, found without running it."""

import ast
import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from gnnswap.errors import InputError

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
    roots = (script.parent, script.parent.parent, Path.cwd())
    found = [script]
    for path in found:
        try:
            tree = ast.parse(path.read_bytes(), path)
        except (SyntaxError, ValueError) as error:
            if path == script:
                raise InputError(f"{script} is not a Python script: {error}") from error
            continue  # it matters only if it is really imported, and then the run says so
        found += [file for file in dict.fromkeys(_imported(tree, path, roots)) if file not in found]
    return found


def _imported(tree: ast.AST, path: Path, roots: Sequence[Path]) -> Iterator[Path]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            bases, names = roots, [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            bases = path.parents[node.level - 1 : node.level] if node.level else roots
            names = [f"{node.module or ''}.{alias.name}" for alias in node.names]
        else:
            continue
        for base in bases:
            for parts in (name.strip(".").split(".") for name in names):
                for stem in (base.joinpath(*parts[: depth + 1]) for depth in range(len(parts))):
                    yield from filter(Path.is_file, (stem / "__init__.py", stem.with_suffix(".py")))
