"""The core's metrics, as pure functions of labels and predictions.

Top-k metrics are expectations over the ways of breaking tied predictions, so the order of the rows
never matters. A metric that is undefined is `None`, as every rank metric is for constant predictions.
"""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats

from gnnswap.results.record import ERRORS, Scores, Shifts

_FEWEST_BLOCKS = 4
"""A jackknife over fewer scored blocks says too little. The report then tests over whole test sets."""

# Each takes labels and predictions. Those that use only the order get both signed so that more is better.
_METRICS: Mapping[str, Callable[[np.ndarray, np.ndarray], float]] = {
    "kendall_tau": lambda y, guess: (
        stats.kendalltau(y, guess, method="asymptotic").statistic if len(y) > 2 else _pearson(y, guess)
    ),
    "spearman": lambda y, guess: _pearson(stats.rankdata(y), stats.rankdata(guess)),
    "mae": lambda y, guess: np.abs(guess - y).mean(),
    "mape": lambda y, guess: np.abs((guess - y) / y).mean(),
    "rmse": lambda y, guess: np.sqrt(((guess - y) ** 2).mean()),
    "r2": lambda y, guess: 1 - ((guess - y) ** 2).mean() / y.var() if np.ptp(y) else math.nan,
    "within_10pct": lambda y, guess: within(y, guess, 0.1),
    "ndcg_at_10": lambda y, guess: ndcg(y, guess, 10),
    "precision_at_10": lambda y, guess: precision(y, guess, 10),
    "precision_at_1pct": lambda y, guess: precision(y, guess, max(1, len(y) // 100)),
    "precision_at_5pct": lambda y, guess: precision(y, guess, max(1, len(y) // 20)),
    "regret_at_10": lambda y, guess: regret(y, guess, 10),
}
_CORRELATIONS = ("kendall_tau", "spearman")


@dataclass(frozen=True)
class Truth:
    """The labels of some scored graphs."""

    labels: np.ndarray
    """The scored target, which the rank metrics use."""
    trained_labels: np.ndarray
    """The target that was trained on. Predictions are in its units, so errors are measured against it."""
    higher_is_better: bool

    def metric(
        self, name: str, predictions: np.ndarray, rows: Any = slice(None), chance: bool = False
    ) -> float | None:
        """With `chance`, constant predictions get what a random order can expect, and not None."""
        guess, sign = predictions[rows], 1 if self.higher_is_better else -1
        with np.errstate(all="ignore"):  # undefined values come out as NaN or infinity
            if name in ERRORS:
                return finite_or_none(_METRICS[name](self.trained_labels[rows], guess))
            merit = sign * self.labels[rows]
            if np.ptp(guess) or (chance and name not in _CORRELATIONS):
                return finite_or_none(_METRICS[name](merit, sign * guess))
            return 0.0 if chance and np.ptp(merit) else None

    def score(self, predictions: np.ndarray, names: Iterable[str] = _METRICS) -> Scores:
        return {name: self.metric(name, predictions) for name in names}

    def shifts(self, predictions: np.ndarray, scores: Scores, blocks: np.ndarray) -> Shifts:
        """How far each score moves when each block of graphs in turn is left out."""
        kept = [blocks != block for block in np.unique(blocks)]
        found = {}
        for name, whole in scores.items() if len(kept) >= _FEWEST_BLOCKS else ():
            if whole is not None:
                values = [self.metric(name, predictions, rows) for rows in kept]
                if len(moved := [float(f"{v - whole:.4g}") for v in values if v is not None]) == len(kept):
                    found[name] = moved
        return found


def _pearson(first: np.ndarray, second: np.ndarray) -> float:
    return np.corrcoef(first, second)[0, 1] if np.ptp(first) else math.nan


def within(labels: np.ndarray, guess: np.ndarray, share: float) -> float:
    """The share of guesses that are off by at most `share` of their label."""
    limit = share * (1 + 1e-9)  # in floating point, 1.1 is slightly more than 10% above 1
    return float((np.abs(guess - labels) <= limit * np.abs(labels)).mean()) if labels.all() else math.nan


def ndcg(merit: np.ndarray, guess: np.ndarray, k: int) -> float:
    """NDCG with linear gain, counted from the worst label."""
    gain = merit - merit.min()
    discount = 1 / np.log2(np.arange(2, min(k, len(gain)) + 2))
    ideal = np.sort(gain)[::-1][:k] @ discount
    return float(_expected_in_order(gain, guess)[:k] @ discount / ideal) if ideal else math.nan


def precision(merit: np.ndarray, guess: np.ndarray, k: int) -> float:
    """The share of the k best guesses whose label is at least as good as the k-th best label."""
    hit = merit >= np.sort(merit)[-min(k, len(merit))]
    return math.nan if hit.all() else float(_expected_in_order(hit, guess)[:k].mean())


def regret(merit: np.ndarray, guess: np.ndarray, k: int) -> float:
    """How far the best label among the k best guesses falls short of the best label of all."""
    if len(merit) <= k or not np.ptp(merit):
        return math.nan
    shortfall, last = merit.max() - merit, np.sort(guess)[-k]
    sure, tied = shortfall[guess > last], np.sort(shortfall[guess == last])
    # The places left are drawn from the tied guesses. Each is the best drawn if all before it were missed.
    drawn = np.minimum((k - len(sure)) / np.arange(len(tied), 0, -1), 1)
    missed = np.cumprod(np.concatenate([[1], 1 - drawn[:-1]]))
    return float((missed * drawn) @ np.minimum(tied, sure.min(initial=math.inf)))


def finite_or_none(value: float | None) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None


def _expected_in_order(values: np.ndarray, guess: np.ndarray) -> np.ndarray:
    """`values` from the best guess to the worst, with tied guesses sharing their mean."""
    _, tie, counts = np.unique(-guess, return_inverse=True, return_counts=True)
    return np.repeat(np.bincount(tie, weights=values) / counts, counts)
