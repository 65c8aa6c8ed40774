"""Scoring a user's file with a stored model, inside a worker."""

from __future__ import annotations

import dataclasses
import difflib
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from gnnswap.data.batches import batches
from gnnswap.data.graphs import Dataset
from gnnswap.data.structure import cyclic_graphs
from gnnswap.data.user.cells import SPACES
from gnnswap.data.user.packing import node_layout, recode
from gnnswap.data.user.reading import read_graphs
from gnnswap.errors import GnnswapError, InputError
from gnnswap.kinds.catalog import reopen
from gnnswap.settings import Settings

if TYPE_CHECKING:
    from gnnswap.model.predictor import Encoding, Predictor


def predict_file(
    folder: Path, path: Path, device: str | None, settings: Settings
) -> tuple[dict[str, list[str]], list[float]]:
    """The columns that identify the file's graphs, and each one's prediction in label units."""
    graphs = read_graphs(path).graphs  # before `reopen` changes the working directory
    _, predictor = reopen(folder, device, settings)
    graphs = _encode(graphs, predictor.encoding)
    _check_shapes(graphs, predictor)
    outputs = np.concatenate([_score(graphs.subset(rows), predictor) for rows in batches(graphs)])
    if not (finite := np.isfinite(outputs)).all():
        raise InputError(
            f"{graphs.where(int(finite.argmin()))}: the model's output is not finite. "
            "Check that the features are on the scale of the training data."
        )
    written = {name: graphs.columns[name].tolist() for name in ("arch", "smiles") if name in graphs.columns}
    return {"id": graphs.ids.tolist(), **written}, predictor.to_labels(outputs, graphs).tolist()


def _encode(graphs: Dataset, encoding: Encoding) -> Dataset:
    """Encode the graphs as the training data was encoded, or say why that is impossible."""
    found = node_layout(bool(graphs.vocabulary), graphs.features.shape[1])
    trained = node_layout(bool(encoding.vocabulary), encoding.feature_width)
    if found != trained:
        raise InputError(
            f"{graphs.where(0)}: its nodes have {found}, but the model was trained on {trained}."
        )
    known = [label for label in encoding.vocabulary if label not in encoding.untrained]
    if graphs.vocabulary and (nodes := ~np.isin(graphs.vocabulary, known)[graphs.codes]).any():
        node = int(nodes.argmax())
        where = graphs.where(int(np.searchsorted(graphs.node_ptr, node, side="right")) - 1)
        label = graphs.vocabulary[graphs.codes[node]]
        # Another element is no spelling of this one.
        close = (
            []
            if "smiles" in graphs.columns or label in encoding.untrained
            else difflib.get_close_matches(label, known, 1, 0.8)
        )
        raise InputError(
            f"{where}: the node label {label!r} is unseen in training, so the model cannot score this graph. "
            + (
                f"If it is a typo for {close[0]!r}, correct it."
                if close
                else "Remove the graph, or train on some that have it."
            )
        )
    if not len(graphs.edges):
        graphs = dataclasses.replace(graphs, edge_features=np.zeros((0, encoding.edge_width), np.float32))
    if graphs.edge_width != encoding.edge_width:
        raise InputError(
            f"{graphs.where(int((graphs.edge_counts > 0).argmax()))}: its edges have {graphs.edge_width} "
            f"features, but the model was trained on {encoding.edge_width}."
        )
    return recode(graphs, encoding.vocabulary)


def _check_shapes(graphs: Dataset, predictor: Predictor) -> None:
    info, family = predictor.host.plugin.info, predictor.host.run.family
    if info.dags_only and len(cyclic := cyclic_graphs(graphs)):
        raise InputError(
            f"{graphs.where(cyclic[0])}: the graph has a cycle, and {info.name} takes only DAGs."
        )
    if info.families and family in SPACES:
        for index, graph in enumerate(graphs):
            if not SPACES[family].holds(graph):
                raise InputError(
                    f"{graphs.where(index)}: {info.name} takes only {family} cells, and this is none. "
                    f"A cell has {SPACES[family].rule}."
                )


def _score(graphs: Dataset, predictor: Predictor) -> np.ndarray:
    """Score a batch. If the plugin fails on it, bisect the batch to name the graph at fault."""
    try:
        return predictor.host.outputs(predictor.state, predictor.model, graphs)
    except Exception as error:
        if len(graphs) == 1:
            cause = str(error) if isinstance(error, GnnswapError) else f"{type(error).__name__}: {error}"
            name = predictor.host.plugin.info.name
            raise InputError(f"{graphs.where(0)}: {name} cannot score this graph. {cause}") from error
    halves = np.array_split(np.arange(len(graphs)), 2)
    return np.concatenate([_score(graphs.subset(half), predictor) for half in halves])
