import ast
import runpy
from pathlib import Path

import pytest

import gnnswap
from gnnswap.plugins.checkout import checkout_path
from gnnswap.testing import check_plugin

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "gnn_as_kernel.py"


def test_it_is_short_and_uses_only_the_public_api():
    source = EXAMPLE.read_text()
    used = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("gnnswap"):
            used |= {f"{node.module}.{alias.name}".removeprefix("gnnswap.") for alias in node.names}
        if isinstance(node, ast.Attribute) and ast.unparse(node.value) == "gnnswap":
            used.add(node.attr)
    assert "Seam" in used
    assert used <= set(gnnswap.__all__)
    assert len(source.splitlines()) < 100


def test_the_tutorial_quotes_it_exactly():
    blocks = (ROOT / "docs/tutorials/plugin.md").read_text().split("```py\n")[1:]
    assert blocks
    for block in blocks:
        assert block.partition("```")[0] in EXAMPLE.read_text()


def test_it_conforms(settings, warm):
    if not checkout_path(runpy.run_path(str(EXAMPLE))["UPSTREAM"], settings).exists():
        pytest.skip("no checkout: run `gnnswap fetch --plugin examples/gnn_as_kernel.py`")
    graphs = ROOT / "examples" / "graphs" / "pipelines.jsonl"
    check_plugin(EXAMPLE, dataset=graphs, layers=["gen", "all"], options={"width": 8, "layers": 2})
