"""The user's own source files behind a plugin or a script, found from their import statements."""

import ast
import functools
import importlib.util
import itertools
import os
import site
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from types import ModuleType

_TRACKED_BY_VERSION = ("gnnswap", "torch", "torch_geometric")


@functools.cache
def library_folders() -> tuple[str, ...]:
    """Where Python, its packages and gnnswap are, each ending in a separator."""
    folders = (Path(os.__file__).parent, *site.getsitepackages(), site.getusersitepackages())
    return tuple(f"{folder}{os.sep}" for folder in (*folders, Path(__file__).parents[1]))


def local_imports(files: Iterable[Path], roots: Callable[[str], Iterable[Path]]) -> list[Path]:
    """`files`, then all that they import. `roots` gives the folders that may hold a top-level module."""
    found = list(dict.fromkeys(files))
    for path in found:
        with suppress(SyntaxError, ValueError):  # if the file is really imported, the run says what is wrong
            imported = imported_files(ast.parse(path.read_bytes(), path), path, roots)
            found += [file for file in dict.fromkeys(imported) if file not in found]
    return found


def importable_from(name: str) -> list[Path]:
    """The folders from which this process would import a top-level module, unless it is a library's."""
    try:
        spec = None if name in _TRACKED_BY_VERSION or name in _bundled() else importlib.util.find_spec(name)
    except (ImportError, ValueError):
        return []
    places = (spec.submodule_search_locations or [spec.origin or ""]) if spec else []
    return [Path(place).resolve().parent for place in places if place and is_local(place)]


def import_root(file: Path, name: str | None) -> Path:
    """The folder that has to be on `sys.path` for a module's file to be imported."""
    stem = file.parent if file.name == "__init__.py" else file.with_suffix("")
    if name and len(stem.parents) > name.count("."):
        return stem.parents[name.count(".")]
    return next(
        (
            top.parent
            for top in (stem, *stem.parents)
            if top.name.isidentifier() and top.parent in importable_from(top.name)
        ),
        file.parent,
    )


def is_local(path: str) -> bool:
    return Path(path).is_absolute() and not path.startswith(
        (*library_folders(), sys.base_exec_prefix + "/lib")
    )


def loaded_local_modules() -> dict[Path, str]:
    """The files and names of the imported modules that belong to no library."""
    files = {
        name: vars(module).get("__file__")
        for name, module in [*sys.modules.items()]
        if isinstance(module, ModuleType)
    }
    ignored = (*_TRACKED_BY_VERSION, *_bundled())
    return {
        Path(file).resolve(): name
        for name, file in files.items()
        if isinstance(file, str)
        and file.endswith(".py")
        and name.partition(".")[0] not in ignored
        and is_local(file)
    }


@functools.cache
def _bundled() -> tuple[str, ...]:
    return tuple(
        point.module for point in metadata.distribution("gnnswap").entry_points.select(group="gnnswap")
    )


def imported_files(tree: ast.AST, path: Path, roots: Callable[[str], Iterable[Path]]) -> Iterator[Path]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            level, names = 0, [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            level, names = node.level, [f"{node.module or ''}.{alias.name}" for alias in node.names]
        else:
            continue
        dotted = [name.strip(".").split(".") for name in names]
        bases = (
            path.parents[level - 1 : level]
            if level
            else [base for parts in dotted for base in roots(parts[0])]
        )
        for base, parts in itertools.product(dict.fromkeys(bases), dotted):
            for stem in (base.joinpath(*parts[: depth + 1]) for depth in range(len(parts))):
                yield from filter(Path.is_file, (stem / "__init__.py", stem.with_suffix(".py")))
