import subprocess
import sys

import pytest

from gnnswap.layers.build import build_layer
from gnnswap.layers.catalog import PLAIN_LAYERS
from gnnswap.layers.info import UPSTREAM, Slot
from gnnswap.plan.quick import needs_torch
from gnnswap.plan.request import Request, Search
from gnnswap.plugins.registry import Registry

PLAN = """
import pathlib, sys
from gnnswap import Settings
from gnnswap.plan.quick import plan_in_worker
from gnnswap.plan.request import PlanContext, Request, Search

context = PlanContext(Settings.from_environment(), pathlib.Path(sys.argv[1]), "cpu")
plan = plan_in_worker(context, [Request(("pyg",), ("all",), ("nb101-sample",), search=Search(4))])
print(len(plan.specs), "torch" in sys.modules)
"""


@pytest.mark.data("nb101-sample")
def test_bundled_names_are_planned_without_torch(tmp_path):
    assert subprocess.check_output([sys.executable, "-c", PLAN, tmp_path], text=True).split() == [
        "12",
        "False",
    ]


@pytest.mark.parametrize("name", sorted(PLAIN_LAYERS - {UPSTREAM}))
def test_the_layers_that_planning_does_not_try_can_be_built(name):
    assert list(build_layer(Registry().layer(name), Slot(16, 16)).parameters())


def test_only_users_code_and_layer_options_wait_for_torch():
    assert not needs_torch(
        Request(("pinat",), ("All", "gen"), ("mine.csv",), search=Search(2, {"lr": "1,2"}))
    )
    assert needs_torch(Request(("mine.py",), ("gen",)))
    assert needs_torch(Request((), ("gen:aggr=max",)))
    assert needs_torch(Request((), ("gat",), search=Search(2, {"layer.heads": "1,2"})))
