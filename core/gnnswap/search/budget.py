"""How much searching fits into the time that the user allows."""

import math
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from gnnswap.errors import InputError
from gnnswap.search.rounds import Round

CANDIDATES = 4
DEFAULT_BUDGET = "10m"
SCORING = 3
"""A full run's overhead against a trial's. It also scores the test graphs and the baselines."""
_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_PART = r"(\d+\.?\d*|\.\d+)\s*(d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)\s*"
_USABLE = 0.9
"""The share of the budget that is planned. The rest is a margin for the estimates."""


@dataclass(frozen=True)
class Limits:
    seconds: float
    latency_ms: float
    start: float = field(default_factory=time.monotonic)

    @classmethod
    def of(cls, budget: str | float | None, latency_ms: float | None) -> "Limits":
        """`budget` is text such as `1h30m`, or seconds, or None for no limit."""
        text = f"{budget:f}s" if isinstance(budget, int | float) else str(budget).strip().lower()
        seconds = sum(float(count) * _SECONDS[unit[0]] for count, unit in re.findall(_PART, text))
        if text != "none" and not (re.fullmatch(f"(?:{_PART})+", text) and seconds):
            raise InputError(
                f"The budget is a time with its unit, such as 90s, 10m or 1h30m, or none; not {text!r}."
            )
        if latency_ms is not None and not latency_ms > 0:
            raise InputError(
                f"--max-latency is in milliseconds for a graph, so it must be above 0, not {latency_ms:g}."
            )
        return cls(seconds or math.inf, latency_ms or math.inf)

    @property
    def left(self) -> float:
        return self.start + self.seconds - time.monotonic()


@dataclass(frozen=True)
class Pace:
    """What a trial has shown of the time that runs take."""

    epoch_seconds: float
    """Of a typical layer, on all the training graphs."""
    overhead_seconds: float
    """Of a run, apart from its training."""
    epochs: int
    folds: int
    trained_share: float
    """The share of the training graphs that a trial trains on."""
    slots: int

    def seconds(self, runs: int, share: float) -> float:
        return math.ceil(runs / self.slots) * (
            self.overhead_seconds + share * self.epochs * self.epoch_seconds
        )


@dataclass(frozen=True)
class Effort:
    candidates: int
    rounds: Sequence[Round]
    """A round's `arms` counts the layers that go into it beside `upstream`."""
    seeds: int
    epochs: float = 1.0
    """The share of the recipe's epochs that a full run gets."""

    def search_seconds(self, pace: Pace, layers: int) -> float:
        total = 0.0
        for round in self.rounds:
            arms = (
                min(round.arms + 1, layers) * min(self.candidates, recipes_in(round))
                if round.arms
                else layers * self.candidates
            )
            total += pace.seconds(
                arms * min(round.folds, pace.folds), round.share * self.epochs * pace.trained_share
            )
        return total

    def confirm_seconds(self, pace: Pace) -> float:
        """Two layers at each seed."""
        return replace(pace, overhead_seconds=SCORING * pace.overhead_seconds).seconds(
            2 * self.seeds, self.epochs
        )


def recipes_in(round: Round) -> int:
    """For each layer. The first round favours what learns fast, so the next also has the host's recipe."""
    return 2 if round.share < 1 else 1


def choose_effort(pace: Pace, layers: int, candidates: int, seconds: float) -> Effort:
    """The most that fits. The search is cut first, then the seeds, and the epochs of the models last."""
    first, second, fewer = Round(1 / 9, 1), Round(1 / 3, 2, 5), min(candidates, 2)
    efforts = [
        # A round at full length adds about a fifth to the cost, so only a wider search gets one.
        *([Effort(candidates, (first, second, Round(1, 2, 2)), 5)] if candidates > CANDIDATES else []),
        Effort(candidates, (first, second), 5),
        Effort(candidates, (first, Round(1 / 3, 1, 3)), 4),
        Effort(fewer, (first, Round(1 / 3, 1, 2)), 3),
        least := Effort(1, (first,), 3),
    ]
    while least.epochs > 1 / pace.epochs:
        efforts.append(least := replace(least, epochs=max(least.epochs * 0.8, 1 / pace.epochs)))
    for effort in efforts:
        if (
            needed := effort.search_seconds(pace, layers) + effort.confirm_seconds(pace)
        ) <= _USABLE * seconds:
            return effort
    raise InputError(
        f"The budget is too small: even one epoch needs about {clock(needed / _USABLE)} more, "
        f"and {clock(max(seconds, 0))} are left. Raise --budget, or name fewer layers with --layer."
    )


def clock(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.2g} s" if seconds < 10 else f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
