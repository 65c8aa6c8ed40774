"""From a model's outputs to predictions in label units."""

from dataclasses import dataclass

import numpy as np

# The slope beyond the training scores, as a share of the overall slope: enough to keep the order.
_TAIL = 1e-3


@dataclass(frozen=True)
class Scaling:
    """For a model trained on `(label - mean) / sd`."""

    mean: float = 0.0
    sd: float = 1.0

    @classmethod
    def of(cls, labels: np.ndarray) -> "Scaling":
        return cls(float(labels.mean()), float(labels.std()) or 1.0)

    def standardise(self, labels: np.ndarray) -> np.ndarray:
        return (labels - self.mean) / self.sd

    def to_labels(self, outputs: np.ndarray) -> np.ndarray:
        return outputs * self.sd + self.mean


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
