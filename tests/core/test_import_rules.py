"""The rules of the layout: who may import whom."""

import ast
import graphlib
import re
import subprocess
import sys
from pathlib import Path

import pytest

import gnnswap

ROOT = Path(__file__).parents[2]
PUBLIC_MODULES = ("gnnswap", "gnnswap.insights", "gnnswap.testing")
FLOW = (
    *("base", "data", "layers", "swap", "compat", "plugins", "plan", "results", "model", "kinds", "execute"),
    *(
        "analysis",
        "report",
        "predicting",
        "explaining",
        "authoring",
        "search",
        "checks",
        "testing",
        "api",
        "cli",
    ),
)
"""Each may import only those before it."""
WORKING = ("plugins", "model", "kinds", "execute")
MISTAKES = """
from gnnswap.execute.launcher import Launcher
from gnnswap.machine import find_devices
from gnnswap.plugins import hookspecs
from gnnswap.plugins.plugin import Plugin
from gnnswap.results.record import Record

def use(record: Record, launcher: Launcher, plugin: Plugin) -> None:
    print(record.cost.train_seconds, launcher.call(find_devices, "cpu", 0)[0].upper())
    print(record.cost.train_secs)  # wrong
    launcher.call(find_devices, 0, "cpu")  # wrong
    launcher.call(find_devices, "cpu", 0).upper()  # wrong
    plugin.call(hookspecs.set_up, record)  # wrong
"""


def module_graph(folder):
    """The modules of the folder that each module imports, at its top or inside a function."""
    paths = {
        ".".join(path.relative_to(ROOT / folder).with_suffix("").parts).removesuffix(".__init__"): path
        for path in (ROOT / folder).rglob("*.py")
    }

    def used(path):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom):
                names = (f"{node.module}.{alias.name}" for alias in node.names)
                yield from (name if name in paths else node.module for name in names)
            elif isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)

    return {module: set(used(path)) & paths.keys() for module, path in paths.items()}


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


def package_of(module):
    """The name under `gnnswap`. Modules such as `errors`, which import no package, are all `base`."""
    name = module.split(".")[1]
    return name if name in FLOW else "base"


def test_the_core_imports_one_way():
    edges = {
        (package_of(module), package_of(used))
        for module, uses in module_graph("core").items()
        for used in uses
        if "." in module and "." in used and not module.endswith("__main__")
    }
    assert {name for edge in edges for name in edge} == set(FLOW)
    assert [(user, used) for user, used in edges if FLOW.index(used) > FLOW.index(user)] == []
    assert [edge for edge in edges if edge[0] in ("analysis", "report") and edge[1] in WORKING] == []
    assert ("layers", "data") not in edges


@pytest.mark.parametrize("folder", ["core", "plugins"])
def test_no_modules_import_each_other_in_a_circle(folder):
    graph = module_graph(folder)
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(graph) > 50


def test_mypy_catches_a_misspelt_field_and_wrong_arguments_to_a_worker_or_a_hook(tmp_path):
    (tmp_path / "wrong.py").write_text(MISTAKES)
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", tmp_path / "wrong.py"]
    output = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    wrong = [str(number) for number, line in enumerate(MISTAKES.splitlines(), 1) if "# wrong" in line]
    assert sorted(set(re.findall(r"wrong.py:(\d+): error", output)), key=int) == wrong, output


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
