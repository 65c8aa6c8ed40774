"""Taking control of a script's seeds.

The first seed that the script sets becomes the run's seed, and each further one a number of its own,
derived from the run's. Seeds that were equal stay equal, and those that differed still differ. Where the
first is the run's seed already, none is changed, and the script gives its own numbers.
"""

import hashlib
import itertools
import numbers
import os
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch_geometric.data import Dataset

from gnnswap.kinds.script.journal import Journal
from gnnswap.plugins.sources import library_folders
from gnnswap.swap.streams import RandomState, current_state, moved_since, seed_everything, undisturbed


class Seeds:
    def __init__(self, seed: int, journal: Journal, first_process: int) -> None:
        self.replaced: dict[str, int] = journal.read("seeds")
        """Each seed that the script set, and the one that took effect."""
        self._seed, self._journal, self._process = seed, journal, first_process
        self._seeded: RandomState | None = None
        """The state that the last seed gave, for as long as nothing is known to have drawn."""
        self._libraries = library_folders()
        self._unseeded = itertools.count()
        self._is_preparing = False

    def install(self) -> None:
        seed_everything(self._seed)
        self._seeded = current_state()
        owner: object
        for owner, name in (
            (random, "seed"),
            (np.random, "seed"),
            (torch, "manual_seed"),
            (torch.random, "manual_seed"),
            (torch.cuda, "manual_seed"),
            (torch.cuda, "manual_seed_all"),
        ):
            setattr(owner, name, self._controlled(getattr(owner, name), shared=True))
        manual_seed, choose = torch.default_generator.manual_seed, self._choose
        torch.seed = torch.random.seed = lambda: manual_seed(self._replace(None)).initial_seed()
        np.random.default_rng = self._controlled(np.random.default_rng, shared=False)

        def python_seed(generator: Any, a: Any = None, version: int = 2) -> None:
            real_seed(generator, choose(a, False, skip="random"), version)

        def new_state(cls: type, seed: Any = None) -> Any:
            return (
                real_state(choose(seed, False)) if cls is np.random.RandomState else real_state.__new__(cls)
            )

        def torch_seed(generator: Any, seed: int) -> Any:
            return real_generator.manual_seed(generator, choose(seed, False))

        real_seed, real_state, real_generator = random.Random.seed, np.random.RandomState, torch.Generator
        for owner, name, replacement in (
            (random.Random, "seed", python_seed),
            (
                np.random,
                "RandomState",
                subclass_like(real_state, __new__=new_state, __init__=lambda *_, **__: None),
            ),
            (torch, "Generator", subclass_like(real_generator, manual_seed=torch_seed)),
            # Only the first run prepares a data set, so whatever that draws would unpair it from the others.
            (Dataset, "_download", self._preparing()(Dataset._download)),
            (Dataset, "_process", self._preparing()(Dataset._process)),
        ):
            setattr(owner, name, replacement)

    def start_child(self, label: object) -> None:
        """Two new interpreters that set no seed must not draw the same numbers."""
        seed_everything(self._derived("child", label))

    def has_drawn(self) -> bool:
        """Whether anything that the script has done so far could depend on the seed."""
        return self._seeded is None or moved_since(self._seeded)

    @contextmanager
    def _preparing(self) -> Iterator[None]:
        """Runs of every seed share a prepared data set, so a seed that goes into it is left as it is."""
        before, self._is_preparing = self._is_preparing, True
        try:
            with undisturbed():
                yield
        finally:
            self._is_preparing = before

    def _controlled(self, function: Callable[..., Any], shared: bool) -> Callable[..., Any]:
        def seeded(seed: Any = None, *args: Any, **kwargs: Any) -> Any:
            drawn = self.has_drawn()
            result = function(self._choose(kwargs.pop("a", seed), shared), *args, **kwargs)
            self._seeded = None if drawn or self._seeded is None else current_state()
            return result

        return seeded

    def _choose(self, seed: Any, shared: bool, skip: str = "") -> Any:
        """Replace a seed of the global streams or of the script's generators, but not a library's own."""
        frame = sys._getframe(2)
        while frame.f_back and frame.f_globals.get("__name__") == skip:
            frame = frame.f_back
        package = str(frame.f_globals.get("__name__")).partition(".")[0]
        if shared:
            scripts = package not in ("gnnswap", "torch")
        else:
            scripts = package == "sklearn" or not frame.f_code.co_filename.startswith(self._libraries)
        if isinstance(seed, torch.Tensor):
            seed = int(seed)
        plain = seed is None or isinstance(seed, numbers.Real | str | list | tuple)
        if scripts and not shared:
            self._seeded = None
        return self._replace(seed) if scripts and plain else seed

    def _replace(self, seed: Any) -> Any:
        if seed is None:
            return self._derived("unseeded", next(self._unseeded), torch.initial_seed())
        if self._is_preparing:
            return seed
        key = str(seed)
        if next(iter(self.replaced), key) == str(self._seed):
            self._keep(str(self._seed), self._seed)
            return seed
        if key not in self.replaced:
            if os.getpid() != self._process:  # all loader workers would otherwise get the same seed
                return self._derived("worker", key)
            # Derive it from its position, not its value, so that a seed taken from the clock is controlled.
            place = len(self.replaced)
            self._keep(key, self._derived("fixed", place) if place else self._seed)
        return self.replaced[key]

    def _keep(self, key: str, seed: int) -> None:
        self.replaced[key] = seed
        self._journal.add("seeds", key, seed)

    def _derived(self, *label: object) -> int:
        return int.from_bytes(hashlib.sha256(repr((self._seed, *label)).encode()).digest()[:4]) >> 1


def subclass_like(base: type, **methods: Any) -> type:
    """A subclass of `base`, which cannot be patched. Instances of `base` count as its instances too."""

    def is_instance(cls: type, value: object) -> bool:
        return isinstance(value, base)

    kind = type("Like", (type(base),), {"__instancecheck__": is_instance})
    return kind(base.__name__, (base,), methods)
