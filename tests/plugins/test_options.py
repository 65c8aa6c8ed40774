"""Each option of each bundled plugin changes the result, or is refused."""

import dataclasses
from pathlib import Path

import pytest

from gnnswap.api import plan_runs, run_plan
from gnnswap.errors import InputError
from gnnswap.execute.engine import Engine
from gnnswap.plan.request import Request
from gnnswap.plugins.registry import Registry
from gnnswap.results.store import Store

PIPELINES = Path(__file__).parents[2] / "examples/graphs/pipelines.jsonl"
CELLS = Path(__file__).parents[1] / "stored/inputs/cells.csv"
SAME_BITS = ("as_published", "speed_off", "threads")
"""These say how to compute a result. Without a departure or a patch, they rightly change nothing."""
TESTED_ELSEWHERE = ("checkpoint",)  # the best epoch of a short run is often its last
# For each plugin: a data set, a tiny recipe, and other values where doubling the recipe's would not do.
PLUGINS = {
    "pyg": (PIPELINES, {"epochs": 2, "width": 16, "train_size": 7, "batch_size": 4}, {"dropout": 0.5}),
    "pinat": (CELLS, {"epochs": 2, "train_size": 7, "batch_size": 3}, {}),
    "autobuild": (PIPELINES, {"epochs": 2, "train_size": 7, "batch_size": 4, "weight_decay": 5.0}, {}),
    "flowerformer": (
        PIPELINES,
        {
            "epochs": 4,
            "warmup_epochs": 1,
            "width": 8,
            "layers": 1,
            "pool": 30,
            "train_size": 7,
            "batch_size": 6,
            "weight_decay": 0.1,
        },
        {"attn_dropout": 0.1, "pairs_per_graph": 1, "margin": 0.0, "seam": "layer"},
    ),
    "qua2sedimo": (
        "dit",
        {"epochs": 2, "width": 8, "train_size": 4, "batch_size": 2, "weight_decay": 0.1},
        {"fold": 1},
    ),
    "linkpred": ("cora", {"epochs": 10, "width": 8}, {}),
}
MARKS = {"pyg": (), "linkpred": pytest.mark.data("cora")}


def other_value(option, value):
    if isinstance(value, bool):
        return not value
    return (
        next(choice for choice in reversed(option.choices) if choice != value)
        if option.choices
        else 2 * value
    )


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=MARKS.get(name, pytest.mark.checkout(name))) for name in PLUGINS]
)
def test_each_option_changes_the_result_or_is_refused(warm, launcher, settings, tmp_path, name):
    dataset, recipe, others = PLUGINS[name]
    if name == "qua2sedimo":
        settings = dataclasses.replace(settings, data=tmp_path)
        launcher.call("support.qua_caches:write_caches", settings)
    with Engine(settings, "cpu", jobs=1) as engine:

        def result(**change):
            request = Request((name,), ("sage",), (str(dataset),), overrides={**recipe, **change})
            try:
                (record,) = run_plan(engine, plan_runs(engine, [request]), Store(tmp_path), force=False)
            except InputError:
                return None
            assert record.ok, record.error
            return record

        usual, idle = result(), []
        for option in Registry().host(name).options:
            if option.name not in (*SAME_BITS, *TESTED_ELSEWHERE):
                value = others.get(option.name, other_value(option, usual.recipe.get(option.name, 1)))
                changed = result(**{option.name: value})
                if changed and (changed.checksums, changed.metrics) == (usual.checksums, usual.metrics):
                    idle.append(option.name)
    assert idle == []
