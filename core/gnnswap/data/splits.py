"""Which graphs are trained on and which are scored."""

import zlib
from dataclasses import dataclass, field, replace

import numpy as np

from gnnswap.data.graphs import Dataset
from gnnswap.errors import GnnswapError, InputError

PARTS = ("train", "validation", "test")
_FEWEST = 2
_MANY_GROUPS = 8
_SCORING_SEED = 2**32  # no run's seed, whose first graphs would be the ones trained on
_FEWEST_FOLDS, _MOST_FOLDS = 5, 20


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


def settle(proposed: Split, dataset: Dataset, size: int | float, seed: int, turn: int | None = None) -> Split:
    """`proposed`, unless the data set has a split column, or groups that `proposed` would cut.

    Where only a few groups would be held out, `turn` says which, so that seeds rotate through them.
    The test set is then cut to the data set's `most_scored`.
    """
    split = _by_columns(proposed, dataset, size, seed, turn)
    if dataset.most_scored is None:
        return split
    # One order serves every seed and training size, so that their test sets overlap as far as they can.
    order = np.random.default_rng(_SCORING_SEED).permutation(len(dataset))
    return replace(split, test=np.sort(order[np.isin(order, split.test)][: dataset.most_scored]))


def _by_columns(proposed: Split, dataset: Dataset, size: int | float, seed: int, turn: int | None) -> Split:
    if "split" in dataset.columns:
        pool, validation, test = (np.flatnonzero(dataset.columns["split"] == part) for part in PARTS)
        train = np.random.default_rng(seed).permutation(pool)[: train_count(size, len(pool))]
        return Split(train, test, validation)
    if "group" in dataset.columns:
        if turn is not None and (
            folds := _group_folds(proposed, dataset.columns["group"], dataset.most_scored)
        ):
            return _holding_out(folds[turn % len(folds)], proposed, dataset.columns["group"])
        return _around_groups(proposed, dataset.columns["group"])
    return proposed


def _group_folds(proposed: Split, groups: np.ndarray, most_scored: int | None) -> list[np.ndarray]:
    """Disjoint test sets of whole groups. There are none if a random draw would hold out many groups."""
    _, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    spare = len(groups) - len(proposed.train) - len(proposed.validation)
    spare = min(spare, most_scored or spare)
    if len(sizes) * spare / len(groups) >= _MANY_GROUPS or len(sizes) > _MANY_GROUPS * _MOST_FOLDS:
        return []
    # A group with most of the graphs is always trained on.
    small = [at for at in np.argsort(-sizes, kind="stable") if sizes[at] <= max(len(groups) / 2, spare)]
    folds: list[list[int]] = []
    # The fewest folds that each leave enough graphs to train on; failing that, as many as there can be.
    for count in range(2, min(len(small), _MOST_FOLDS) + 1):
        members: list[list[int]] = [[] for _ in range(count)]
        for at in small:
            min(members, key=lambda fold: sizes[fold].sum()).append(at)
        totals = [sizes[fold].sum() for fold in members]
        if min(totals) >= _FEWEST:
            folds = members
            if count >= _FEWEST_FOLDS and max(totals) <= spare:
                break
    return [np.flatnonzero(np.isin(group, fold)) for fold in folds]


def _holding_out(test: np.ndarray, proposed: Split, groups: np.ndarray) -> Split:
    """Train and validate on other graphs: first those of `proposed`, in its order."""
    seen = np.concatenate([proposed.train, proposed.validation])
    rest = np.random.default_rng(zlib.crc32(seen.tobytes())).permutation(
        np.setdiff1d(np.arange(len(groups)), seen)
    )
    queue = np.concatenate([seen, rest])
    return _with_validation(queue[~np.isin(queue, test)][: len(seen)], test, proposed, groups)


def _with_validation(pool: np.ndarray, test: np.ndarray, proposed: Split, order: np.ndarray) -> Split:
    """Validation takes the pool's last groups by `order`, so at most one is shared with training."""
    count = len(proposed.validation) * len(pool) // max(len(proposed.train) + len(proposed.validation), 1)
    held = np.isin(pool, pool[np.argsort(order[pool], kind="stable")][len(pool) - count :])
    return Split(pool[~held], test, pool[held])


def _around_groups(proposed: Split, groups: np.ndarray) -> Split:
    """The split nearest to `proposed` that scores no group it has seen, at the same training size.

    A group follows its first graph. Nothing else is drawn, so folds still differ, and a split that an
    option pins is the same at every seed.
    """
    _, first, group, sizes = np.unique(groups, return_index=True, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        raise InputError("All the graphs are duplicates or in one group, so none could be held out.")
    seen = np.concatenate([proposed.train, proposed.validation])
    spare = np.setdiff1d(np.arange(len(groups)), np.concatenate([seen, proposed.test]))
    rng = np.random.default_rng(zlib.crc32(seen.tobytes()))
    queue = np.concatenate([seen, rng.permutation(spare), rng.permutation(proposed.test)])
    turn = np.empty(len(groups), np.int64)
    turn[queue] = np.arange(len(queue))

    order = np.argsort(turn[first])
    taken = np.isin(group, order[_take(sizes[order].tolist(), len(seen))])
    pool = queue[taken[queue]][: len(seen)]
    test = np.flatnonzero(~taken & ~np.isin(first, spare)[group])
    if len(test) < max(_FEWEST, len(proposed.test) // 2):  # with few groups, most may start in the spare pool
        test = np.flatnonzero(~taken)
    return _with_validation(pool, test, proposed, turn[first][group])


def _take(sizes: list[int], wanted: int) -> list[int]:
    """Early groups that hold exactly `wanted` graphs; failing that, more; failing that, fewer."""
    taken, room = [], wanted
    for position, size in enumerate(sizes):
        if size <= room:
            taken.append(position)
            room -= size
    if not room:
        return taken
    # Start from all of them, and give back from the end each group that is not needed.
    taken, total = [], sum(sizes)
    left = 0
    for position in reversed(range(len(sizes))):
        if total - left - sizes[position] >= wanted:
            left += sizes[position]
        else:
            taken.append(position)
    for position in list(taken):
        if left < _FEWEST and 2 * sizes[position] <= total:
            taken.remove(position)
            left += sizes[position]
    return taken


def with_split(dataset: Dataset, split: Split) -> Dataset:
    """The data set with a split column, which every plugin has to follow."""
    column = np.full(len(dataset), "", f"U{max(map(len, PARTS))}")
    for part in PARTS:
        column[getattr(split, part)] = part
    return replace(dataset, columns={**dataset.columns, "split": column})


def check_split(split: Split, dataset: Dataset) -> None:
    """Refuse a split whose score would mean nothing."""
    if min(len(split.train), len(split.test)) < _FEWEST:
        raise InputError(
            f"The split has {len(split.train)} graphs to train on and {len(split.test)} to score; "
            f"each needs at least {_FEWEST}. Choose another --train-size."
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
            "The plugin's split ignores the data set's own split, groups or duplicates: "
            "pass it through run.settle()."
        )
