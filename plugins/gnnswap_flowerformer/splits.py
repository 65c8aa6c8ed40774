"""The upstream's split: a training pool, 40 graphs to validate on, and the rest to score."""

from dataclasses import replace

import numpy as np

from gnnswap import Dataset, Recipe, Run, Split, train_count
from gnnswap_flowerformer.recipe import SEEDS

_VALIDATION = 40
# On these, the split of seed 21 is the data's own order, which is already a shuffle.
_FIRST_SPLIT_IN_ORDER = frozenset(
    {"nb101", "nb101-sample", "nb101-flowerformer", "nb201", "nb301", "nb301-surrogate"}
)


def split_of_order(order: np.ndarray, recipe: Recipe) -> Split:
    """A count larger than the pool widens it. A small data set gives validation a fifth of the rest."""
    size, half = recipe["train_size"], (len(order) + 1) // 2
    assert not isinstance(size, str)
    pool = max(min(half, int(recipe["pool"]) or half), int(size))
    scored_from = pool + min(_VALIDATION, (len(order) - pool) // 5)
    return Split(order[: train_count(size, pool)], order[scored_from:], order[pool:scored_from])


def choose_split(run: Run, dataset: Dataset) -> Split:
    from utils import get_perms

    seed = run.seed if run.recipe["split"] == "seed" else SEEDS[int(run.recipe["split"])]
    always_shuffle = run.dataset not in _FIRST_SPLIT_IN_ORDER  # a user's file may be sorted by its label
    (order,), _ = get_perms([seed], len(dataset), always_shuffle)
    # A pinned split stays pinned where the data's own groups decide it.
    return replace(run, seed=seed).settle(split_of_order(np.array(order), run.recipe), dataset)
