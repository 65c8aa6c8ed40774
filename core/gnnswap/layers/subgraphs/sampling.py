"""Choosing some members of each group."""

import numpy as np
import torch

from gnnswap.layers.subgraphs.balls import runs


def slot_generator() -> np.random.Generator:
    """Seeded from torch's generator, which holds the slot's own stream while a layer trains."""
    return np.random.default_rng(int(torch.randint(2**62, ())))


def ranks(group: np.ndarray, keys: np.ndarray | None = None) -> np.ndarray:
    """Each member's place in its group: by `keys`, else in the order given."""
    order = np.argsort(group, kind="stable") if keys is None else np.lexsort((keys, group))
    place = np.empty(len(group), np.int64)
    place[order] = runs(np.bincount(group))[1]
    return place


def share(sizes: np.ndarray, rate: float) -> np.ndarray:
    """Rounded first, as 0.07 * 100 is just over 7."""
    return np.round(rate * sizes, 9)


def at_random(group: np.ndarray, counts: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A mask with `counts[g]` members of group g, drawn without replacement."""
    return ranks(group, rng.random(len(group))) < counts[group]


def evenly(group: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The same, at even steps through each group, so that no group's choice depends on another's."""
    return ranks(group) * counts[group] % np.bincount(group)[group] < counts[group]
