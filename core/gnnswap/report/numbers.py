"""Numbers rounded for a reader."""

import math

from gnnswap.analysis.statistics import MOST_SEEDS


def figures(value: float | None, count: int = 2) -> str:
    """At least `count` significant figures, with no exponent."""
    if not value:
        return "" if value is None else "0"
    return f"{value:.{max(0, count - 1 - math.floor(math.log10(abs(value))))}f}"


def parameter_count(count: int | None) -> str:
    if count is None or count < 1000:
        return "" if count is None else str(count)
    return f"{figures(count / 1e3, 3)}k" if count < 999_500 else f"{figures(count / 1e6, 3)}M"


def p_value(p: float | None) -> str:
    """Rounded down, so that a value just under the threshold does not read as 0.050."""
    return "" if p is None else "<0.001" if p < 0.001 else f"{math.floor(p * 1000 + 1e-9) / 1000:.3f}"


def seed_count(needed: int | None) -> str:
    return "" if needed is None else f"over {MOST_SEEDS}" if needed > MOST_SEEDS else f"about {needed}"
