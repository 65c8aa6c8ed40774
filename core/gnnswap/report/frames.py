"""Records and comparisons as pandas DataFrames, for notebooks."""

import json
from collections.abc import Iterable
from typing import Any

import pandas as pd

from gnnswap.analysis.choices import chosen, own_tuning
from gnnswap.analysis.scores import usable
from gnnswap.analysis.summary import Analysis
from gnnswap.errors import InputError
from gnnswap.report.export import table_of
from gnnswap.results.record import Record, parse_record

_NAMES = ("plugin", "dataset", "target", "train_target", "layer", "seed", "kind", "status", "error")


def frame_of(records: Iterable[Record]) -> pd.DataFrame:
    frame = pd.DataFrame(map(_row, records))
    return frame[[*frame.columns.drop(["path", "record"]), "path", "record"]]


def records_of(frame: pd.DataFrame) -> list[Record]:
    if "record" not in frame:
        raise InputError("compare needs the `record` column of load_results. Keep it when you select.")
    if frame.empty:
        raise InputError("There is nothing to compare: the frame has no rows.")
    return [parse_record(json.loads(text), "A result") for text in frame["record"]]


def comparison_frame(analysis: Analysis) -> pd.DataFrame:
    columns, rows = table_of(analysis)
    return pd.DataFrame(rows, columns=list(columns))


def _row(record: Record) -> dict[str, Any]:
    tuning = own_tuning(record)
    facts = {
        "labels": record.data.labels,
        "layer_parameters": record.swap.layer_parameters,
        "total_parameters": record.swap.total_parameters,
        "latency_ms_per_graph": record.cost.latency_ms_per_graph,
        "peak_memory_mb": record.cost.peak_memory_mb,
        "train_seconds": record.cost.train_seconds,
        "hardware": record.cost.hardware,
        "train_graphs": record.split.train,
        "mean_nodes": record.data.mean_nodes or None,
        **{f"recipe.{name}": value for name, value in record.recipe.items()},
        "tuning": tuning and tuning.method,
        "tuning_seconds": tuning and tuning.seconds,
        **{f"chosen.{name}": value for name, value in chosen(record).items()},
        **{f"validation.{name}": usable(value) for name, value in (record.validation_metrics or {}).items()},
        "path": record.path and str(record.path),
        "record": json.dumps(record.document),
    }
    # A script's metric can have any name, `seed` included.
    metrics = {
        f"metrics.{name}" if name in facts or name in _NAMES else name: usable(value)
        for name, value in record.metrics.items()
    }
    return {**{name: record.document[name] for name in _NAMES}, **metrics, **facts}
