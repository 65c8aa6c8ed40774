"""The core's metrics by name, for code that must not wait for scipy."""

from collections.abc import Mapping
from types import MappingProxyType

METRICS: Mapping[str, bool] = MappingProxyType(
    {
        **dict.fromkeys(("kendall_tau", "spearman"), True),
        **dict.fromkeys(("mae", "mape", "rmse"), False),
        **dict.fromkeys(("r2", "within_10pct", "ndcg_at_10", "precision_at_10"), True),
        **dict.fromkeys(("precision_at_1pct", "precision_at_5pct"), True),
        "regret_at_10": False,
    }
)
"""Whether higher is better."""
