"""The statistics, as pure functions of numbers.

The t distribution comes from `scipy.special`: a large report makes thousands of tests, and `scipy.stats`
takes longer to check each call's arguments than the rest of the report takes in all.
"""

import bisect
import functools
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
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


@dataclass(frozen=True, eq=False)
class Luck:
    """How one score depends on which graphs are in the data set."""

    scored: np.ndarray
    """A mask of the blocks that hold a scored graph."""
    shifts: np.ndarray | None
    """How far the score moves when each block is left out. `None` if too few blocks were scored."""

    def __sub__(self, other: "Luck") -> "Luck":
        known = self.shifts is not None and other.shifts is not None
        return Luck(self.scored | other.scored, np.subtract(self.shifts, other.shifts) if known else None)  # type: ignore[arg-type]


@dataclass(frozen=True)
class Noise:
    """The variance of a mean over seeds, in its parts. docs/explanation/statistics.md has the formulas."""

    seeds: float
    """From training and from the split. More seeds shrink it."""
    units: float
    """The number of independent observations: seeds or, where few groups are scored, test sets."""
    total: float = 0.0
    """The jackknife variance of the mean over seeds."""
    rest: float = 0.0
    """The part of `total` that differs between seeds, and so is in `seeds` already."""
    blocks: int = 0
    most_units: float = math.inf

    @property
    def graphs(self) -> float:
        """From which graphs are in the data. All seeds share it."""
        return max(self.total - self.rest, 0.0)

    @property
    def error(self) -> float:
        return math.sqrt(self.seeds + self.graphs)

    @property
    def degrees(self) -> float:
        """Satterthwaite's degrees of freedom."""
        least = self.units - 1
        if not self.graphs:
            return least
        seeds, total, rest = (part / self.error**2 for part in (self.seeds, self.total, self.rest))
        return max(least, 1 / (seeds**2 / least + (total**2 + rest**2 / least) / (self.blocks - 1)))

    def at(self, units: int) -> "Noise":
        """What to expect with this many observations."""
        share = self.units / units
        return Noise(
            self.seeds * share, units, self.graphs + self.rest * share, self.rest * share, self.blocks
        )


@dataclass(frozen=True)
class Estimate:
    n: int
    mean: float
    sd: float | None
    noise: Noise | None = None
    this_data_only: bool = True
    """The noise leaves out the luck of which graphs are in the data, as the runs did not record it."""

    @property
    def margin(self) -> float | None:
        """Half the width of the 95% interval. `None` where the values give no measure of their noise."""
        if self.noise is None or not self.noise.error or self.noise.units < 2:
            return None
        return _critical(self.noise.degrees, ALPHA) * self.noise.error

    @property
    def interval(self) -> tuple[float, float] | None:
        return None if self.margin is None else (self.mean - self.margin, self.mean + self.margin)


@dataclass(frozen=True)
class PairedTest:
    difference: Estimate
    p: float | None
    """Two-sided and uncorrected. `None` where no test is possible."""


def estimate(values: Sequence[float], lucks: Sequence[Luck] = (), scale: float | None = None) -> Estimate:
    """The mean of one value for each seed. With each one's `Luck`, it speaks of graphs like these.

    `scale` is the size of the numbers that `values` were computed from, if not their own.
    """
    n, mean = len(values), math.fsum(values) / len(values)
    if n == 1:
        return Estimate(n, mean, None, None, not lucks)
    rounding = _ROUNDING * (abs(mean) if scale is None else scale)
    sd = _sd(values, rounding)
    noise = Noise(sd**2 / n, n)
    if any(luck.shifts is None for luck in lucks):
        mean, noise = _over_test_sets(values, lucks, rounding)
    elif lucks:
        noise = _with_jackknife(noise, lucks, rounding)
    return Estimate(n, mean if sd or abs(mean) > rounding else 0.0, sd, noise, not lucks)


def _sd(values: Sequence[float], rounding: float) -> float:
    mean = math.fsum(values) / len(values)
    sd = math.sqrt(math.fsum((value - mean) ** 2 for value in values) / max(len(values) - 1, 1))
    return sd if sd > rounding else 0.0


def _with_jackknife(noise: Noise, lucks: Sequence[Luck], rounding: float) -> Noise:
    shifts = np.array([luck.shifts for luck in lucks])[:, np.any([luck.scored for luck in lucks], axis=0)]
    seeds, blocks = shifts.shape
    centred = shifts - shifts.mean(axis=1, keepdims=True)
    shared, factor = centred.mean(axis=0), (blocks - 1) / blocks
    total = factor * float(shared @ shared)
    rest = factor * float(((centred - shared) ** 2).sum()) / (seeds * (seeds - 1))
    return replace(noise, total=total, rest=rest, blocks=blocks) if total > rounding**2 else noise


def _over_test_sets(values: Sequence[float], lucks: Sequence[Luck], rounding: float) -> tuple[float, Noise]:
    """Seeds that scored the same groups are one observation, and test sets that overlap count for less."""
    by_set: dict[bytes, list[float]] = defaultdict(list)
    for value, luck in zip(values, lucks, strict=True):
        by_set[luck.scored.tobytes()].append(value)
    means = [math.fsum(each) / len(each) for each in by_set.values()]
    masks = np.array([np.frombuffer(mask, bool) for mask in by_set])
    size = masks.sum() / len(masks)
    units = round(float(masks.any(axis=0).sum() / size), 9)
    # Once a test set has come round again, there is no new one left.
    most = units if len(means) < len(values) else masks.shape[1] / size
    # The models also share most of their training groups. This is half of Nadeau and Bengio's allowance for
    # that, which holds about 5% in benchmarks/verdict_rates.py.
    overlap = min(size / max(masks.shape[1] - size, 1), 1) / 2
    variance = _sd(means, rounding) ** 2 * (1 / units + overlap)
    return math.fsum(means) / len(means), Noise(variance, units, most_units=most)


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


def paired_test(first: Sequence[float], second: Sequence[float], lucks: Sequence[Luck] = ()) -> PairedTest:
    """The paired t test of `first - second`. `lucks` are those of the differences.

    Without them it is `scipy.stats.ttest_rel`, wherever the differences vary. Equal scores give 1. A constant
    gap, which coarse metrics produce by chance, gets the exact sign test. It gets no test if the scores
    themselves ignore the seed, as such seeds are one observation repeated.
    """
    scale = max(map(abs, (*first, *second)))
    difference = estimate([a - b for a, b in zip(first, second, strict=True)], lucks, scale)
    noise = difference.noise
    if noise is None or noise.units < FEWEST_SEEDS:
        return PairedTest(difference, None)
    if noise.error:
        return PairedTest(
            difference, 2 * float(special.stdtr(noise.degrees, -abs(difference.mean) / noise.error))
        )
    if not difference.mean:
        return PairedTest(difference, 1.0)
    return PairedTest(difference, 2.0 ** (1 - noise.units) if estimate(first, (), scale).sd else None)


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjusted p values, in the order given."""
    adjusted, highest = [1.0] * len(p_values), 0.0
    for step, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, (len(p_values) - step) * p_values[index])
        adjusted[index] = min(1.0, highest)
    return adjusted


def power(gap: float, noise: Noise, alpha: float) -> float:
    """The chance that the paired test finds a true `gap`, with the right sign."""
    missed = float(special.nctdtr(noise.degrees, gap / noise.error, _critical(noise.degrees, alpha)))
    return 1.0 if math.isnan(missed) else 1 - missed  # NaN stands for an underflow, far in the tail


def seeds_needed(difference: Estimate, comparisons: int) -> float | None:
    """The seeds that would find this gap four times in five, if it is real and as large as it looks.

    `MOST_SEEDS + 1` stands for any larger number, and infinity for a gap that only more graphs can settle.
    """
    noise, gap, alpha = difference.noise, abs(difference.mean), ALPHA / comparisons
    if not (gap and noise):
        return None
    fewest = math.floor(noise.units) + 1
    if noise.error:
        more = range(fewest, MOST_SEEDS + 1)
        needed = fewest + bisect.bisect_left(
            more, POWER, key=lambda seeds: power(gap, noise.at(seeds), alpha)
        )
    else:
        needed = max(fewest, math.floor(2 - math.log2(alpha)))
    hopeless = needed > MOST_SEEDS and noise.graphs and power(gap, noise.at(10**9), alpha) < POWER
    return math.inf if hopeless or needed > noise.most_units else max(needed, difference.n + 1)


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


@functools.lru_cache(4096)
def _critical(degrees: float, alpha: float) -> float:
    return float(special.stdtrit(degrees, 1 - alpha / 2))
