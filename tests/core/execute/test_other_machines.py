import json
import os
from pathlib import Path

from support.commands import predictions, start

PIPELINES = Path(__file__).parents[3] / "examples/graphs/pipelines.jsonl"


def test_workers_that_start_afresh_with_no_git_give_the_same_bits(train, tmp_path):
    command = ("--dataset", PIPELINES, "--layer", "sage", "--epochs", 1)
    environment = {**os.environ, "GNNSWAP_START": "spawn", "PATH": str(tmp_path)}
    stdout, stderr = start("run", *command, "--json", "--out", tmp_path, env=environment).communicate()
    assert stdout, stderr
    assert predictions([json.loads(stdout)]) == predictions(train(*command))
