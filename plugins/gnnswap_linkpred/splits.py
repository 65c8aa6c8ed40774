"""Splits of a network's links. A link is an unordered pair, so it can never part from its reverse."""

from dataclasses import dataclass

import numpy as np

from gnnswap import InputError, Split, train_count

_MOST_ROUNDS = 100


@dataclass(frozen=True)
class LinkSplit:
    links: Split
    """Positions among the links."""
    part: np.ndarray
    """For each node: 0 if training sees it, 1 if it is new at validation, 2 if new at test."""


def split_links(
    links: np.ndarray, types: np.ndarray, inductive: bool, size: float, rng: np.random.Generator
) -> LinkSplit:
    part, typed = np.zeros(len(types), int), bool(types.any())
    if not inductive:
        order, count = rng.permutation(len(links)), train_count(size, len(links))
        held = count + (len(links) - count) // (3 if typed else 2)
        return LinkSplit(Split(order[:count], order[held:], order[count:held]), part)
    if typed:
        # A tenth of the first type's nodes are new. Each brings all its links, to nodes that are known.
        new = rng.permutation(np.flatnonzero(types == 0))[: (types == 0).sum() // 10]
        part[new] = 1 + np.arange(len(new)) % 2
        side = part[links].max(axis=1)
    else:
        # 30/35/35 by nodes. Links between two parts are dropped, so both ends of a scored link are new.
        part = np.digitize(rng.permutation(len(types)) / len(types), [0.3, 0.65])
        side = np.where(part[links[:, 0]] == part[links[:, 1]], part[links[:, 0]], -1)
    return LinkSplit(Split(*(np.flatnonzero(side == number) for number in (0, 2, 1))), part)


def non_links(
    like: np.ndarray, stratum: np.ndarray, known: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """For each link in `like`, a random pair from the same strata of nodes that is not among `known`."""
    order = np.argsort(stratum, kind="stable")
    sizes = np.bincount(stratum)
    starts = np.cumsum(sizes) - sizes
    taken = known.min(axis=1) * len(stratum) + known.max(axis=1)
    pairs, again = np.empty_like(like), np.arange(len(like))
    for _ in range(_MOST_ROUNDS):
        strata = stratum[like[again]]
        drawn = pairs[again] = order[starts[strata] + rng.integers(sizes[strata])]
        low, high = drawn.min(axis=1), drawn.max(axis=1)
        again = again[(low == high) | np.isin(low * len(stratum) + high, taken)]
        if not len(again):
            return pairs
    raise InputError("The network is too dense to find pairs of nodes that are not linked.")
