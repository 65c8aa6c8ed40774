"""The student: an MLP on each node's own features, pooled. It is never shown an edge.

It is not the teacher's model with its layers removed, because some hosts also read the edges elsewhere.
"""

import dataclasses
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch_geometric.data import Batch
from torch_geometric.utils import scatter

from gnnswap.data.graphs import Dataset
from gnnswap.data.tensors import to_batch
from gnnswap.layers.catalog import BUNDLED
from gnnswap.layers.choose import choose_layer
from gnnswap.layers.info import Slot
from gnnswap.model.default_fit import minimise, training_goal
from gnnswap.model.host import Host, make_run
from gnnswap.plan.spec import RunSpec
from gnnswap.plugins.context import Loop, Prepared, Run, State
from gnnswap.plugins.hookspecs import hookimpl
from gnnswap.plugins.info import PluginInfo
from gnnswap.plugins.plugin import Plugin
from gnnswap.settings import Settings
from gnnswap.swap.patch import Swap
from gnnswap.swap.seam import Seam

_SEAM = Seam(f"{__name__}.Block", Slot)


@dataclass(frozen=True)
class Lesson:
    """The teacher's standardised predictions and embeddings for the training graphs."""

    predictions: Tensor
    embeddings: Tensor
    """A row for each node or, if not `by_node`, for each graph."""
    by_node: bool


class Block(nn.Linear):
    """Holds a slot for the `mlp` layer, so that a student is built, audited and stored like any model."""

    def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:  # type: ignore[override]
        return super().forward(x)


class Student(nn.Module):
    def __init__(self, state: State, width: int) -> None:
        super().__init__()
        self.mean, self.sd = nn.Buffer(state["mean"]), nn.Buffer(state["sd"])
        self.typical_nodes = state["typical_nodes"]
        self.blocks = nn.ModuleList([Block(len(self.mean), width), Block(width, width)])
        self.head = nn.Sequential(nn.Linear(2 * width, width), nn.ReLU(), nn.Linear(width, 1))

    def embed(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Node embeddings, and their mean and sum for each graph."""
        nodes, no_edges = (batch.x - self.mean) / self.sd, batch.batch.new_zeros(2, 0)
        for block in self.blocks:
            nodes = block(nodes, no_edges).relu()
        total = scatter(nodes, batch.batch, dim_size=len(batch.ptr) - 1)
        return nodes, torch.cat([total / batch.ptr.diff()[:, None], total / self.typical_nodes], dim=1)

    def forward(self, batch: Batch) -> Tensor:
        return self.head(self.embed(batch)[1])


def student_state(training: Dataset) -> State:
    """Numeric features are standardised; one-hot labels stay as they are."""
    labels, features = len(training.vocabulary), training.features
    sd = np.where(np.ptp(features, axis=0) > 0, features.std(axis=0, dtype=float), 1)
    return {
        "mean": torch.tensor([0.0] * labels + features.mean(axis=0, dtype=float).tolist()),
        "sd": torch.tensor([1.0] * labels + sd.tolist()),
        "typical_nodes": float(training.node_counts.mean()),
    }


def student_host(spec: RunSpec, device: str, settings: Settings, data: Prepared | None = None) -> Host:
    """`data` is needed only for training. It has the teacher's split and, for distilling, a `Lesson`."""
    layer = choose_layer("mlp", BUNDLED)
    recipe = {**spec.layer_options, "match_params": False}
    run = dataclasses.replace(make_run(spec, layer, device, None, settings), recipe=recipe)
    return Host(Plugin(_Hooks(data), "student"), run, Swap(_SEAM, layer, spec.seed))


@dataclass(frozen=True, eq=False)
class _Hooks:
    data: Prepared | None

    @hookimpl
    def describe(self) -> PluginInfo:
        return PluginInfo(name="student", seam=_SEAM)

    @hookimpl
    def load_data(self) -> Prepared | None:
        return self.data

    @hookimpl
    def build_predictor(self, run: Run, state: State) -> nn.Module:
        return Student(state, run.recipe["width"])

    @hookimpl
    def fit(self, run: Run, dataset: Dataset, data: Prepared, model: Student) -> None:
        options, graphs = run.recipe, dataset.subset(data.split.train)
        goal, mse = training_goal(run, graphs, data.scaling), nn.functional.mse_loss
        lesson: Lesson | None = data.payload
        # Used only while training: it maps the student's embeddings to the teacher's width.
        adapter: nn.Module = nn.Identity()
        if lesson:
            adapter = nn.Linear(options["width"] * (1 if lesson.by_node else 2), lesson.embeddings.size(1))
        parameters = [*model.parameters(), *adapter.to(run.device).parameters()]

        def loss(rows: np.ndarray) -> Tensor:
            nodes, pooled = model.embed(to_batch(graphs.subset(rows)).to(run.device))
            outputs = model.head(pooled)[:, 0]
            total = options["beta"] * mse(outputs, goal[rows])
            if lesson:
                spans = [np.arange(*graphs.node_ptr[row : row + 2]) for row in rows]
                own, taught = (nodes, np.concatenate(spans)) if lesson.by_node else (pooled, rows)
                total = total + options["gamma"] * mse(adapter(own), lesson.embeddings[taught])
                total = total + options["delta"] * mse(outputs, lesson.predictions[rows])
            return total

        model.train()
        optimiser = torch.optim.AdamW(parameters, options["lr"])
        list(minimise(run, model, optimiser, loss, len(graphs), 1, Loop(), adapter))
