import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize("mirrored", [False, True])
def test_ci_fails_only_if_a_mirrored_upstream_cannot_be_fetched(tmp_path, mirrored):
    config = f'[url "file://{tmp_path}/broken"]\ninsteadOf = https://github.com/ShunLu91/PINAT\n'
    (tmp_path / "config").write_text(config if mirrored else "")
    git = {"GIT_CONFIG_GLOBAL": str(tmp_path / "config"), "GIT_CONFIG_NOSYSTEM": "1"}
    environment = {**os.environ, **git, "GNNSWAP_VENDOR": str(tmp_path / "vendor")}
    command = [sys.executable, Path(__file__).parents[1] / ".ci/upstreams.py"]
    done = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, "Cannot fetch" in done.stdout) == (mirrored, mirrored), done.stderr
