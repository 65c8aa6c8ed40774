"""The outcome of one check, and the arithmetic that decides whether a reference is met."""

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Check:
    name: str
    status: Literal["passed", "failed", "skipped"]
    detail: str = ""
    plugin: str = ""
    """This field and those below are set only by `verify`, which compares a number with a reference."""
    kind: str = ""
    """`parity`, `published` or `measurement`."""
    source: str = ""
    expected: float | None = None
    measured: float | None = None
    tolerance: float | None = None


_ROUNDING = 0.0005  # published figures have three decimals


def largest_gap(ours: Mapping[str, float], theirs: Mapping[str, float], tolerance: float) -> float:
    """The largest difference between two sets of model outputs, over the graphs that the plugin scored."""
    if missing := ours.keys() - theirs.keys():
        raise ValueError(
            f"The upstream gave no output for {len(missing):,} of the graphs that the plugin scores."
        )
    gaps = [abs(value - theirs[name]) for name, value in ours.items()]
    if not all(map(math.isfinite, gaps)):
        raise ValueError("The outputs are not finite.")
    if max(ours.values()) - min(ours.values()) <= tolerance:
        raise ValueError(
            "The outputs vary by less than the tolerance, so their agreement would show nothing."
        )
    return max(gaps)


def seed_tolerance(values: Sequence[float], seed_sd: float | None) -> float:
    """Half the 95% interval of the mean over seeds: normal for a known spread, else Student's."""
    from scipy import stats

    if seed_sd is not None:
        half = stats.norm.ppf(0.975) * seed_sd
    elif len(values) >= 3:
        half = stats.t.ppf(0.975, len(values) - 1) * statistics.stdev(values)
    else:
        raise ValueError("A published figure needs three seeds or a seed_sd, to derive a tolerance from.")
    return float(half / math.sqrt(len(values)) + _ROUNDING)
