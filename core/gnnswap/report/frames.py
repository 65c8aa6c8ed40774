"""Results and comparisons as pandas DataFrames, for notebooks."""

import json
import os
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from gnnswap.errors import InputError
from gnnswap.layers.info import UPSTREAM
from gnnswap.report.export import COLUMNS, flat_rows
from gnnswap.report.reading import read_results
from gnnswap.report.results import Pair, Result, to_result
from gnnswap.report.summary import report_on_folder, summarise
from gnnswap.runs.record import Record

_NAMES = ("plugin", "dataset", "target", "train_target", "layer", "seed", "kind", "status", "error")


def load_results(folder: str | os.PathLike[str] = "runs") -> pd.DataFrame:
    """A row for each run under `folder`, failed ones too. A file that cannot be read gives a warning.

    Metrics are columns under their own names, and recipe options are `recipe.<name>`. `record` holds the
    whole of result.json as text.
    """
    problems: list[str] = []
    frame = frame_of(read_results(Path(folder).expanduser(), problems))
    _warn(problems)
    return frame


def frame_of(runs: Iterable[tuple[Result, Record]]) -> pd.DataFrame:
    frame = pd.DataFrame([_run(result, record) for result, record in runs])
    return frame[[*frame.columns.drop(["path", "record"]), "path", "record"]]


def compare(
    results_or_folder: pd.DataFrame | str | os.PathLike[str] = "runs",
    metric: str | None = None,
    baseline: str = UPSTREAM,
    comparisons: Sequence[Pair] | None = None,
) -> pd.DataFrame:
    """The rows of `gnnswap report --format csv`, for a folder or for any rows of `load_results`.

    Only a frame's `record` column is read, so edits to its other columns change nothing. `comparisons` are
    (layer, against) pairs declared beforehand; a folder's own are used by default.
    """
    if isinstance(results_or_folder, pd.DataFrame):
        if "record" not in results_or_folder:
            raise InputError("compare needs the `record` column of load_results. Keep it when you select.")
        if results_or_folder.empty:
            raise InputError("There is nothing to compare: the frame has no rows.")
        results = [to_result(json.loads(text), None) for text in results_or_folder["record"]]
        report = summarise(results, metric, baseline, comparisons or ())
    else:
        report = report_on_folder(Path(results_or_folder).expanduser(), metric, baseline, comparisons)
    _warn(report.skipped)
    return pd.DataFrame(flat_rows(report), columns=list(COLUMNS))


def _run(result: Result, record: Record) -> dict[str, Any]:
    facts = {
        "labels": result.labels,
        "layer_parameters": result.layer_parameters,
        "total_parameters": result.total_parameters,
        "latency_ms_per_graph": result.latency_ms,
        "peak_memory_mb": result.memory_mb,
        "train_seconds": result.train_seconds,
        "train_graphs": result.train_graphs,
        "mean_nodes": result.mean_nodes,
        **{f"recipe.{name}": value for name, value in record["recipe"].items()},
        "path": result.path and str(result.path),
        "record": json.dumps(record),
    }
    # A script's metric can have any name, `seed` included.
    metrics = {
        f"metrics.{name}" if name in facts or name in _NAMES else name: value
        for name, value in result.metrics.items()
    }
    return {**{name: record.get(name) for name in _NAMES}, **metrics, **facts}


def _warn(problems: Iterable[str]) -> None:
    for problem in problems:
        warnings.warn(f"Skipped: {problem}", stacklevel=3)
