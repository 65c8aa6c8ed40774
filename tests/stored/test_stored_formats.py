"""Results that earlier releases stored must open whole. Never regenerate these folders: add new ones.

format-1: gnnswap run --dataset examples/graphs/pipelines.jsonl --lower-is-better --layer pna --layer gen
          --epochs 3 --set width=4 --set layers=2
"""

import csv
import json
from pathlib import Path

import pytest

import gnnswap

HERE = Path(__file__).parent
RUNS = sorted(record.parent for record in HERE.rglob("result.json"))


def by_id(text):
    return {row["id"]: float(row["prediction"]) for row in csv.DictReader(text.splitlines())}


@pytest.mark.parametrize("run", RUNS, ids=lambda run: str(run.relative_to(HERE)))
def test_a_stored_model_gives_its_stored_predictions(cli, run):
    stored = by_id((run / "predictions.csv").read_text())
    again = by_id(cli("predict", run, HERE.parents[1] / "examples/graphs/pipelines.jsonl").stdout)
    assert {name: again[name] for name in stored} == pytest.approx(stored, rel=1e-3)


def test_stored_records_are_read_whole():
    results = gnnswap.load_results(HERE)
    assert len(results) == len(RUNS) > 0
    for path, record in zip(results["path"], results["record"], strict=True):
        assert json.loads(record) == json.loads(Path(path, "result.json").read_text())
