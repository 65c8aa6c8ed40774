"""Scoring a lot of graphs with stored models, inside a worker."""

from __future__ import annotations

import dataclasses
import difflib
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from gnnswap.data.batches import batches
from gnnswap.data.columns import Column, blocks
from gnnswap.data.graphs import Dataset
from gnnswap.data.structure import cyclic_graphs, fingerprints
from gnnswap.data.user import molecules
from gnnswap.data.user.cells import SPACES
from gnnswap.data.user.conditions import check_trained, with_conditions
from gnnswap.data.user.faults import Fault, attempt
from gnnswap.data.user.integers import one_hot, unseen_integers
from gnnswap.data.user.packing import node_layout, recode
from gnnswap.data.user.reading import GraphFile
from gnnswap.errors import GnnswapError, InputError
from gnnswap.kinds.catalog import open_predictor
from gnnswap.plugins.registry import Registry
from gnnswap.predicting.trained_on import TrainingGraphs
from gnnswap.results.record import Record
from gnnswap.settings import Settings
from gnnswap.text import listed

if TYPE_CHECKING:
    from gnnswap.model.predictor import Encoding, Predictor


@dataclass(frozen=True)
class Inputs:
    """What the driver has to know of the models, to read graphs for them."""

    conditions: tuple[Column, ...]
    datasets: tuple[str, ...]
    """The names of the bundled data sets, and of those that plugins add."""


@dataclass(frozen=True, eq=False)
class Scored:
    """One model's answer for a lot."""

    predictions: np.ndarray
    """In label units, and NaN for a graph with a fault."""
    faults: list[Fault]
    trained_on: np.ndarray | None
    """For a named data set: a mask of the graphs whose label the model has seen, if that is known."""


class Scorer:
    """The models that share a worker."""

    def __init__(
        self, runs: Sequence[Record], import_roots: Sequence[str], device: str | None, settings: Settings
    ) -> None:
        sys.path[:0] = import_roots
        self._models = [(run, open_predictor(run, device, settings)) for run in runs]
        self._training = TrainingGraphs(settings)

    def inputs(self) -> Inputs:
        run, predictor = self._models[0]
        return Inputs(
            predictor.encoding.conditions, tuple(info.name for info in Registry(run.files).datasets)
        )

    def score(self, file: GraphFile, dataset: str | None) -> list[Scored] | InputError:
        """`dataset` names the data set of the graphs, if any. A refusal is returned, so the worker stays."""
        try:
            return self._score(file, dataset)
        except InputError as error:
            return error

    def _score(self, file: GraphFile, dataset: str | None) -> list[Scored]:
        import torch

        encoded: dict[object, tuple[Dataset, list[Fault], np.ndarray]] = {}
        lines, found = file.graphs.columns["line"], []
        for run, predictor in self._models:
            # Models of results version 1 were trained before molecules had stereochemistry.
            flat = file.family == molecules.FAMILY and run.provenance.results_version == 1
            if (key := (run.plugin, run.kind, flat, predictor.encoding)) not in encoded:
                graphs, faults = _encoded(file, predictor, flat)
                encoded[key] = graphs, faults, fingerprints(graphs) if len(graphs) else np.zeros(0, np.uint64)
            graphs, faults, copies = encoded[key]
            scored = Scored(np.full(len(lines), np.nan), list(faults), None)
            rows = np.searchsorted(lines, graphs.columns["line"])
            torch.set_num_threads(int(run.recipe["threads"]))
            scored.predictions[rows] = _predict(graphs, copies, predictor, scored.faults)
            if dataset and (seen := self._training.among(graphs, dataset, run, predictor.host)) is not None:
                scored = dataclasses.replace(scored, trained_on=np.isin(np.arange(len(lines)), rows[seen]))
            found.append(scored)
        return found


def _encoded(file: GraphFile, predictor: Predictor, flat: bool) -> tuple[Dataset, list[Fault]]:
    """The graphs that the model can take, encoded as its training graphs were, and the others' faults."""
    encoding = predictor.encoding
    graphs = _with_widths(molecules.without_stereo(file.graphs) if flat else file.graphs, encoding)
    conditions = _conditions_in(file, encoding)
    refused = dict(
        [
            *_misshapen(graphs, predictor),
            *_bad_conditions(file, conditions),
            *unseen_integers(graphs.edge_features, graphs.edge_ptr, encoding.edge_columns),
            *unseen_integers(graphs.features, graphs.node_ptr, encoding.node_columns),
            *_unseen(graphs, encoding),
        ]
    )
    faults = [_fault(graphs, index, why) for index, why in refused.items()]
    if not (kept := [index for index in range(len(graphs)) if index not in refused]):
        return graphs.subset([]), faults
    graphs = one_hot(
        recode(graphs.subset(kept), encoding.vocabulary), encoding.node_columns, encoding.edge_columns
    )
    if conditions:
        graphs = _within_constants(with_conditions(graphs, file.subset(kept), conditions), faults)
    return graphs, faults


def _conditions_in(file: GraphFile, encoding: Encoding) -> tuple[Column, ...]:
    """The model's conditions, under the names that this file gives them."""
    try:
        return tuple(dataclasses.replace(each, name=file.column(each.name)) for each in encoding.conditions)
    except InputError as error:
        names = listed(each.name for each in encoding.conditions)
        raise InputError(
            f"{error}\nThe model was trained with --feature, so the file needs {names}."
        ) from None


def _bad_conditions(file: GraphFile, conditions: Sequence[Column]) -> Iterator[tuple[int, str]]:
    for column in conditions:
        for index, cell in enumerate(file.cells(column.name)):
            if fault := attempt(index, {}, check_trained, cell, column):
                yield index, fault.why


def _within_constants(graphs: Dataset, faults: list[Fault]) -> Dataset:
    """A number that never varied in training has untrained weights. Other values are added to `faults`."""
    kept = np.ones(len(graphs), bool)
    for column, values in blocks(graphs.conditions, graphs.condition_matrix()):
        if column.constant is not None:
            why = (
                f"every training graph had {column.name} {column.constant:g}, "
                "so the model cannot score another value."
            )
            other = values[:, 0] != column.constant
            faults += [_fault(graphs, index, why) for index in np.flatnonzero(other).tolist()]
            kept &= ~other
    return graphs.subset(np.flatnonzero(kept))


def _fault(graphs: Dataset, index: int, why: str) -> Fault:
    return Fault(int(graphs.columns["line"][index]), why)


def _with_widths(graphs: Dataset, encoding: Encoding) -> Dataset:
    """All the graphs of a file share their widths, so a misfit is the whole file's."""
    node_width, edge_width = encoding.file_widths
    found = node_layout(bool(graphs.vocabulary), graphs.features.shape[1])
    trained = node_layout(bool(encoding.vocabulary), node_width)
    if found != trained:
        raise InputError(
            f"{graphs.where(0)}: its nodes have {found}, but the model was trained on {trained}."
        )
    if not len(graphs.edges):
        graphs = dataclasses.replace(graphs, edge_features=np.zeros((0, edge_width), np.float32))
    if graphs.edge_width != edge_width:
        raise InputError(
            f"{graphs.where(int((graphs.edge_counts > 0).argmax()))}: its edges have {graphs.edge_width} "
            f"features, but the model was trained on {edge_width}."
        )
    return graphs


def _unseen(graphs: Dataset, encoding: Encoding) -> Iterator[tuple[int, str]]:
    """The graphs with a node label that no training graph had, each with the reason."""
    known = [label for label in encoding.vocabulary if label not in encoding.untrained]
    for code, label in enumerate(graphs.vocabulary):
        if label in known:
            continue
        # Another element or operation is no spelling of this one.
        spelt_right = graphs.columns.keys() & {"smiles", "onnx"} or label in encoding.untrained
        close = [] if spelt_right else difflib.get_close_matches(label, known, 1, 0.8)
        remedy = f"If it is a typo for {close[0]!r}, correct it." if close else "Train on some that have it."
        why = (
            f"the node label {label!r} is unseen in training, so the model cannot score this graph. {remedy}"
        )
        owners = np.searchsorted(graphs.node_ptr, np.flatnonzero(graphs.codes == code), side="right") - 1
        yield from ((index, why) for index in np.unique(owners).tolist())


def _misshapen(graphs: Dataset, predictor: Predictor) -> Iterator[tuple[int, str]]:
    info, family = predictor.host.plugin.info, predictor.host.run.family
    if info.families and family in SPACES:
        why = f"{info.name} takes only {family} cells, and this is none. A cell has {SPACES[family].rule}."
        yield from ((index, why) for index, graph in enumerate(graphs) if not SPACES[family].holds(graph))
    if info.dags_only:
        why = f"the graph has a cycle, and {info.name} takes only DAGs."
        yield from ((int(index), why) for index in cyclic_graphs(graphs))


def _predict(graphs: Dataset, copies: np.ndarray, predictor: Predictor, faults: list[Fault]) -> np.ndarray:
    """Each graph that gets no prediction is NaN, and is added to `faults`."""
    if not len(graphs):
        return np.zeros(0)
    outputs = np.concatenate([_score(graphs.subset(rows), predictor, faults) for rows in batches(graphs)])
    predictions, finite = np.full(len(graphs), np.nan), np.isfinite(outputs)
    if finite.any():
        predictions[finite] = predictor.copies_to_labels(outputs[finite], copies[finite])
    return predictions


def _score(graphs: Dataset, predictor: Predictor, faults: list[Fault]) -> np.ndarray:
    """Score a batch. If the plugin fails on it, bisect the batch to find the graphs at fault."""
    try:
        outputs = predictor.host.outputs(predictor.state, predictor.model, graphs)
    except Exception as error:
        if len(graphs) == 1:
            cause = str(error) if isinstance(error, GnnswapError) else f"{type(error).__name__}: {error}"
            name = predictor.host.plugin.info.name
            faults.append(_fault(graphs, 0, f"{name} cannot score this graph. {cause}"))
            return np.full(1, np.nan)
    else:
        why = "the model's output is not finite. Check that the features are on the training data's scale."
        faults += [_fault(graphs, index, why) for index in np.flatnonzero(~np.isfinite(outputs)).tolist()]
        return outputs
    halves = np.array_split(np.arange(len(graphs)), 2)
    return np.concatenate([_score(graphs.subset(half), predictor, faults) for half in halves])
