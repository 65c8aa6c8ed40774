"""Probes for the pretend GPU. Run them through `launcher`."""

import tempfile
from pathlib import Path

import torch

from gnnswap.compat import neighbours, scatter
from gnnswap.compat.sparse import SparseTensor
from gnnswap.kinds.catalog import run_in_worker
from gnnswap.kinds.kind import Worker
from gnnswap.kinds.trial import trial_spec
from gnnswap.model.host import open_host
from gnnswap.model.training import train
from gnnswap.plan.planner import make_plan
from gnnswap.plan.request import PlanContext, Request
from gnnswap.plan.staging import read_staged
from gnnswap.settings import Settings
from gnnswap.swap.streams import Stream, seed_everything


def _plan(file, layers, plugins=(), **recipe):
    overrides = {"epochs": 1, "width": 8, "layers": 1, **recipe}
    request = Request(("pyg", *map(str, plugins)), tuple(layers), (str(file),), overrides=overrides)
    return make_plan(PlanContext(Settings.from_environment(), Path(tempfile.mkdtemp())), [request]).specs


def trial(file):
    (spec,) = _plan(file, ["gat"], pooling="additive", edges="both")
    worker = Worker("cuda:0", Settings.from_environment(), Path(tempfile.mkdtemp()))
    return run_in_worker(trial_spec(spec, {}, 1, 0), worker)


def train_layers(file, layers, plugins=()):
    """For each layer of `pyg`: where its weights are after training and a reset, or why it failed."""
    outcomes = []
    for spec in _plan(file, layers, plugins):
        host = open_host(spec, spec.provenance.device, Settings.from_environment())
        try:
            predictor = train(host, read_staged(spec.staged_data).dataset).predictor
            for name in () if host.run.layer.is_upstream else predictor.slots:
                predictor.model.get_submodule(name).reset_parameters()
            outcomes.append(",".join({weight.device.type for weight in predictor.model.parameters()}))
        except Exception as error:
            outcomes.append(str(error))
    return outcomes


def draws():
    """The host's first draw, the same after a layer has drawn, and the layer's."""
    seed_everything(0)
    plain = torch.rand(3, device="cuda").tolist()
    seed_everything(0)
    with Stream(0, 0).active():
        the_layers = torch.rand(3, device="cuda").tolist()
    return plain, torch.rand(3, device="cuda").tolist(), the_layers


def stand_ins(device):
    """What the stand-ins for compiled packages give."""
    x, edges = (
        torch.arange(8.0, device=device).view(4, 2),
        torch.tensor([[0, 0, 1, 2], [1, 2, 2, 3]]).to(device),
    )
    matrix, index = SparseTensor.from_edge_index(edges, x[:, 0], (4, 4)), edges[0]
    results = [
        *(scatter.scatter(x, index, 0, reduce=way) for way in ("sum", "mul", "mean", "max")),
        *(function(x, index, 0) for function in (scatter.scatter_std, scatter.scatter_softmax)),
        scatter.segment_csr(x, index.new_tensor([0, 1, 4])),
        matrix @ x,
        (matrix.t().fill_diag(1.0) @ matrix)[1:].to_dense(),
        matrix.sum(1),
        neighbours.knn_graph(x.square(), 1),
        neighbours.radius_graph(x, 3),
        neighbours.fps(x, random_start=False),
        neighbours.random_walk(*edges, index[2:], 2),
    ]
    return [(result.device.type, result.tolist()) for result in results]
