"""What the driver needs to start a planning worker. It imports little, so that the worker starts at once."""

import gc
from collections.abc import Sequence

from gnnswap.layers.catalog import PLAIN_LAYERS
from gnnswap.plan.request import Plan, PlanContext, Request
from gnnswap.plan.tuning import LAYER
from gnnswap.plugins.registry import is_file


def needs_torch(request: Request) -> bool:
    """Whether planning is likely to import it. A wrong guess costs only time."""
    if request.search and any(name.startswith(LAYER) for name in request.search.ranges):
        return True
    has_file = any(map(is_file, request.plugins))
    return has_file or not {*map(str.lower, request.layers)} <= {"all", *PLAIN_LAYERS}


def plan_in_worker(context: PlanContext, requests: Sequence[Request]) -> Plan:
    gc.set_threshold(200_000)  # loaders make many small objects that stay, and searching them is slow
    from gnnswap.plan.planner import make_plan

    return make_plan(context, requests)
