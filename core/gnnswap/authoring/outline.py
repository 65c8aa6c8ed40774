"""A repository's Python files as records, made by parsing them. Nothing in them is run."""

import ast
import os
import re
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

MAX_FILES = 20_000
MAX_BYTES = 2_000_000
_NO_CONV = re.compile(r"pool|readout|norm|aggr|loss|(?<![a-z])act(?![a-z])|activation", re.IGNORECASE)


@dataclass(frozen=True)
class Parameter:
    name: str
    default: str | None
    """As source. `None` where there is none."""


@dataclass(frozen=True)
class Reference:
    """A dotted name in the code, with its first part spelt as it was imported."""

    written: str
    origin: str
    line: int


@dataclass(frozen=True)
class Class:
    name: str
    line: int
    bases: tuple[str, ...]
    built_with: tuple[Parameter, ...]
    called_with: tuple[Parameter, ...] | None
    """`None` if it has no `forward`."""


@dataclass(frozen=True)
class File:
    path: Path
    """From the repository's root."""
    imports: tuple[Reference, ...]
    """Absolute ones only."""
    classes: tuple[Class, ...]
    references: tuple[Reference, ...]
    """Uses of names, other than as a base, an annotation or in `isinstance` and `super`."""
    lookups: tuple[Reference, ...]
    """The `m` of each `getattr(m, ...)` and `eval(f"m.{...}")`."""
    is_script: bool
    """Importing it would parse a command line or start a loop."""


def outline_folder(root: Path, problems: list[str]) -> Iterator[File]:
    """What cannot be parsed is added to `problems`."""
    count = 0
    for parent, folders, names in os.walk(root):
        folders[:] = sorted(name for name in folders if not _is_foreign(Path(parent, name)))
        for path in (Path(parent, name) for name in sorted(names) if name.endswith(".py")):
            if (count := count + 1) > MAX_FILES:
                problems.append(
                    f"Only the first {MAX_FILES:,} Python files were read. Name a smaller folder."
                )
                return
            try:
                if not path.is_file() or path.stat().st_size > MAX_BYTES:
                    raise ValueError(f"it is no plain file of up to {MAX_BYTES:,} bytes")
                yield outline_file(path, root)
            except (OSError, SyntaxError, ValueError, RecursionError, MemoryError) as error:
                problems.append(f"{path.relative_to(root)} was not read: {error}")


def outline_file(path: Path, root: Path) -> File:
    with warnings.catch_warnings(action="ignore"):  # about the repository's escape sequences
        tree = ast.parse(path.read_bytes(), path.name)
    aliases, imports = {}, []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            level = getattr(node, "level", 0)
            prefix = "." * level + (
                f"{node.module}." if isinstance(node, ast.ImportFrom) and node.module else ""
            )
            for alias in node.names:
                first = alias.name.partition(".")[0]
                aliases[alias.asname or first] = prefix + (alias.name if alias.asname else first)
                if not level:
                    imports.append(Reference(alias.name, prefix + alias.name, node.lineno))
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call) and node.args]
    top = [node for node in tree.body if not isinstance(node, ast.FunctionDef | ast.ClassDef | ast.If)]
    return File(
        path.relative_to(root),
        tuple(imports),
        tuple(_class(node) for node in tree.body if isinstance(node, ast.ClassDef)),
        tuple(_references(tree, aliases)),
        tuple(found for call in calls for found in _lookups(call, aliases)),
        any(isinstance(node, ast.For | ast.While) or "parse_args(" in ast.unparse(node) for node in top),
    )


def _is_foreign(folder: Path) -> bool:
    is_environment = (folder / "pyvenv.cfg").exists() or (folder / "conda-meta").exists()
    return is_environment or folder.name.startswith(".") or folder.name in ("site-packages", "node_modules")


def _class(node: ast.ClassDef) -> Class:
    methods = {item.name: _parameters(item.args) for item in node.body if isinstance(item, ast.FunctionDef)}
    return Class(
        node.name,
        node.lineno,
        tuple(_dotted(base).rpartition(".")[2] for base in node.bases),
        methods.get("__init__", ()),
        methods.get("forward"),
    )


def _parameters(arguments: ast.arguments) -> tuple[Parameter, ...]:
    names = [argument.arg for argument in (*arguments.posonlyargs, *arguments.args)]
    defaults = [*[None] * (len(names) - len(arguments.defaults)), *map(ast.unparse, arguments.defaults)]
    return tuple(map(Parameter, names, defaults))[1:]


def _references(node: ast.AST, aliases: Mapping[str, str]) -> Iterator[Reference]:
    if isinstance(node, ast.Name | ast.Attribute) and (written := _dotted(node)):
        first, dot, rest = written.partition(".")
        yield Reference(written, aliases.get(first, first) + dot + rest, node.lineno)
    elif not (isinstance(node, ast.Call) and _dotted(node.func) in ("isinstance", "issubclass", "super")):
        for field, value in ast.iter_fields(node):
            for child in value if isinstance(value, list) else [value]:
                if isinstance(child, ast.AST) and field not in ("bases", "annotation", "returns"):
                    yield from _references(child, aliases)


def _lookups(call: ast.Call, aliases: Mapping[str, str]) -> Iterator[Reference]:
    if _dotted(call.func) in ("getattr", "eval") and _NO_CONV.search(ast.unparse(call.args[:2][-1])):
        return
    if _dotted(call.func) == "getattr":
        yield from _references(call.args[0], aliases)
    elif _dotted(call.func) == "eval" and (
        start := re.match(r"f?'(\w+)([\w.]*)\.", ast.unparse(call.args[0]))
    ):
        yield Reference(start[1] + start[2], aliases.get(start[1], start[1]) + start[2], call.lineno)


def _dotted(node: ast.AST) -> str:
    if isinstance(node, ast.Attribute):
        return f"{start}.{node.attr}" if (start := _dotted(node.value)) else ""
    return node.id if isinstance(node, ast.Name) else ""
