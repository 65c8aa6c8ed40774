"""Training one student, inside a worker, on its teacher's split and embeddings."""

import dataclasses
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch_geometric.data import Data

from gnnswap.data.batches import batches
from gnnswap.data.graphs import Dataset
from gnnswap.data.structure import fingerprints
from gnnswap.data.units import Scaling
from gnnswap.errors import InputError
from gnnswap.kinds.kind import Worker
from gnnswap.kinds.student.model import Lesson, student_host, student_state
from gnnswap.model.costs import latency_ms_per_graph
from gnnswap.model.host import open_host
from gnnswap.model.predictor import Predictor
from gnnswap.model.scoring import score_and_store
from gnnswap.model.training import train
from gnnswap.model.training_data import prepare_again
from gnnswap.plan.spec import RunSpec
from gnnswap.plan.staging import read_staged
from gnnswap.plugins.context import Prepared
from gnnswap.results.reading import read_model_record
from gnnswap.results.record import Measured

_DEPARTURE = "A student is gnnswap's own MLP on node features, trained by gnnswap's loop on the host's split."


def train_student(spec: RunSpec, worker: Worker) -> Measured:
    assert spec.teacher
    dataset = read_staged(spec.staged_data).dataset
    # On a cluster, the plugin files are not where the teacher's record says.
    teachers_spec = dataclasses.replace(read_model_record(spec.teacher).spec, files=spec.files)
    teacher = Predictor.load(open_host(teachers_spec, worker.device, worker.settings), spec.teacher)
    split = prepare_again(spec.teacher, teacher.host, dataset).split
    training, scored = dataset.subset(split.train), dataset.subset(split.test)
    lesson = (
        lesson_of(teacher, training) if spec.layer_options["gamma"] or spec.layer_options["delta"] else None
    )
    scaling = None
    if isinstance(teacher.units, Scaling):
        scaling = (Scaling.choose if teacher.units.log else Scaling.of)(training.target(spec.train_target))
    data = Prepared(split, scaling, student_state(training), lesson, (_DEPARTURE,))
    host = worker.attach(student_host(spec, teacher.host.run.device, worker.settings, data))
    trained = train(host, dataset)
    notes = {**trained.notes, "rmse_floor": rmse_floor(scored, spec.train_target)}
    if lesson:
        notes["matched_embeddings"] = "nodes" if lesson.by_node else "graphs"
        notes["teacher_latency_ms_per_graph"] = latency_ms_per_graph(
            teacher.host, teacher.state, teacher.model, scored
        )
    return score_and_store(spec, dataclasses.replace(trained, notes=notes), worker.folder)


def rmse_floor(graphs: Dataset, target: str) -> float:
    """The lowest RMSE possible for a model that sees only which nodes a graph has."""
    bare = dataclasses.replace(
        graphs,
        edge_ptr=np.zeros_like(graphs.edge_ptr),
        edges=graphs.edges[:0],
        edge_features=graphs.edge_features[:0],
    )
    _, group, sizes = np.unique(fingerprints(bare), return_inverse=True, return_counts=True)
    labels = graphs.target(target)
    return float(np.sqrt(np.mean((labels - (np.bincount(group, weights=labels) / sizes)[group]) ** 2)))


@torch.no_grad()
def lesson_of(teacher: Predictor, graphs: Dataset) -> Lesson:
    """The last module output with a row for each node or, where a host has none, for each graph."""
    name, by_node = _final_embedding(teacher, graphs)
    embeddings, predictions = [], []
    for rows in batches(graphs):
        outputs, seen = _watch(teacher, graphs.subset(rows), lambda module: module == name)
        predictions.append(outputs)
        embeddings.append(seen[name])
    return Lesson(_standardised(torch.cat(predictions)), _standardised(torch.cat(embeddings)), by_node)


def _final_embedding(teacher: Predictor, graphs: Dataset) -> tuple[str, bool]:
    """The module to distil, and whether it has a row per node. Two batch sizes rule out a chance match."""
    probes = [graphs.subset(range(count)) for count in {2, min(3, len(graphs))}]
    seen = [_watch(teacher, probe, lambda module: True)[1] for probe in probes]
    for by_node in (True, False):
        rows = [int(probe.node_ptr[-1]) if by_node else len(probe) for probe in probes]
        for name in reversed(seen[0]):
            if [len(outputs.get(name, ())) for outputs in seen] == rows:
                return name, by_node
    raise InputError("No module of this model gives an embedding for each node or each graph to distil.")


def _watch(
    teacher: Predictor, graphs: Dataset, wanted: Callable[[str], bool]
) -> tuple[Tensor, dict[str, Tensor]]:
    """The model's outputs, and the last matrix that each wanted module gave, in the order they came."""
    seen: dict[str, Tensor] = {}

    def keep(name: str, module: object, arguments: object, output: object) -> None:
        matrix = output.x if isinstance(output, Data) else output
        if (
            isinstance(matrix, Tensor)
            and matrix.is_floating_point()
            and matrix.dim() == 2
            and matrix.size(1) > 1
        ):
            seen.pop(name, None)
            seen[name] = matrix.clone()

    modules = [(name, module) for name, module in teacher.model.named_modules() if wanted(name)]
    hooks = [module.register_forward_hook(partial(keep, name)) for name, module in modules]
    try:
        return teacher.host.forward(teacher.state, teacher.model, graphs), seen
    finally:
        for hook in hooks:
            hook.remove()


def _standardised(values: Tensor) -> Tensor:
    """A dead channel would otherwise have its rounding noise blown up to the size of the others."""
    sd = values.std(0)
    return (values - values.mean(0)) / sd.clamp(min=1e-3 * float(sd.max()) or 1.0)
