"""Where a repository builds its graph layers, and what it imports that is not installed."""

import importlib.util
import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from gnnswap.authoring.outline import Class, File, Reference, outline_file, outline_folder
from gnnswap.errors import InputError

_LAYER_NAME = re.compile(r"conv|layer", re.IGNORECASE)
_STRUCTURE = re.compile(r"edge_index|adj")
_PYG = "torch_geometric.nn"


@dataclass(frozen=True)
class Module:
    file: File
    name: str
    """As the repository's own code imports it."""
    import_root: str


@dataclass(frozen=True)
class Candidate:
    seam: str
    kind: str
    module: Module
    """Where the seam's name is looked up."""
    lines: tuple[int, ...]
    layer: Class


@dataclass(frozen=True)
class Missing:
    package: str
    modules: tuple[str, ...]
    places: tuple[str, ...]


@dataclass(frozen=True)
class Scan:
    modules: tuple[Module, ...]
    candidates: tuple[Candidate, ...]
    missing: tuple[Missing, ...]
    problems: tuple[str, ...]


def scan(root: Path) -> Scan:
    problems: list[str] = []
    files = list(outline_folder(root, problems))
    if not files:
        raise InputError("\n".join([f"There are no readable Python files in {root}.", *problems]))
    imported = {".".join(parts[:n]) for parts in _import_paths(files) for n in range(1, len(parts) + 1)}
    paths = {file.path.with_suffix("") for file in files} | {file.path.parent for file in files}
    modules = [_module(file, imported, paths) for file in files]
    return Scan(tuple(modules), tuple(_candidates(modules)), tuple(_missing(files)), tuple(problems))


def _import_paths(files: Sequence[File]) -> Iterator[list[str]]:
    return (reference.origin.split(".") for file in files for reference in file.imports)


def _module(file: File, imported: set[str], paths: set[Path]) -> Module:
    """Under any other name than the repository's, Python would load a second copy, and a patch would miss."""
    parts = file.path.with_suffix("").parts
    parts = parts[:-1] if parts[-1] == "__init__" and parts[:-1] else parts
    starts = [start for start in range(len(parts)) if ".".join(parts[start:]) in imported]
    siblings = {file.path.parent / reference.origin.partition(".")[0] for reference in file.imports}
    starts += [len(parts) - 1] if siblings & paths else []
    starts += [start for start in range(len(parts)) if parts[start] in imported]
    starts += [start for start in range(len(parts)) if all(map(str.isidentifier, parts[start:]))]
    start = starts[0] if starts else len(parts) - 1
    return Module(file, ".".join(parts[start:]), "/".join(parts[:start]) or ".")


def _candidates(modules: Sequence[Module]) -> Iterator[Candidate]:
    pyg = _pyg_layers()
    own: dict[str, list[tuple[Module, Class]]] = defaultdict(list)
    for module in modules:
        for cls in module.file.classes:
            takes_graph = any(_STRUCTURE.match(parameter.name) for parameter in cls.called_with or ())
            if {"MessagePassing", *pyg} & set(cls.bases) or (takes_graph and _LAYER_NAME.search(cls.name)):
                own[cls.name].append((module, cls))
    looked_in = {reference.origin.rpartition(".")[2] for m in modules for reference in m.file.lookups}

    for module in modules:
        found: dict[tuple[str, str, Class], list[int]] = defaultdict(list)
        for reference in module.file.references:
            name = reference.origin.rpartition(".")[2]
            if reference.origin.startswith(_PYG) or name not in own:
                if name in pyg and reference.origin.startswith((_PYG, name)):
                    found[_seam(module, reference), "PyG's", pyg[name]].append(reference.line)
            else:
                home, cls = max(own[name], key=lambda pair: _nearness(pair[0], module, reference))
                seam = f"{home.name}.{name}" if "." in reference.written else _seam(module, reference)
                found[seam, "own", cls].append(reference.line)
        for reference in module.file.lookups:
            if reference.origin in (_PYG, f"{_PYG}.conv"):
                kind = "PyG's, any of them, by name"
                found[f"{reference.origin}.GCNConv", kind, pyg["GCNConv"]].append(reference.line)
        if module.name.rpartition(".")[2] in looked_in:
            for cls in module.file.classes:
                if (module, cls) in own.get(cls.name, ()):
                    found[f"{module.name}.{cls.name}", "own, by name", cls].append(cls.line)
        for (seam, kind, cls), lines in found.items():
            yield Candidate(seam, kind, module, tuple(sorted(set(lines))), cls)


def _seam(module: Module, reference: Reference) -> str:
    """`from x import Conv` copies the name, so it has to be patched where it is used."""
    return reference.origin if "." in reference.written else f"{module.name}.{reference.written}"


def _nearness(home: Module, user: Module, reference: Reference) -> tuple[bool, bool]:
    return home.name.endswith(reference.origin.rpartition(".")[0].strip(".") or "?"), home is user


def _pyg_layers() -> dict[str, Class]:
    """From PyG's source, as importing it takes seconds."""
    spec = importlib.util.find_spec("torch_geometric")
    assert spec and spec.origin
    folder = Path(spec.origin).parent / "nn" / "conv"
    classes = (cls for path in sorted(folder.glob("*.py")) for cls in outline_file(path, folder).classes)
    return {cls.name: cls for cls in classes if "MessagePassing" in cls.bases or cls.name.endswith("Conv")}


def _missing(files: Sequence[File]) -> Iterator[Missing]:
    local = {part for file in files for part in file.path.with_suffix("").parts}
    uses: dict[str, list[tuple[File, Reference]]] = defaultdict(list)
    for file in files:
        for reference in file.imports:
            uses[reference.origin.partition(".")[0]].append((file, reference))
    for package in sorted(uses.keys() - local - sys.stdlib_module_names - sys.modules.keys()):
        if importlib.util.find_spec(package) is None:  # for a top-level name, this imports nothing
            modules = {r.origin.removesuffix(f".{r.written}") for _, r in uses[package]}
            places = dict.fromkeys(f"{file.path}:{reference.line}" for file, reference in uses[package])
            yield Missing(package, tuple(sorted(modules)), tuple(places))
