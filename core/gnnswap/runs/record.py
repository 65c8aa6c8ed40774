"""result.json: the stored record of one run."""

import dataclasses
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gnnswap.data.info import FileOptions
from gnnswap.errors import InputError
from gnnswap.runs.spec import DataFileUse, DataSummary, RunSpec

FORMAT = 1
RESULT, PREDICTIONS, MODEL, LOG = "result.json", "predictions.csv", "model.pt", "log.txt"
Record = dict[str, Any]

_NAMES = ("kind", "plugin", "dataset", "target", "train_target", "layer", "seed")
SECTIONS = (
    "metrics",
    "higher_is_better",
    "upstream_metrics",
    "swap",
    "cost",
    "split",
    "training",
    "context",
)


def make_record(spec: RunSpec, error: str | None = None, **sections: Any) -> Record:
    """Every field is there whether the run finished or failed."""
    return {
        "format": FORMAT,
        "status": "ok" if error is None else "failed",
        "error": error,
        **{name: getattr(spec, name) for name in _NAMES},
        "layer_options": dict(spec.layer_options),
        "recipe": dict(spec.recipe),
        **{name: {} for name in SECTIONS},
        "departures": [],
        **sections,
        "data": dataclasses.asdict(spec.data),
        "provenance": dict(spec.provenance),
        "data_file": spec.data_file and dataclasses.asdict(spec.data_file),
        "files": [str(path) for path in spec.files],
    }


def spec_of(record: Mapping[str, Any]) -> RunSpec:
    """The spec that made a record."""
    file = record["data_file"]
    return RunSpec(
        data_file=file and DataFileUse(file["path"], FileOptions(**file["options"])),
        **{name: record[name] for name in (*_NAMES, "layer_options", "recipe", "provenance")},
        data=DataSummary(**record["data"]),
        files=tuple(map(Path, record["files"])),
    )


def write_record(record: Record, folder: Path) -> None:
    (folder / RESULT).write_text(json.dumps(record, indent=1, allow_nan=False) + "\n", encoding="utf-8")


def read_record(folder: Path) -> Record:
    """The record in a result folder. The error names the file if it is damaged or from a newer gnnswap."""
    path = folder / RESULT
    try:
        record = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"{path} cannot be read: {error}") from error
    return check_record(record, path)


def check_record(record: Any, origin: object) -> Record:
    if not isinstance(record, dict) or not isinstance(record.get("format"), int):
        raise InputError(f"{origin} is not a gnnswap result.")
    if record["format"] > FORMAT:
        raise InputError(
            f"{origin} has format {record['format']}, newer than this gnnswap's {FORMAT}. Upgrade it."
        )
    if missing := [name for name in ("status", *_NAMES, "recipe", *SECTIONS, "data") if name not in record]:
        raise InputError(f"{origin} is damaged: it lacks {', '.join(missing)}.")
    return record


def finished_spec(folder: Path) -> RunSpec:
    """The spec of a result folder that holds a model."""
    if not (folder / RESULT).is_file():
        raise InputError(
            f"{folder} is not a run. Name a folder like runs/<plugin>/<dataset>/<layer>/seed0-<hash>."
        )
    record = read_record(folder)
    if record["status"] != "ok":
        raise InputError(f"The run in {folder} failed, so it has no model: {record['error']}")
    if not (folder / MODEL).is_file():
        raise InputError(f"The run in {folder} has no {MODEL}.")
    return spec_of(record)


def one_run(folder: Path) -> Path:
    runs = sorted(path.parent for path in folder.glob(f"seed*/{RESULT}"))
    if len(runs) > 1:
        raise InputError(f"{folder} holds {len(runs)} runs. Name one, such as {runs[0]}.")
    return runs[0] if runs else folder
