"""The graphs on which a candidate recipe is trained and scored. None of them is a test graph."""

import math

import numpy as np

from gnnswap.data.splits import Split
from gnnswap.errors import InputError

FOLDS = 4
_FEWEST_VALIDATION_GRAPHS = 5
_ENOUGH_VALIDATION_GRAPHS = 300
_FEWEST = 2


def validation_folds(split: Split, units: np.ndarray, seed: int) -> list[Split]:
    """As many folds as are worth training, each with its validation graphs as `test`.

    Graphs with equal `units` stay on one side. A split's own validation graphs are the only fold.
    """
    if len(split.validation) >= _FEWEST_VALIDATION_GRAPHS:
        return [Split(split.train, split.validation)]
    _, unit, sizes = np.unique(units[split.train], return_inverse=True, return_counts=True)
    totals, fold_of = np.zeros(FOLDS, int), np.empty(len(sizes), int)
    # From the largest unit, so that folds are of like size.
    for at in np.lexsort((np.random.default_rng([seed, 2]).random(len(sizes)), -sizes)):
        fold_of[at] = totals.argmin()
        totals[fold_of[at]] += sizes[at]
    # A fold that holds most of the graphs would leave too few to train on, so it comes last.
    order = np.argsort(totals > len(split.train) / 2, kind="stable")
    masks = [fold_of[unit] == fold for fold in order if _FEWEST <= totals[fold] <= len(unit) - _FEWEST]
    if not masks:
        raise InputError(
            f"Tuning needs validation graphs, and none can be held out of the {len(unit)} training graphs, "
            "as they are too few or all in one group. Train on more, or mark some in a split column."
        )
    wanted = math.ceil(_ENOUGH_VALIDATION_GRAPHS / masks[0].sum())
    return [Split(split.train[~mask], split.train[mask]) for mask in masks[:wanted]]
