"""The parts of `distill` that need torch, each called in a process of its own."""

import dataclasses
from pathlib import Path

import numpy as np

from gnnswap.data.graphs import Dataset
from gnnswap.data.structure import fingerprints
from gnnswap.distilling.student import student_host, student_state
from gnnswap.distilling.teacher import lesson_of
from gnnswap.plugins.context import Prepared
from gnnswap.runs.costs import latency_ms_per_graph
from gnnswap.runs.spec import RunSpec
from gnnswap.runs.staging import read_staged, write_staged
from gnnswap.runs.stored import prepare_again, reopen, training_data
from gnnswap.runs.training import store_result, train
from gnnswap.settings import Settings
from gnnswap.units import Scaling

_DEPARTURE = "A student is gnnswap's own MLP on node features, trained by gnnswap's loop on the host's split."


def stage_again(spec: RunSpec, settings: Settings, folder: Path) -> Path:
    return write_staged(training_data(spec, settings), spec.provenance["data_checksum"], folder)


def train_student(spec: RunSpec, teacher_folder: Path, device: str, settings: Settings, folder: Path) -> None:
    dataset, graph_prints = read_staged(spec.staged_data)
    _, teacher = reopen(teacher_folder, device, settings)
    split = prepare_again(teacher_folder, teacher.host, dataset).split
    training, scored = dataset.subset(split.train), dataset.subset(split.test)
    lesson = (
        lesson_of(teacher, training) if spec.layer_options["gamma"] or spec.layer_options["delta"] else None
    )
    scaling = Scaling.of(training.target(spec.train_target)) if isinstance(teacher.units, Scaling) else None
    data = Prepared(split, scaling, student_state(training), lesson, (_DEPARTURE,))
    trained = train(student_host(spec, teacher.host.run.device, settings, data), dataset)
    notes: dict[str, object] = {"rmse_floor": rmse_floor(scored, spec.target)}
    if lesson:
        notes["matched_embeddings"] = "nodes" if lesson.by_node else "graphs"
        notes["teacher_latency_ms_per_graph"] = latency_ms_per_graph(
            teacher.host, teacher.state, teacher.model, scored
        )
    store_result(spec, dataclasses.replace(trained, notes=notes), dataset, graph_prints, folder)


def rmse_floor(graphs: Dataset, target: str) -> float:
    """The least error open to a model that cannot tell apart graphs with the same nodes."""
    bare = dataclasses.replace(
        graphs,
        edge_ptr=np.zeros_like(graphs.edge_ptr),
        edges=graphs.edges[:0],
        edge_features=graphs.edge_features[:0],
    )
    _, group, sizes = np.unique(fingerprints(bare), return_inverse=True, return_counts=True)
    labels = graphs.target(target)
    return float(np.sqrt(np.mean((labels - (np.bincount(group, weights=labels) / sizes)[group]) ** 2)))
