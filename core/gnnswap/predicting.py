"""Scoring a user's file with a stored model, inside a worker."""

from __future__ import annotations

import dataclasses
import difflib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from gnnswap.data.batches import batches
from gnnswap.data.columns import Column, blocks
from gnnswap.data.graphs import Dataset
from gnnswap.data.info import FileOptions, parse_shapes
from gnnswap.data.structure import cyclic_graphs
from gnnswap.data.user import molecules
from gnnswap.data.user.cells import SPACES
from gnnswap.data.user.conditions import check_trained, with_conditions
from gnnswap.data.user.faults import Fault, attempt, listing
from gnnswap.data.user.graph_columns import GraphColumn
from gnnswap.data.user.integers import one_hot, unseen_integers
from gnnswap.data.user.networks.given_shapes import GivenShapes
from gnnswap.data.user.packing import node_layout, recode
from gnnswap.data.user.reading import GraphFile, read_file
from gnnswap.errors import GnnswapError, InputError
from gnnswap.kinds.catalog import reopen
from gnnswap.settings import Settings
from gnnswap.text import listed, one_line

if TYPE_CHECKING:
    from gnnswap.model.predictor import Encoding, Predictor


@dataclass(frozen=True)
class ScoredRow:
    names: tuple[str, ...]
    prediction: float | None
    """In label units."""
    reason: str
    """Why there is no prediction."""


@dataclass(frozen=True)
class Scores:
    columns: tuple[str, ...]
    """The headings of each row's `names`."""
    rows: tuple[ScoredRow, ...]
    """All the rows of the file, in its order."""
    faults: str
    """The reasons, as a message with their lines."""


def predict_file(
    folder: Path, path: Path, given: FileOptions, trained: FileOptions, device: str | None, settings: Settings
) -> Scores:
    """`given` is what the user says of the file now, and `trained` what was said of the training file."""
    column = GraphColumn(given.molecule_column, trained.molecule_column)
    shapes = GivenShapes(parse_shapes(given.shapes or trained.shapes), must_apply=bool(given.shapes))
    # This comes before `reopen` changes the working directory. The model's own labels settle spellings.
    file = read_file(path, column, shapes, check_spelling=False)
    spec, predictor = reopen(folder, device, settings)
    encoding = predictor.encoding
    flat = file.family == molecules.FAMILY and spec.provenance.results_version == 1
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
    faults = [*file.faults, *(_fault(graphs, index, why) for index, why in refused.items())]
    if not (kept := [index for index in range(len(graphs)) if index not in refused]):
        return _scores(file, {}, faults)
    graphs = one_hot(
        recode(graphs.subset(kept), encoding.vocabulary), encoding.node_columns, encoding.edge_columns
    )
    if conditions:
        graphs = _within_constants(with_conditions(graphs, file.subset(kept), conditions), faults)
    return _scores(file, _predict(graphs, predictor, faults), faults)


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


def _scores(file: GraphFile, predictions: dict[int, float], faults: list[Fault]) -> Scores:
    columns = file.graphs.columns
    written = [name for name in ("arch", "smiles", "onnx") if name in columns]
    cells = {
        line: [str(columns[name][index]) for name in written]
        for index, line in enumerate(columns["line"].tolist())
    }
    for fault in file.faults:
        cells[fault.line] = [one_line(str(fault.values.get(name) or "")) for name in written]
    reasons = {fault.line: one_line(fault.why) for fault in faults}
    rows = tuple(
        ScoredRow((name, *cells[line]), predictions.get(line), reasons.get(line, ""))
        for line, name in file.names.items()
    )
    return Scores(("id", *written), rows, listing(file.graphs.place, faults))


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


def _predict(graphs: Dataset, predictor: Predictor, faults: list[Fault]) -> dict[int, float]:
    """Predictions by line. Each graph that gets none is added to `faults`."""
    if not len(graphs):
        return {}
    outputs = np.concatenate([_score(graphs.subset(rows), predictor, faults) for rows in batches(graphs)])
    finite = np.flatnonzero(np.isfinite(outputs))
    if not len(finite):
        return {}
    scored = graphs.subset(finite)
    labels = predictor.to_labels(outputs[finite], scored)
    return dict(zip(scored.columns["line"].tolist(), labels.tolist(), strict=True))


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
