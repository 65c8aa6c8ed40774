import json
import textwrap
from pathlib import Path

import pytest

LOSS = "loss=loss ([0-9.]+)"
PRELUDE = """
import copy, json, random, sys
import numpy as np, torch, torch_geometric
from torch import nn
from torch_geometric import nn as pyg

# Two triangles with tails: directed, so that a layer facing the wrong way is caught.
EDGES = torch.tensor([[0, 0, 1, 2, 4, 4, 5, 6], [1, 2, 2, 3, 5, 6, 6, 7]])
X, Y, ATTR = torch.arange(40.0).view(8, 5).sin(), torch.arange(8.0).cos(), torch.arange(24.0).view(8, 3).cos()

def fit(model, run=None, steps=3, optimiser=None):
    optimiser = optimiser or torch.optim.Adam(model.parameters(), 0.05)
    for _ in range(steps):
        optimiser.zero_grad()
        output = run() if run else model(X, EDGES)
        loss = (output.sum(1) - Y[: len(output)]).square().mean()
        loss.backward()
        optimiser.step()
    print(f"loss {loss.item():.8f}")
    return loss.item()

def tell(**facts):
    print("facts", json.dumps(facts))

def flat(module):
    return torch.cat([weight.detach().flatten() for weight in module.parameters()]).tolist()
"""


@pytest.fixture
def swap(cli, tmp_path, monkeypatch):
    """Runs `body` as train.py. Each record gains `facts`: what the script passed to `tell`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GNNSWAP_CACHE", str(tmp_path / "cache"))

    def run(
        body, *layers, target="GCNConv", metric=LOSS, options=(), arguments=(), entry=("train.py",), status=0
    ):
        source = PRELUDE + textwrap.dedent(body)
        if not Path("train.py").exists() or Path("train.py").read_text() != source:
            Path("train.py").write_text(source)
        chosen = [part for layer in layers or ["sage"] for part in ("--layer", layer)]
        chosen += ["--swap", target] * bool(target) + ["--metric", metric] * bool(metric)
        result = cli("exec", *chosen, "--json", *options, "--", *entry, *arguments, status=status)
        records = [json.loads(line) for line in result.stdout.splitlines()]
        for record in records:
            lines = Path(record["path"], "log.txt").read_text().splitlines() if record["path"] else []
            told = (json.loads(line.removeprefix("facts")) for line in lines if line.startswith("facts"))
            record["facts"] = {name: value for facts in told for name, value in facts.items()}
            record["stderr"] = result.stderr
        return records or result.stderr

    return run
