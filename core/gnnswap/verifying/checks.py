"""A plugin's references as checks, and the arithmetic of their verdicts."""

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from gnnswap.runs.spec import Plan

Kind = Literal["parity", "published", "measurement"]
_ROUNDING = 0.0005  # published figures have three decimals


@dataclass(frozen=True)
class Check:
    plugin: str
    name: str
    kind: Kind
    source: str = ""
    expected: float | None = None
    tolerance: float | None = None
    metric: str = ""
    seed_sd: float | None = None
    plan: Plan | None = None
    unavailable: str = ""
    """Why it has no plan: it cannot run on this machine."""


@dataclass(frozen=True)
class Verdict:
    check: Check
    result: Literal["passed", "FAILED", "not run"]
    measured: float | None = None
    tolerance: float | None = None
    detail: str = ""


def judge(check: Check, measured: float, tolerance: float, detail: str = "") -> Verdict:
    assert check.expected is not None
    if not math.isfinite(measured):
        return Verdict(check, "FAILED", None, tolerance, f"The measured value is {measured}.")
    within = abs(measured - check.expected) <= tolerance
    return Verdict(check, "passed" if within else "FAILED", measured, tolerance, detail)


def largest_gap(ours: Mapping[str, float], theirs: Mapping[str, float], tolerance: float) -> float:
    """Between two sets of model outputs, over every graph that the plugin scored."""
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
