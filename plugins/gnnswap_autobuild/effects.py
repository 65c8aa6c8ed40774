"""What features do to the prediction. Unlike the FE-MLP's outputs, this does not rest on the norms."""

import dataclasses
import re
from typing import Any

import numpy as np

from gnnswap import Dataset, Run, State
from gnnswap.insights import FeatureImportance
from gnnswap_autobuild.encoding import resolution_of
from gnnswap_autobuild.norms import predictions
from gnnswap_autobuild.spaces import EXPANSIONS, KERNELS, ONNX_IR, SPACES

_EFFECT = "effect on the prediction"
_EFFECT_GRAPHS = 256


def effects(run: Run, state: State, model: Any, sample: Dataset) -> list[FeatureImportance]:
    if run.family in SPACES:
        return _of_block_settings(run, state, model, sample)
    # ONNX operations come in fixed bundles, whose members a fit to counts cannot tell apart.
    return [] if run.family == ONNX_IR else _of_labels(run, state, model, sample)


def _of_block_settings(run: Run, state: State, model: Any, sample: Dataset) -> list[FeatureImportance]:
    """How the mean prediction moves when all blocks take one value; for a feature, the range of that."""
    graphs = sample.subset(range(min(len(sample), _EFFECT_GRAPHS)))

    def with_blocks(letter: str, value: int) -> Dataset:
        labels = tuple(re.sub(rf"_{letter}\d", f"_{letter}{value}", label) for label in graphs.vocabulary)
        return dataclasses.replace(graphs, vocabulary=labels)

    def with_resolution(scaled: float) -> Dataset:
        return dataclasses.replace(graphs, features=np.where([False, False, True], scaled, graphs.features))

    changes = {
        "expansion": {value: with_blocks("e", value) for value in EXPANSIONS},
        "kernel": {value: with_blocks("k", value) for value in KERNELS},
        "resolution": {resolution_of(x): with_resolution(x) for x in np.unique(sample.features[:, 2])},
    }
    usual, found = predictions(run, state, model, graphs).mean(), []
    for feature, changed in changes.items():
        if len(changed) > 1:
            shifts = [float(predictions(run, state, model, each).mean() - usual) for each in changed.values()]
            found.append(FeatureImportance(feature, None, max(shifts) - min(shifts), _EFFECT))
            found += [
                FeatureImportance(feature, str(value), shift, _EFFECT)
                for value, shift in zip(changed, shifts, strict=True)
            ]
    return found


def _of_labels(run: Run, state: State, model: Any, sample: Dataset) -> list[FeatureImportance]:
    """Slopes of a linear fit of predictions to label counts, as a relabelled graph may be no valid one."""
    if not sample.vocabulary:
        return []
    counts = np.zeros((len(sample), len(sample.vocabulary)))
    np.add.at(counts, (np.repeat(np.arange(len(sample)), sample.node_counts), sample.codes), 1)
    varying = np.flatnonzero(np.ptp(counts, axis=0))
    predicted = predictions(run, state, model, sample)
    slopes = np.linalg.lstsq((counts - counts.mean(0))[:, varying], predicted - predicted.mean())[0]
    return [
        FeatureImportance("label", sample.vocabulary[code], slope, f"{_EFFECT}, per node")
        for code, slope in zip(varying, slopes.tolist(), strict=True)
    ]
