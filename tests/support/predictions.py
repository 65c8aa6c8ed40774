"""What the tests of `predict` train on, and reading what it prints."""

import io
from pathlib import Path

import pandas as pd

PIPELINES = Path(__file__).parents[2] / "examples/graphs/pipelines.jsonl"
TINY = ("--epochs", 3, "--set", "width=8", "--set", "layers=1")


def table(result):
    return pd.read_csv(io.StringIO(result.stdout), dtype={"id": str}, index_col="id")


def held_out(folder):
    return pd.read_csv(Path(folder, "predictions.csv"), dtype={"id": str}, index_col="id")
