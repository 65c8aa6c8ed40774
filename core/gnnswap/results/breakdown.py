"""A run's scores on parts of its scored graphs, as a record stores them.

Most reports never look at these, so each row of numbers is one string, which is parsed on use.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

By = Literal["size", "group"]
FEWEST_GRAPHS = 10
"""A part with fewer scored graphs has no score."""
_UNDEFINED = "-"


class Cell(NamedTuple):
    graphs: int
    score: float | None
    groups: int | None = None
    """For a mean within groups: how many it is over."""


@dataclass(frozen=True)
class Parts:
    names: tuple[str, ...]
    """The same in every run on a data set."""
    pooled: int
    """How many smaller groups form one more part, which follows the named ones."""
    graphs: str
    """The number of scored graphs in each part."""
    scores: dict[str, str]
    """By metric, the score of each part."""
    within: dict[str, str]
    """By metric: the mean of the groups' own scores, the number of those groups, and of their graphs."""

    @classmethod
    def of(
        cls,
        names: Sequence[str],
        pooled: int,
        graphs: Sequence[int],
        scores: Mapping[str, Sequence[float | None]],
        within: Mapping[str, Cell],
    ) -> "Parts":
        return cls(
            tuple(names),
            pooled,
            _text(graphs),
            {metric: _text(values) for metric, values in scores.items()},
            {metric: _text([cell.score, cell.groups, cell.graphs]) for metric, cell in within.items()},
        )

    def cells(self, metric: str) -> list[Cell]:
        """One for each part. Damaged text raises a `ValueError`."""
        counts, scores = [*map(int, self.graphs.split())], [*map(_score, self.scores[metric].split())]
        if not len(counts) == len(scores) == len(self.names) + bool(self.pooled):
            raise ValueError("each part needs one count and one score")
        return [*map(Cell, counts, scores)]

    def within_groups(self, metric: str) -> Cell | None:
        if metric not in self.within:
            return None
        score, groups, graphs = self.within[metric].split()
        return Cell(int(graphs), _score(score), int(groups))


def _text(values: Iterable[float | None]) -> str:
    return " ".join(_UNDEFINED if v is None else str(v) if isinstance(v, int) else f"{v:.5g}" for v in values)


def _score(text: str) -> float | None:
    return None if text == _UNDEFINED or not math.isfinite(value := float(text)) else value
