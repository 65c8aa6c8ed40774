"""The upstream's split: shuffle by the seed, and hold out the last tenth."""

import random

import numpy as np

from gnnswap import Dataset, Incompatible, InputError, Recipe, Run, Split, train_count

_TRAIN_SHARE = 0.9


def split_of(run: Run, dataset: Dataset) -> Split:
    order = list(range(len(dataset)))
    random.Random(run.seed).shuffle(order)
    held_out = np.array(order[_pool(dataset) :])
    return run.settle(Split(np.array(order[: _train_count(dataset, run.recipe)]), held_out), dataset)


def check_sizes(dataset: Dataset, recipe: Recipe) -> None:
    try:
        _train_count(dataset, recipe)
    except InputError as error:
        raise Incompatible(str(error)) from error
    if "split" not in dataset.columns and len(dataset) - _pool(dataset) < 2:
        raise Incompatible(f"it scores a tenth of the graphs, so it needs 11 or more, not {len(dataset)}.")


def _pool(dataset: Dataset) -> int:
    return int(len(dataset) * _TRAIN_SHARE)


def _train_count(dataset: Dataset, recipe: Recipe) -> int:
    size = recipe["train_size"]
    assert not isinstance(size, str)
    pool = int((dataset.columns["split"] == "train").sum()) if "split" in dataset.columns else _pool(dataset)
    return train_count(size, pool)
