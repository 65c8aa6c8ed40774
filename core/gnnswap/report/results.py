"""Stored records, checked and cut down to what a report needs."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gnnswap.errors import InputError
from gnnswap.runs.record import RESULT, Record

Pair = tuple[str, str]
Scores = Mapping[str, float | None]

_NAMES = ("kind", "plugin", "dataset", "target", "train_target")
# Provenance that this does not list sets tasks apart, so that a new field is never pooled by oversight.
_OF_THE_LAYER = ("layer_sources", "student_results_version")
_NOT_OF_THE_TASK = (*_OF_THE_LAYER, "versions", "device", "threads", "teacher")
_LARGEST = 1e100
"""Squares of larger numbers can overflow. Only a diverged run scores one."""
_NOTHING = type(None)


@dataclass(frozen=True, slots=True)
class Result:
    path: Path | None
    setting: Mapping[str, Any]
    """All that must be equal for two runs to be pooled. Recipe options are `recipe.<name>`."""
    layer: str
    layer_code: str
    """Tells apart layers that share a name."""
    seed: int
    fold: str | None
    environment: str
    """The device type and package versions."""
    inputs: Mapping[str, tuple[int, int]]
    """The files that a script read, each with its time of change and its size."""
    pairing: str | None
    """Equal for a script's runs that started from the same graphs and random state."""
    error: str | None
    metrics: Scores
    higher_is_better: Mapping[str, bool]
    context: Mapping[str, Scores]
    layer_parameters: float | None
    total_parameters: float | None
    original_parameters: float | None
    params_matched: bool | None
    latency_ms: float | None
    memory_mb: float | None
    train_seconds: float | None
    seam: str | None
    symmetrised: bool
    attention: bool
    departures: tuple[str, ...]
    labels: str
    chains: bool
    mean_nodes: float | None
    train_graphs: float | None
    test_graphs: float | None
    duplicate_share: float | None


def to_result(record: Record, path: Path | None, origin: str = "A result") -> Result:
    """If a value has the wrong type, the error names the field, and the folder's file or else `origin`."""
    try:
        return _checked(record, path)
    except _WrongType as error:
        raise InputError(f"{path / RESULT if path else origin} is damaged: {error}") from None


class _WrongType(Exception):
    pass


def _checked(record: Record, path: Path | None) -> Result:
    swap, cost, split, data, recipe, provenance, directions, context = (
        _field(record, name, dict)
        for name in ("swap", "cost", "split", "data", "recipe", "provenance", "higher_is_better", "context")
    )
    if record["status"] not in ("ok", "failed"):
        raise _WrongType("its status is neither ok nor failed.")
    failed = record["status"] == "failed"
    metrics = {} if failed else _scores(record, "metrics")
    departures = _field(record, "departures", list, _NOTHING) or ()
    if not all(isinstance(departure, str) for departure in departures):
        raise _WrongType("departures must be text.")
    training = _field(record, "training", dict)
    versions = _field(provenance, "versions", dict, _NOTHING) or {}
    return Result(
        path=path,
        setting={
            **{name: value for name, value in provenance.items() if name not in _NOT_OF_THE_TASK},
            **{f"recipe.{name}": value for name, value in recipe.items() if name != "fold"},
            **{name: _field(record, name, str) for name in _NAMES},
            "higher_is_better": data.get("higher_is_better"),
            "train_higher_is_better": data.get("train_higher_is_better"),
        },
        layer=_field(record, "layer", str),
        layer_code=json.dumps(
            [record.get("layer_options"), *map(provenance.get, _OF_THE_LAYER)], sort_keys=True
        ),
        seed=_field(record, "seed", int),
        fold=str(recipe["fold"]) if "fold" in recipe else None,
        environment=", ".join(
            [str(provenance.get("device")), *(f"{name} {versions[name]}" for name in sorted(versions))]
        ),
        inputs=_inputs(training),
        pairing=_field(training, "pairing", str, _NOTHING),
        error=(_field(record, "error", str, _NOTHING) or "no cause was recorded") if failed else None,
        metrics=metrics,
        higher_is_better={name: _field(directions, name, bool) for name in metrics},
        context={name: _scores(context, name) for name in context},
        layer_parameters=_amount(swap, "layer_parameters"),
        total_parameters=_amount(swap, "total_parameters"),
        original_parameters=_amount(swap, "original_parameters"),
        params_matched=_field(swap, "params_matched", bool, _NOTHING),
        latency_ms=_amount(cost, "latency_ms_per_graph"),
        memory_mb=_amount(cost, "peak_memory_mb"),
        train_seconds=_amount(cost, "train_seconds"),
        seam=_field(swap, "seam", str, _NOTHING),
        symmetrised=bool(_field(swap, "symmetrised", bool, _NOTHING)),
        attention=bool(_field(swap, "attention", bool, _NOTHING)),
        departures=tuple(departures),
        labels=_field(data, "labels", str),
        chains=bool(_field(data, "chains", bool, _NOTHING)),
        mean_nodes=_amount(data, "mean_nodes") or None,
        train_graphs=_amount(split, "train"),
        test_graphs=_amount(split, "test"),
        duplicate_share=_amount(split, "duplicate_share"),
    )


def _field(section: Mapping[str, Any], name: str, *kinds: type) -> Any:
    value = section.get(name)
    if type(value) not in kinds:
        raise _WrongType(f"{name} cannot be {json.dumps(value)[:40]}.")
    return value


def _amount(section: Mapping[str, Any], name: str) -> float | None:
    value = _field(section, name, float, int, _NOTHING)
    if value is not None and not 0 <= value < _LARGEST:
        raise _WrongType(f"{name} cannot be {json.dumps(value)[:40]}.")
    return value


def _inputs(training: Mapping[str, Any]) -> dict[str, tuple[int, int]]:
    inputs = _field(training, "inputs", dict, _NOTHING) or {}
    if any([type(number) for number in _field(inputs, path, list)] != [int, int] for path in inputs):
        raise _WrongType("inputs must give a size and a time for each file.")
    return {path: (changed, size) for path, (size, changed) in inputs.items()}


def _scores(parent: Mapping[str, Any], name: str) -> Scores:
    section = _field(parent, name, dict)
    scores = {}
    for metric, value in section.items():
        if type(value) is not float:
            _field(section, metric, int, _NOTHING)
        scores[metric] = value if value is not None and abs(value) < _LARGEST else None
    return scores
