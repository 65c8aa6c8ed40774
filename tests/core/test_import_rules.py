"""The rules of the layout: who may import whom."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

import gnnswap

ROOT = Path(__file__).parents[2]
PUBLIC_MODULES = ("gnnswap", "gnnswap.insights", "gnnswap.testing")


def imports(folder):
    for path in folder.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from ((path, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield path, node.module


def test_plugins_use_only_the_public_api():
    found = [pair for folder in ("plugins", "examples") for pair in imports(ROOT / folder)]
    assert found
    assert [
        (p, name) for p, name in found if name.startswith("gnnswap.") and name not in PUBLIC_MODULES
    ] == []


def test_only_qua2sedimo_leans_on_another_plugin():
    folder = ROOT / "plugins"
    pairs = {(p.relative_to(folder).parts[0], name.partition(".")[0]) for p, name in imports(folder)}
    crossing = {(user, used) for user, used in pairs if used.startswith("gnnswap_") and used != user}
    assert crossing <= {("gnnswap_qua2sedimo", "gnnswap_autobuild")}


def test_the_core_names_no_upstream():
    pattern = re.compile(r"pinat|flowerformer|autobuild|qua2sedimo|gnnswap_pyg", re.IGNORECASE)
    assert [path for path in (ROOT / "core").rglob("*.py") if pattern.search(path.read_text())] == []


def test_no_layer_knows_a_host():
    forbidden = ("gnnswap.plugins", "gnnswap.runs", "gnnswap.swap", "gnnswap.cli")
    assert [pair for pair in imports(ROOT / "core/gnnswap/layers") if pair[1].startswith(forbidden)] == []


def test_the_driver_never_imports_torch():
    program = (
        "import pkgutil, sys; from gnnswap.cli.main import COMMANDS, main\n"
        "for pointer, _ in COMMANDS.values(): pkgutil.resolve_name(pointer)\n"
        "for what in ('plugins', 'layers', 'datasets'): main(['list', what], standalone_mode=False)\n"
        "sys.exit('torch' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("name", gnnswap.__all__)
def test_every_public_name_resolves(name):
    assert getattr(gnnswap, name) is not None
