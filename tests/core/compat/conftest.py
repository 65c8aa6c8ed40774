"""The repairs patch a process for good, so each script runs in its own fork of one child process."""

import json
import os
import subprocess
import sys
import textwrap
from types import SimpleNamespace

import pytest
import torch

SERVER = """
import json, os, runpy, sys, traceback
import numpy as np, pytest, pytorch_lightning, torch, torch_geometric
from gnnswap.compat.everything import install_repairs
from gnnswap.errors import GnnswapError

answers = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)
for line in sys.stdin:
    folder, trusted = json.loads(line)
    if child := os.fork():
        print(os.waitpid(child, 0)[1], file=answers, flush=True)
        continue
    os.chdir(folder)
    sys.path.insert(0, folder)
    torch.manual_seed(0)
    logged, error = [], None
    repairs = install_repairs(lambda values: logged.append(dict(values)), lambda file: trusted)
    names = dict(np=np, torch=torch, pyg=torch_geometric, raises=pytest.raises, GnnswapError=GnnswapError)
    try:
        runpy.run_path(os.path.abspath("script.py"), {**names, "close": torch.testing.assert_close}, "script")
    except BaseException:
        error = traceback.format_exc()
    with open("outcome.json", "w") as file:
        json.dump({"acted": list(repairs.acted), "logged": logged, "error": error}, file, default=float)
    os._exit(0)
"""


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture(scope="session")
def repair_server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("repairs")
    with subprocess.Popen(
        [sys.executable, "-c", SERVER],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        cwd=folder,
        env={**os.environ, "CUDA_VISIBLE_DEVICES": "", "TMPDIR": str(folder), "MPLBACKEND": "agg"},
    ) as server:
        yield server


@pytest.fixture
def repaired(repair_server, tmp_path):
    """Runs the pieces of a script in `tmp_path`, where none may raise. Gives `acted` and `logged`.

    The script has `np`, `torch`, `pyg`, `raises`, `close` and `GnnswapError` without importing them.
    """

    def run(*pieces, trusted=False):
        (tmp_path / "script.py").write_text("\n".join(map(textwrap.dedent, pieces)))
        print(json.dumps([str(tmp_path), trusted]), file=repair_server.stdin, flush=True)
        assert repair_server.stdout.readline() == "0\n"
        outcome = SimpleNamespace(**json.loads((tmp_path / "outcome.json").read_text()))
        if outcome.error:
            pytest.fail(outcome.error, pytrace=False)
        return outcome

    return run
