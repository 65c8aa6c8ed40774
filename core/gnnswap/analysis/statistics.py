"""The statistics, as pure functions of numbers.

The t distribution comes from `scipy.special`: a large report makes thousands of tests, and `scipy.stats`
takes longer to check each call's arguments than the rest of the report takes in all.
"""

import bisect
import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

ALPHA = 0.05
POWER = 0.8
FEWEST_SEEDS = 3
MOST_SEEDS = 1000
"""`seeds_needed` looks no further."""

_ROUNDING = 1e-9
"""A spread below this share of the scores is rounding error, not seed noise."""


@dataclass(frozen=True)
class Estimate:
    n: int
    mean: float
    sd: float | None
    margin: float | None
    """Half the width of the 95% t interval. `None` where the values give no measure of their noise."""

    @property
    def interval(self) -> tuple[float, float] | None:
        return None if self.margin is None else (self.mean - self.margin, self.mean + self.margin)


@dataclass(frozen=True)
class PairedTest:
    difference: Estimate
    p: float | None
    """Two-sided and uncorrected. `None` where no test is possible."""


def estimate(values: Sequence[float], scale: float | None = None) -> Estimate:
    """`scale` is the size of the numbers that `values` were computed from, if not their own."""
    n = len(values)
    mean = math.fsum(values) / n
    if n == 1:
        return Estimate(n, mean, None, None)
    sd = math.sqrt(math.fsum((value - mean) ** 2 for value in values) / (n - 1))
    rounding = _ROUNDING * (abs(mean) if scale is None else scale)
    if sd <= rounding:
        return Estimate(n, mean if abs(mean) > rounding else 0.0, 0.0, None)
    return Estimate(n, mean, sd, _critical(n - 1, ALPHA) * sd / math.sqrt(n))


def adjusted_means(rows: Sequence[Mapping[Any, float]]) -> list[float]:
    """What each row would average over all the seeds, by least squares on score = row + seed.

    A row that ran only the easy seeds is not flattered by them. Where all ran the same, these are the means.
    """
    means = [math.fsum(row.values()) / len(row) for row in rows]
    seeds = list(dict.fromkeys(seed for row in rows for seed in row))
    if all(len(row) == len(seeds) for row in rows):
        return means
    ran = np.array([[seed in row for seed in seeds] for row in rows], float)
    residuals = ran * (np.array([[row.get(seed, 0.0) for seed in seeds] for row in rows]).T - means).T
    shares = ran / ran.sum(axis=0)
    # The normal equations with the seeds eliminated. Rows that no shared seed links are left as they are.
    shifts = np.linalg.lstsq(
        np.diag(ran.sum(axis=1)) - shares @ ran.T, -shares @ residuals.sum(axis=0), 1e-10
    )[0]
    seed_effects = (shares * (residuals - shifts[:, None])).sum(axis=0)
    return (means + shifts + seed_effects.mean()).tolist()


def paired_test(first: Sequence[float], second: Sequence[float]) -> PairedTest:
    """The paired t test of `first - second`, as `scipy.stats.ttest_rel` wherever the differences vary.

    Where they do not, that gives NaN or 0. Here equal scores give 1. A constant gap, which coarse metrics
    produce by chance, gets the exact sign test; or no test if the scores themselves ignore the seed, as
    such seeds are one observation repeated.
    """
    scale = max(map(abs, (*first, *second)))
    difference = estimate([a - b for a, b in zip(first, second, strict=True)], scale)
    n = difference.n
    if n < FEWEST_SEEDS:
        return PairedTest(difference, None)
    if difference.sd:
        t = abs(difference.mean) * math.sqrt(n) / difference.sd
        return PairedTest(difference, 2 * float(special.stdtr(n - 1, -t)))
    if not difference.mean:
        return PairedTest(difference, 1.0)
    return PairedTest(difference, 2.0 ** (1 - n) if estimate(first, scale).sd else None)


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjusted p values, in the order given."""
    adjusted, highest = [1.0] * len(p_values), 0.0
    for step, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, (len(p_values) - step) * p_values[index])
        adjusted[index] = min(1.0, highest)
    return adjusted


def power(effect: float, seeds: int, alpha: float) -> float:
    """The chance that the paired test finds, with the right sign, a true gap of `effect` paired sd."""
    missed = float(special.nctdtr(seeds - 1, effect * math.sqrt(seeds), _critical(seeds - 1, alpha)))
    return 1.0 if math.isnan(missed) else 1 - missed  # NaN stands for an underflow, far in the tail


def seeds_needed(difference: Estimate, comparisons: int) -> int | None:
    """The seeds that would find this gap four times in five, if it is real and as large as it looks.

    `MOST_SEEDS + 1` stands for any larger number.
    """
    if not difference.mean:
        return None
    alpha = ALPHA / comparisons
    if not difference.sd:
        return max(difference.n + 1, math.floor(2 - math.log2(alpha)))
    effect = abs(difference.mean) / difference.sd
    fewest = difference.n + 1
    more = range(fewest, MOST_SEEDS + 1)
    return fewest + bisect.bisect_left(more, POWER, key=lambda seeds: power(effect, seeds, alpha))


def ranks(merits: Sequence[float]) -> list[float]:
    """1 for the highest. Equal values share the mean of their places."""
    ordered = sorted(-merit for merit in merits)
    return [(bisect.bisect_left(ordered, -m) + bisect.bisect_right(ordered, -m) + 1) / 2 for m in merits]


def pareto_front(costs: Sequence[float], merits: Sequence[float]) -> list[int]:
    """The points that no other matches on both counts and betters on one, from the cheapest."""
    front: list[int] = []
    for index in sorted(range(len(costs)), key=lambda i: (costs[i], -merits[i])):
        last = front[-1] if front else index
        if merits[index] > merits[last] or (costs[index], merits[index]) == (costs[last], merits[last]):
            front.append(index)
    return front


@functools.cache
def _critical(degrees: int, alpha: float) -> float:
    return float(special.stdtrit(degrees, 1 - alpha / 2))
