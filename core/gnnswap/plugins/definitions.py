"""Taking the classes from a script that would start training if it were imported."""

import ast
import importlib.util
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from gnnswap.errors import InputError

_DEFINITIONS = (ast.Import, ast.ImportFrom, ast.ClassDef, ast.FunctionDef)


def import_definitions(name: str, /, **values: Any) -> ModuleType:
    """Import only a module's imports, classes and functions. `values` stand for its other global names."""
    spec = importlib.util.find_spec(name)
    if spec is None or spec.origin is None:
        raise InputError(f"There is no module {name} under the upstream's import root.")
    tree = ast.parse(Path(spec.origin).read_bytes(), spec.origin)
    tree.body = [node for node in tree.body if isinstance(node, _DEFINITIONS)]
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    vars(module).update(values)
    exec(compile(tree, spec.origin, "exec"), vars(module))
    return module
