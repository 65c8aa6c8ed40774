"""Auditing layers in a real host. This imports its upstream, so run it through `launcher`."""

import dataclasses
import tempfile
from pathlib import Path

from gnnswap.errors import GnnswapError
from gnnswap.model.host import open_host
from gnnswap.model.training import build_swapped
from gnnswap.plan.planner import make_plan
from gnnswap.plan.request import PlanContext, Request
from gnnswap.plan.staging import read_staged
from gnnswap.plugins.registry import Registry
from gnnswap.settings import Settings


def audit_layers(plugin, dataset, layers, overrides):
    """For each layer: the slots that it passed the audit in, or why it failed. The data is loaded once."""
    settings, registry = Settings.from_environment(), Registry()
    request = Request((plugin,), (layers[0],), (dataset,), overrides=overrides)
    (spec,) = make_plan(PlanContext(settings, Path(tempfile.mkdtemp()), "cpu"), [request]).specs
    first, graphs = open_host(spec, "cpu", settings), read_staged(spec.staged_data).dataset
    data, outcomes = first.load_data(graphs), {}
    for name in layers:
        layer = registry.layer(name)
        swap = dataclasses.replace(
            first.swap, layer=layer, seam=first.plugin.info.seam_for(spec.recipe, layer)
        )
        host = dataclasses.replace(first, run=dataclasses.replace(first.run, layer=layer), swap=swap)
        try:
            outcomes[name] = len(build_swapped(host, graphs, data)[1])
        except GnnswapError as error:
            outcomes[name] = str(error)
    return outcomes
