"""Numbers and lists of names as a reader wants them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from gnnswap.report.statistics import MOST_SEEDS, Estimate
from gnnswap.text import terminal_text

_MOST_DECIMALS = 8
_LARGEST_PLAIN = 1e7


@dataclass(frozen=True)
class Precision:
    """One number of decimals for all the scores of a task."""

    decimals: int

    @classmethod
    def of(cls, scores: Sequence[Estimate], differences: Sequence[Estimate] = ()) -> "Precision":
        """Three figures of the first score, and up to three more if the margins are that small.

        The first is the best, and so not that of a layer that diverged.
        """
        size = next((abs(score.mean) for score in scores if score.mean), 0.5)
        decimals = 2 - math.floor(math.log10(size))
        if margins := [each.margin for each in (*scores, *differences) if each.margin]:
            decimals = min(max(decimals, -math.floor(math.log10(min(margins)))), decimals + 3)
        return cls(max(decimals, 0))

    def plain(self, value: float, sign: str = "") -> str:
        if self.decimals > _MOST_DECIMALS or abs(value) >= _LARGEST_PLAIN:
            return f"{value:{sign}.2e}"
        return f"{value:{sign}.{self.decimals}f}"

    def with_margin(self, estimate: Estimate | None, sign: str = "") -> str:
        if estimate is None:
            return ""
        margin = "" if estimate.margin is None else f" ±{self.plain(estimate.margin)}"
        return self.plain(estimate.mean, sign) + margin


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


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Iterable[object]) -> str:
    *others, last = map(str, names)
    return f"{', '.join(others)} and {last}" if others else last


def one_line(text: str) -> str:
    """Printable in any format: control characters, and a file name's undecodable bytes, are spelt out."""
    if text.isprintable():
        return text
    return terminal_text(text).replace("\n", "\\n").encode(errors="backslashreplace").decode()
