"""The core's metrics, as pure functions of labels and predictions.

Top-k metrics are expectations over the ways of breaking tied predictions, so the order of the rows
never matters. A metric that is undefined is `None`.
"""

import math
import warnings

import numpy as np
from scipy import stats

HIGHER_IS_BETTER = {
    "kendall_tau": True,
    "spearman": True,
    "mae": False,
    "mape": False,
    "rmse": False,
    "r2": True,
    "ndcg_at_10": True,
    "precision_at_10": True,
    "precision_at_1pct": True,
    "precision_at_5pct": True,
}


def score(labels: np.ndarray, predictions: np.ndarray, higher_is_better: bool) -> dict[str, float | None]:
    """Every metric, over all the predictions at once."""
    errors = predictions - labels
    sign = 1 if higher_is_better else -1
    merit, guess = sign * labels, sign * predictions
    with warnings.catch_warnings(action="ignore"):  # undefined values come out as NaN or infinity
        values = {
            "kendall_tau": stats.kendalltau(labels, predictions).statistic,
            "spearman": stats.spearmanr(labels, predictions).statistic,
            "mae": np.abs(errors).mean(),
            "mape": np.abs(errors / labels).mean(),
            "rmse": np.sqrt((errors**2).mean()),
            "r2": 1 - (errors**2).mean() / labels.var() if np.ptp(labels) else math.nan,
            "ndcg_at_10": ndcg(merit, guess, 10),
            "precision_at_10": precision(merit, guess, 10),
            "precision_at_1pct": precision(merit, guess, max(1, len(labels) // 100)),
            "precision_at_5pct": precision(merit, guess, max(1, len(labels) // 20)),
        }
    return {name: finite_or_none(value) for name, value in values.items()}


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


def finite_or_none(value: float | None) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None


def _expected_in_order(values: np.ndarray, guess: np.ndarray) -> np.ndarray:
    """`values` from the best guess to the worst, with tied guesses sharing their mean."""
    _, tie, counts = np.unique(-guess, return_inverse=True, return_counts=True)
    return np.repeat(np.bincount(tie, weights=values) / counts, counts)
