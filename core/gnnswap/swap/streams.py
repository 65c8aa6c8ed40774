"""Random streams: the host's, and one for each swapped layer."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

RandomState = tuple[Any, Any, torch.Tensor, torch.Tensor | None]


def seed_everything(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    torch.manual_seed(seed)


def current_state() -> RandomState:
    cuda = torch.cuda.get_rng_state() if torch.cuda.is_initialized() else None
    return random.getstate(), np.random.get_state(), torch.get_rng_state(), cuda


def restore(state: RandomState) -> None:
    random.setstate(state[0])
    np.random.set_state(state[1])
    torch.set_rng_state(state[2])
    if state[3] is not None:
        torch.cuda.set_rng_state(state[3])


def moved_since(state: RandomState) -> bool:
    """Whether anything has drawn a random number since `state` was taken."""
    return not all(map(_same, state, current_state()))


def _same(a: Any, b: Any) -> bool:
    if isinstance(a, tuple):
        return all(map(_same, a, b))
    return torch.equal(a, b) if isinstance(a, torch.Tensor) else bool(np.array_equal(a, b))


@contextmanager
def undisturbed() -> Iterator[None]:
    """Leave every random stream as it was found."""
    state = current_state()
    try:
        yield
    finally:
        restore(state)


class Stream:
    """A stream of its own for one slot. Merely forking the host's would replay the host's next draws."""

    def __init__(self, seed: int, index: int) -> None:
        with undisturbed():
            seed_everything(int(np.random.SeedSequence(seed, spawn_key=(index,)).generate_state(1)[0]))
            self.state = current_state()

    @contextmanager
    def active(self) -> Iterator[None]:
        with undisturbed():
            restore(self.state)
            yield
            self.state = current_state()
