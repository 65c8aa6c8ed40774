"""The manual's commands and code, run as a reader would: page by page, in an empty folder.

A fence with `title="name"` is saved under that name. `sh` and `python` fences run; others are only shown.
"""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

from gnnswap.cli.main import COMMANDS, main
from gnnswap.plugins.checkout import checkout_path
from gnnswap.plugins.registry import Registry

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
FENCE = re.compile(r'^```(\w*)(?: title="(.+)")?\n((?s:.*?))^```', re.MULTILINE)


def name(page):
    return str(page.relative_to(ROOT))


def lines_of(block):
    return [
        shlex.split(line, comments=True) for line in block.replace("\\\n", " ").splitlines() if line.strip()
    ]


def is_runnable(page):
    return any(language in ("sh", "python") for language, _, _ in FENCE.findall(page.read_text()))


@pytest.mark.parametrize("page", list(filter(is_runnable, PAGES[1:])), ids=name)
def test_a_pages_commands_and_code_run(page, cli, settings, tmp_path, monkeypatch):
    if page.name == "plugin.md":
        example = ROOT / "examples/gnn_as_kernel.py"
        if not checkout_path(Registry([example]).select([str(example)])[0].info.upstream, settings).exists():
            pytest.skip("no checkout: run `gnnswap fetch --plugin examples/gnn_as_kernel.py`")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, title, block in FENCE.findall(page.read_text()):
        if title:
            Path(title).write_text(block)
        elif language == "python":
            exec(block, names)
        elif language == "sh":
            for program, *arguments in lines_of(block):
                assert program == "gnnswap"
                cli(*arguments)


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_commands_that_are_only_shown_have_real_options(page):
    for _, _, block in FENCE.findall(page.read_text()):
        for line in re.findall(
            r"^(?:\$ )?(?:\.venv/bin/)?gnnswap (.*)", block.replace("\\\n", " "), re.MULTILINE
        ):
            first, *words = line.partition(" -- ")[0].split()
            assert first in COMMANDS
            command = main.get_command(None, first)
            command = command.commands[words[0]] if hasattr(command, "commands") else command
            known = {"--help", *(flag for parameter in command.params for flag in parameter.opts)}
            assert {word.partition("=")[0] for word in words if word.startswith("--")} <= known


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", FENCE.sub("", page.read_text())):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]


def test_the_command_line_reference_is_current(capsys):
    runpy.run_path(str(ROOT / "docs/cli_page.py"), run_name="__main__")
    assert capsys.readouterr().out == (ROOT / "docs/reference/cli.md").read_text(), (
        "Run docs/cli_page.py again."
    )


def test_the_findings_tables_are_those_of_the_published_records():
    page = (ROOT / "docs/explanation/findings.md").read_text()
    tables = runpy.run_path(str(ROOT / "runs/study/tables.py"))["tables"]()
    assert tables
    assert [table for table in tables if table not in page] == []
