"""Result records with chosen scores, made by the same code as real ones."""

import json

from gnnswap.report.advice import advise
from gnnswap.report.results import to_result
from gnnswap.report.summary import summarise
from gnnswap.runs.record import PREDICTIONS, RESULT, make_record
from gnnswap.runs.spec import DataSummary, RunSpec

FAILED = object()
BASE = (0.70, 0.72, 0.68, 0.71, 0.69)
_WOBBLE = (0.002, -0.001, 0.001, -0.002, 0.0)
_DATA = DataSummary("cells", 1000, 8.0, 10.0, False, "measured", True, True)
_PROVENANCE = {
    "results_version": 1,
    "versions": {"torch": "2.6", "torch_geometric": "2.6"},
    "device": "cpu",
    "threads": 1,
    "plugin_results_version": 1,
    "upstream_commit": None,
    "plugin_source": None,
    "data_checksum": "a" * 64,
    "layer_sources": [],
}


def record(layer, seed, score, /, **changes):
    """A dict in `changes` is merged into its section; any other value replaces its field."""
    recipe = {"epochs": 2, "train_size": 100, "edges": "host", "match_params": False}
    spec = RunSpec("host", "cells", "y", "y", layer, {}, seed, recipe, _DATA, _PROVENANCE)
    if score is FAILED:
        made = make_record(spec, "Training diverged.")
    else:
        made = make_record(
            spec,
            metrics={"mae": None if score is None else 1 - score, "kendall_tau": score},
            higher_is_better={"mae": False, "kendall_tau": True},
            swap={"seam": "host.Conv", "replaced": 2, "layer_parameters": 1000, "total_parameters": 3000},
            cost={"train_seconds": 1.0, "latency_ms_per_graph": 0.1, "peak_memory_mb": 400.0},
            split={"train": 100, "validation": 0, "test": 900, "duplicate_share": 0.0},
        )
    for name, value in changes.items():
        made[name] = {**made[name], **value} if isinstance(value, dict) else value
    return made


def runs(layer, scores, **changes):
    return [record(layer, seed, score, **changes) for seed, score in enumerate(scores)]


def shifted(gap, turn=0):
    """`BASE` plus `gap`, with a little noise that sums to zero and differs by `turn`."""
    return [score + gap + _WOBBLE[(seed + turn) % 5] for seed, score in enumerate(BASE)]


def with_context(records, **models):
    for made in records:
        made["context"] = {name: {"kendall_tau": scores[made["seed"]]} for name, scores in models.items()}
    return records


def report_of(records, **options):
    return summarise([to_result(made, None) for made in records], **options)


def task_of(records, **options):
    (found,) = report_of(records, **options).tasks
    return found


def advice_of(records, **options):
    return " ".join(advise(task_of(records, **options)))


def store(folder, records, predictions=False):
    for number, made in enumerate(records):
        path = folder / f"seed{made['seed']}-{number:012x}"
        path.mkdir(parents=True)
        (path / RESULT).write_text(json.dumps(made))
        if predictions:
            (path / PREDICTIONS).write_text("id,target,prediction\na,1.0,1.5\nb,2.0,1.8\nc,3.0,3.1\n")
    return folder
