"""How the columns of a user's file became features, which a model must repeat for new graphs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np


@dataclass(frozen=True)
class Column:
    """A number, which takes one feature, or a category, which takes one for each of its values."""

    name: str
    categories: tuple[str, ...] = ()
    unit: str = ""
    """What the file wrote beside each number."""
    untrained: tuple[str, ...] = ()
    """In a model: the categories that no training graph had."""
    constant: float | None = None
    """In a model: the number, if all the training graphs had the same one."""

    @property
    def width(self) -> int:
        return len(self.categories) or 1

    @property
    def trained(self) -> list[str]:
        return [category for category in self.categories if category not in self.untrained]


def total_width(columns: Sequence[Column]) -> int:
    return sum(column.width for column in columns)


def blocks(columns: Sequence[Column], features: np.ndarray) -> Iterator[tuple[Column, np.ndarray]]:
    """Each column with its part of `features`, counted from the left."""
    start = 0
    for column in columns:
        yield column, features[:, start : start + column.width]
        start += column.width


def as_trained(columns: Sequence[Column], features: np.ndarray) -> tuple[Column, ...]:
    """`columns`, marked with what these training features do not show of them."""
    marked = []
    for column, block in blocks(columns, features):
        if column.categories:
            untrained = tuple(column.categories[at] for at in np.flatnonzero(~block.any(axis=0)))
            marked.append(replace(column, untrained=untrained))
        else:
            values = np.unique(block).tolist()
            marked.append(replace(column, constant=values[0] if len(values) == 1 else None))
    return tuple(marked)
