"""Runs that saw different worlds are neither reused nor compared."""

import json
from pathlib import Path

import pytest

FIT = "\nfit(pyg.GCNConv(5, 1))"


def tasks(cli):
    return len(json.loads(cli("report", "runs", "--format", "json").stdout)["tasks"])


@pytest.mark.parametrize(
    ("reading", "change"),
    [
        ("os.environ.get('RATE')", "variable"),
        ("os.getenv('RA' + 'TE')", "variable"),
        ("'rate'.upper() in os.environ", "variable"),
        ("dict(os.environ)", "variable"),
        ("os.path.expandvars('$RATE')", "variable"),
        ("glob.glob('data/*.csv')", "file"),
        ("os.listdir('data')", "file"),
        ("list(Path('.').rglob('*.csv'))", "file"),
        ("os.path.exists('data/new.csv') and open('data/new.csv')", "file"),
        ("import contextlib\nwith contextlib.suppress(OSError): open('data/new.csv')", "file"),
    ],
)
def test_a_change_is_noticed(swap, cli, monkeypatch, reading, change):
    body = f"import glob, os\nfrom pathlib import Path\n{reading}{FIT}"
    Path("data").mkdir()
    Path("cache").mkdir()
    swap(body, "upstream", "gin")
    assert swap(body, "gin")[0]["stderr"].count("already done") == tasks(cli) == 1
    if change == "variable":
        monkeypatch.setenv("RATE", "secret")
    else:
        Path("data/new.csv").touch()
    (record,) = swap(body, "gin")
    assert "already done" not in record["stderr"]
    assert "secret" not in json.dumps(record)
    assert tasks(cli) == 2


def test_what_a_script_did_not_look_at_changes_nothing(swap, monkeypatch):
    body = "import glob, os\nglob.glob('*.csv')\nos.makedirs('logs', exist_ok=True)\n"
    body += f"os.environ['RATE'] = '1'{FIT}"
    swap(body)
    monkeypatch.setenv("RATE", "2")
    Path("report.html").touch()
    Path("logs").mkdir()
    assert "already done" in swap(body)[0]["stderr"]


def test_each_value_of_a_named_variable_keeps_its_own_runs(swap, monkeypatch):
    body = f"import os\nos.getenv('RATE'){FIT}"
    for rate, reused in (("1", False), ("2", False), ("1", True)):
        monkeypatch.setenv("RATE", rate)
        assert ("already done" in swap(body)[0]["stderr"]) is reused
