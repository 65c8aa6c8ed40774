"""The baselines with no GNN: ridge regression and boosted trees on simple graph features."""

import hashlib
import json
import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from filelock import FileLock
from scipy.stats import rankdata

from gnnswap.data.batches import batches
from gnnswap.data.graphs import Dataset
from gnnswap.data.splits import Split
from gnnswap.data.units import Calibration, Scaling
from gnnswap.metric_names import METRICS
from gnnswap.model.baseline_features import Features
from gnnswap.model.metrics import Truth
from gnnswap.output import write_whole
from gnnswap.plan.spec import RunSpec
from gnnswap.results.record import ERRORS, Scores, Shifts

_MOST_TRAINING_GRAPHS = 50_000
_CHUNK_GRAPHS, _CHUNK_NODES = 10_000, 100_000
_FOLDS, _ENOUGH_HELD_OUT, _MOST_VALIDATION_GRAPHS = 4, 200, 4000
_NEAR_TIE = 1e-3
_DECIMALS = 9
"""Of a standardised output. Smaller differences are rounding, which must not order the graphs."""
_MODELS = ("ridge", "trees")


def baseline_scores(
    spec: RunSpec, dataset: Dataset, split: Split, truth: Truth, blocks: np.ndarray
) -> tuple[dict[str, Scores], dict[str, Shifts]]:
    """Each baseline's scores and their shifts. The runs of a command that share a split share the work."""
    assert spec.staged_data
    key = hashlib.sha256(b"|".join([split.train.tobytes(), split.test.tobytes()])).hexdigest()
    path = spec.staged_data.with_suffix(f".{key}.json")
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            write_whole(path, json.dumps(_fit_and_score(spec, dataset, split, truth, blocks)))
    scores, shifts = json.loads(path.read_text())
    return scores, shifts


def _fit_and_score(
    spec: RunSpec, dataset: Dataset, split: Split, truth: Truth, blocks: np.ndarray
) -> tuple[dict[str, Scores], dict[str, Shifts]]:
    training, scored = dataset.subset(split.train[:_MOST_TRAINING_GRAPHS]), dataset.subset(split.test)
    (made, features), labels = Features.fit(training, spec.data.family), training.target(spec.train_target)
    scales = {name: _best_scales(name, features, labels, training.columns.get("group")) for name in _MODELS}
    fitted = {
        (name, scale): _fit(name, scale, features, labels)
        for name in _MODELS
        for scale in {*scales[name].values()}
    }
    predictions = {key: np.empty(len(scored)) for key in fitted}
    for rows in batches(scored, _CHUNK_GRAPHS, _CHUNK_NODES):
        chunk = made.of(scored.subset(rows))
        for key, predict in fitted.items():
            predictions[key][rows] = predict(chunk)
    scores: dict[str, Scores] = {name: dict.fromkeys(METRICS) for name in _MODELS}
    shifts: dict[str, Shifts] = {name: {} for name in _MODELS}
    for (name, scale), values in predictions.items():
        served = [
            metric for metric in METRICS if scales[name].get(metric, scales[name]["kendall_tau"]) == scale
        ]
        scores[name] |= (found := truth.score(values, served))
        shifts[name] |= truth.shifts(values, found, blocks)
    return scores, shifts


def _best_scales(
    name: str, features: np.ndarray, labels: np.ndarray, groups: np.ndarray | None
) -> dict[str, str]:
    """For Kendall's tau and each error metric, the scale of the labels that cross-validates best."""
    scales = ["labels", "ranks", *(["log"] if 0 < 10 * labels.min() < labels.max() else [])]
    features, labels = features[:_MOST_VALIDATION_GRAPHS], labels[:_MOST_VALIDATION_GRAPHS]
    fold = np.arange(len(labels)) % _FOLDS
    if groups is not None and len(names := np.unique(groups[: len(labels)])) >= _FOLDS:
        fold = np.searchsorted(names, groups[: len(labels)]) % _FOLDS
    # Large sets need only one of the folds.
    folds = range(
        min(_FOLDS, math.ceil(_FOLDS * _ENOUGH_HELD_OUT / len(labels))) if len(labels) >= 2 * _FOLDS else 0
    )
    if not folds:
        return {"kendall_tau": "labels"}
    held = np.concatenate([labels[fold == number] for number in folds])
    scores = {}
    for scale in scales:
        parts = (
            _fit(name, scale, features[fold != n], labels[fold != n])(features[fold == n]) for n in folds
        )
        scores[scale] = Truth(held, held, True).score(np.concatenate([*parts]), ("kendall_tau", *ERRORS))

    def merit(metric: str, scale: str) -> float:
        value = scores[scale][metric]
        # A near tie goes to the labels themselves, as only then can predictions leave the training range.
        bonus = (scale == "labels") * _NEAR_TIE * (float(held.std()) if metric in ("mae", "rmse") else 1)
        return -math.inf if value is None else bonus + (value if METRICS[metric] else -value)

    return {metric: max(scales, key=partial(merit, metric)) for metric in scores["labels"]}


def _fit(
    name: str, scale: str, features: np.ndarray, labels: np.ndarray
) -> Callable[[np.ndarray], np.ndarray]:
    """A function from features to predictions in label units."""
    scaling = replace(Scaling.of(np.log(labels)), log=True) if scale == "log" else Scaling.of(labels)
    ranks = rankdata(labels)
    model = _model(name).fit(
        features, Scaling.of(ranks).standardise(ranks) if scale == "ranks" else scaling.standardise(labels)
    )

    def outputs(rows: np.ndarray) -> np.ndarray:
        return model.predict(rows).round(_DECIMALS)

    units = Calibration.fit(outputs(features), labels) if scale == "ranks" else scaling
    return lambda rows: units.to_labels(outputs(rows))


def _model(name: str) -> Any:
    """Only the first run on a split gets here, so the others are spared the import."""
    from sklearn.ensemble import HistGradientBoostingRegressor
    from sklearn.linear_model import RidgeCV

    if name == "ridge":
        return RidgeCV(np.logspace(-4, 4, 17))
    return HistGradientBoostingRegressor(
        max_depth=4, min_samples_leaf=5, early_stopping=False, random_state=0
    )
