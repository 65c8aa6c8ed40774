"""Which graphs are trained on and which are scored."""

from dataclasses import dataclass, field

import numpy as np

from gnnswap.data.graphs import Dataset
from gnnswap.errors import GnnswapError, InputError

PARTS = ("train", "validation", "test")


@dataclass(frozen=True, eq=False)
class Split:
    """Positions in a data set. The order of `train` is kept, as batch order depends on it."""

    train: np.ndarray
    test: np.ndarray
    validation: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))

    def __post_init__(self) -> None:
        for part in PARTS:
            object.__setattr__(self, part, np.asarray(getattr(self, part), np.int64))


def train_count(size: int | float, pool: int) -> int:
    """The number of graphs that a `train_size` takes from a training pool."""
    count = size if isinstance(size, int) else int(round(size * pool, 6))
    if not 2 <= count <= pool:
        raise InputError(
            f"train_size={size} asks for {count:,} training graphs; 2 to {pool:,} are possible. "
            "Choose another --train-size."
        )
    return count


def random_split(graphs: int, size: int | float, seed: int) -> Split:
    """Train on `size` of all the graphs and score the rest. At one seed, smaller sets nest in larger."""
    order = np.random.default_rng(seed).permutation(graphs)
    count = train_count(size, graphs)
    return Split(order[:count], np.sort(order[count:]))


def settle(proposed: Split, dataset: Dataset, size: int | float, seed: int) -> Split:
    """`proposed`, unless the data set has a split or group column of its own."""
    rng = np.random.default_rng(seed)
    if "split" in dataset.columns:
        pool, validation, test = (np.flatnonzero(dataset.columns["split"] == part) for part in PARTS)
        return Split(rng.permutation(pool)[: train_count(size, len(pool))], test, validation)
    if "group" not in dataset.columns:
        return proposed
    names, group = np.unique(dataset.columns["group"], return_inverse=True)
    if len(names) < 2:
        raise InputError("All the graphs are in one group, so none could be held out.")
    # Whole groups are taken until they cover the proposed training size. At least one is left to score.
    turn = rng.permutation(len(names))[group]
    wanted = len(proposed.train) + len(proposed.validation)
    taken = min(int(np.searchsorted(np.cumsum(np.bincount(turn)), wanted)) + 1, len(names) - 1)
    pool = rng.permutation(np.flatnonzero(turn < taken))[:wanted]
    held = len(proposed.validation) * len(pool) // wanted
    return Split(pool[held:], np.flatnonzero(turn >= taken), pool[:held])


def check_split(split: Split, dataset: Dataset) -> None:
    """Refuse a split whose score would mean nothing."""
    if len(split.train) < 2 or len(split.test) < 2:
        raise InputError(
            f"The split has {len(split.train)} graphs to train on and {len(split.test)} to score; "
            "each needs at least 2. Choose another --train-size."
        )
    seen = np.concatenate([split.train, split.validation])
    if np.isin(split.test, seen).any():
        raise GnnswapError("The plugin's split scores graphs that it also trains or validates on.")
    columns = dataset.columns
    if "split" in columns:
        kept = all((columns["split"][getattr(split, part)] == part).all() for part in PARTS)
    else:
        kept = (
            "group" not in columns or not np.isin(columns["group"][split.test], columns["group"][seen]).any()
        )
    if not kept:
        raise GnnswapError(
            "The plugin ignores the data set's own split or groups: pass it through run.settle()."
        )
