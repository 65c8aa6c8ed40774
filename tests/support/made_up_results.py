"""Record records with chosen scores, made by the same code as real ones."""

import json

from gnnswap.analysis.summary import analyse
from gnnswap.plan.spec import DataSummary, Provenance, RunSpec
from gnnswap.report.advice import advise
from gnnswap.results.record import (
    PREDICTIONS,
    RESULT,
    Blocks,
    Cost,
    Measured,
    SplitSummary,
    SwapSummary,
    make_record,
    parse_record,
)

FAILED = object()
BASE = (0.70, 0.72, 0.68, 0.71, 0.69)
_WOBBLE = (0.002, -0.001, 0.001, -0.002, 0.0)
_DATA = DataSummary(
    family="cells",
    graphs=1000,
    mean_nodes=8.0,
    mean_edges=10.0,
    chains=False,
    labels="measured",
    higher_is_better=True,
    train_higher_is_better=True,
)
_PROVENANCE = Provenance(
    results_version=2,
    versions={"torch": "2.6", "torch_geometric": "2.6"},
    device="cpu",
    threads=1,
    plugin_results_version=1,
    upstream_commit=None,
    plugin_source=None,
    data_checksum="a" * 64,
    layer_sources=(),
)
SPEC = RunSpec(
    plugin="host",
    dataset="cells",
    target="y",
    train_target="y",
    layer="gen",
    layer_options={},
    seed=0,
    recipe={"epochs": 2, "train_size": 100, "edges": "host", "match_params": False},
    data=_DATA,
    provenance=_PROVENANCE,
)
NO_LUCK = {name: [0.0] * 4 for name in ("mae", "kendall_tau")}
"""Shifts by which the choice of graphs adds no noise, so that a plain t test over seeds is right."""
_FAILED = json.dumps(make_record(SPEC, "Training diverged.").document)
_FINISHED = json.dumps(
    make_record(
        SPEC,
        Measured(
            higher_is_better={"mae": False, "kendall_tau": True},
            swap=SwapSummary(seam="host.Conv", replaced=2, layer_parameters=1000, total_parameters=3000),
            cost=Cost(1.0, 0.1, 400.0),
            split=SplitSummary(100, 0, 900, 0.0),
            blocks=Blocks((0, 1, 2, 3), 4, NO_LUCK, {"ridge": NO_LUCK, "trees": NO_LUCK}),
        ),
    ).document
)


def record(layer, seed, score, /, **changes):
    """The JSON of a record. A dict in `changes` is merged into its section; another value replaces it."""
    made = {**json.loads(_FAILED if score is FAILED else _FINISHED), "layer": layer, "seed": seed}
    if score is not FAILED:
        made["metrics"] = {"mae": None if score is None else 1 - score, "kendall_tau": score}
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
    return analyse([parse_record(made, "A result") for made in records], **options)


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
