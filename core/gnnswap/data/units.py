"""From a model's outputs to predictions in label units."""

from dataclasses import dataclass, replace

import numpy as np

# The slope beyond the training scores, as a share of the overall slope: enough to keep the order.
_TAIL = 1e-3
_LARGEST_EXPONENT = 700


@dataclass(frozen=True)
class Scaling:
    """For a model trained on `(label - mean) / sd` or, with `log`, on the same of the label's logarithm."""

    mean: float = 0.0
    sd: float = 1.0
    log: bool = False

    @classmethod
    def of(cls, labels: np.ndarray) -> "Scaling":
        return cls(float(labels.mean()), float(labels.std()) or 1.0)

    @classmethod
    def choose(cls, labels: np.ndarray) -> "Scaling":
        """On a log scale if the labels are positive, span two decades or more, and are less skewed there."""
        if labels.min() > 0 and labels.max() >= 100 * labels.min() and _skew(np.log(labels)) < _skew(labels):
            return replace(cls.of(np.log(labels)), log=True)
        return cls.of(labels)

    def standardise(self, labels: np.ndarray) -> np.ndarray:
        return ((np.log(labels) if self.log else labels) - self.mean) / self.sd

    def to_labels(self, outputs: np.ndarray) -> np.ndarray:
        values = outputs * self.sd + self.mean
        return np.exp(values.clip(-_LARGEST_EXPONENT, _LARGEST_EXPONENT)) if self.log else values


def _skew(values: np.ndarray) -> float:
    return abs(float((Scaling.of(values).standardise(values) ** 3).mean()))


@dataclass(frozen=True)
class Calibration:
    """For a model trained on ranks: a strictly increasing, piecewise linear fit on the training set.

    Plain isotonic regression is a staircase, whose ties would change the rank metrics. Joining the
    centres of its steps keeps every order.
    """

    outputs: list[float]
    labels: list[float]
    tail_slope: float

    @classmethod
    def fit(cls, outputs: np.ndarray, labels: np.ndarray) -> "Calibration":
        from scipy.optimize import isotonic_regression

        distinct, tie, counts = np.unique(outputs, return_inverse=True, return_counts=True)
        fitted = isotonic_regression(np.bincount(tie, weights=labels) / counts, weights=counts).x
        spread = float(np.ptp(labels)) or 1.0
        # Steps a rounding error apart are one step; a flat stretch between them would tie predictions.
        step = np.concatenate([[0], np.cumsum(np.diff(fitted) > 1e-6 * spread)])
        size = np.bincount(step, weights=counts)
        centres, levels = (np.bincount(step, weights=values * counts) / size for values in (distinct, fitted))
        return cls(centres.tolist(), levels.tolist(), _TAIL * spread / (float(np.ptp(outputs)) or 1.0))

    def to_labels(self, outputs: np.ndarray) -> np.ndarray:
        beyond = outputs - np.clip(outputs, self.outputs[0], self.outputs[-1])
        return np.interp(outputs, self.outputs, self.labels) + self.tail_slope * beyond
