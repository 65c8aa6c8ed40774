"""How many decimals of a task's scores are worth printing."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from gnnswap.analysis.statistics import Estimate

_MOST_DECIMALS = 8
_LARGEST_PLAIN = 1e7


@dataclass(frozen=True)
class Precision:
    """One number of decimals for all the scores of a task."""

    decimals: int

    @classmethod
    def of(cls, scores: Sequence[Estimate], differences: Sequence[Estimate] = ()) -> "Precision":
        """Three figures of the first score, and up to three more if the margins are that small.

        The first score is the best one, so a layer that diverged cannot set the scale.
        """
        size = next((abs(score.mean) for score in scores if score.mean), 0.5)
        decimals = 2 - math.floor(math.log10(size))
        if margins := [each.margin for each in (*scores, *differences) if each.margin]:
            decimals = min(max(decimals, -math.floor(math.log10(min(margins)))), decimals + 3)
        return cls(max(decimals, 0))

    def plain(self, value: float, sign: str = "") -> str:
        """A value that rounds to zero has no sign."""
        exponent = self.decimals > _MOST_DECIMALS or abs(value) >= _LARGEST_PLAIN
        text = format(value, f"{sign}.2e" if exponent else f"{sign}.{self.decimals}f")
        return text if float(text) else text.lstrip("+-")

    def at_least(self, value: float) -> str:
        """Rounded up, for a bound."""
        text = self.plain(value)
        step = 10.0 ** (int(text.partition("e")[2]) - 2 if "e" in text else -self.decimals)
        return text if float(text) >= value else self.plain(float(text) + step)

    def with_margin(self, estimate: Estimate | None, sign: str = "") -> str:
        if estimate is None:
            return ""
        margin = "" if estimate.margin is None else f" ±{self.plain(estimate.margin)}"
        return self.plain(estimate.mean, sign) + margin
