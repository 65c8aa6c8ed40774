"""The mean of several models' predictions, and its 90% interval by split conformal prediction."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from msgspec import Meta

COVERAGE_PERCENT = 90
FEWEST_GRAPHS = 20
"""From here on, rounding the quantile's rank up leaves the expected coverage under 94%."""
_FEWEST_FOR_SPREAD = (3, 50)
"""The models and the held-out graphs that it takes for the models' spread to be more than noise."""
_LARGEST_EXPONENT = 700

Size = Annotated[float, Meta(ge=0)]


@dataclass(frozen=True)
class Interval:
    """It reaches `constant + per_spread * spread` to either side of the mean prediction."""

    constant: Size
    per_spread: Size
    log: bool
    """Whether that distance and the spread are of logarithms."""
    graphs: int
    """The held-out graphs that it was calibrated on."""

    def bounds(self, predictions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`predictions` has a row for each model."""
        reach = np.full(predictions.shape[1], self.constant)
        if self.per_spread:
            reach += self.per_spread * spread(np.log(predictions) if self.log else predictions)
        if not self.log:
            return mean(predictions) - reach, mean(predictions) + reach
        factor = np.exp(np.minimum(reach, _LARGEST_EXPONENT))
        with np.errstate(over="ignore"):
            return mean(predictions) / factor, mean(predictions) * factor


def mean(predictions: np.ndarray) -> np.ndarray:
    return predictions.mean(axis=0)


def spread(predictions: np.ndarray) -> np.ndarray:
    """The models' standard deviation. One model has none."""
    if len(predictions) < 2:
        return np.full(predictions.shape[1], np.nan)
    with np.errstate(over="ignore"):
        return predictions.std(axis=0, ddof=1)


def calibrate(labels: np.ndarray, predictions: np.ndarray, log: bool, follow_spread: bool) -> Interval | None:
    """None if there are too few graphs. A model's prediction is NaN for a graph that it did not hold out.

    Where the splits differ, each graph has the mean of only the models that held it out. A mean of fewer
    models errs a little more, so the interval then tends to be slightly wide.
    """
    by_all = np.isfinite(predictions).all(axis=0)
    # Only these show the very mean that a new graph gets, so they are used alone where they are most.
    if by_all.sum() >= max(FEWEST_GRAPHS, len(labels) / 2):
        labels, predictions = labels[by_all], predictions[:, by_all]
    if len(labels) < FEWEST_GRAPHS:
        return None
    found = _calibrated(labels, predictions, log, follow_spread)
    # No interval of logarithms holds a label of 0 or less, so many such labels make it endless.
    return found if math.isfinite(found.constant) else _calibrated(labels, predictions, False, follow_spread)


def _calibrated(labels: np.ndarray, predictions: np.ndarray, log: bool, follow_spread: bool) -> Interval:
    centres = np.nanmean(predictions, axis=0)
    if log:
        with np.errstate(divide="ignore"):
            labels, centres, predictions = np.log(np.maximum(labels, 0)), np.log(centres), np.log(predictions)
    errors = np.abs(labels - centres)
    enough = all(has >= needs for has, needs in zip(predictions.shape, _FEWEST_FOR_SPREAD, strict=True))
    if follow_spread and enough and np.isfinite(predictions).all():
        spreads = spread(predictions)
        # Models can agree by chance, so the usual spread is added to each. No label has a part in it.
        if (usual := float(np.median(spreads))) > 0:
            factor = _quantile(errors / (usual + spreads))
            return Interval(factor * usual, factor, log, len(labels))
    return Interval(_quantile(errors), 0.0, log, len(labels))


def _quantile(scores: np.ndarray) -> float:
    """The new graph counts as one more score, which is the correction for a finite sample."""
    rank = -(-(len(scores) + 1) * COVERAGE_PERCENT // 100)
    return float(np.sort(scores)[rank - 1])
