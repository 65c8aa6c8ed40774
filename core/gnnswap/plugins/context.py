"""The records that pass between the core and a plugin's hooks during a run."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from gnnswap.data.graphs import Dataset
from gnnswap.data.splits import Split, settle
from gnnswap.data.units import Scaling
from gnnswap.layers.info import LayerChoice
from gnnswap.plugins.saves import Saves
from gnnswap.plugins.speed import SpeedPatch
from gnnswap.settings import Settings

State = dict[str, Any]
"""All that a model needs to be built and fed, stored with its weights: builtins and tensors only."""


@dataclass(frozen=True)
class Run:
    """One model on one split."""

    dataset: str
    family: str
    target: str
    train_target: str
    higher_is_better: bool
    """Of `train_target`."""
    layer: LayerChoice
    seed: int
    recipe: Mapping[str, Any]
    device: str
    source: Path | None
    """A throwaway copy of the checkout, already importable. The working directory is throwaway too."""
    settings: Settings
    progress: Callable[[int, int], None]
    """Takes the steps done and the steps in all."""
    speed_patches: frozenset[str] = frozenset()
    """The names of those that are active."""
    rotates_groups: bool = True
    """False for a stored run of results version 1, whose held-out groups were drawn at random."""
    saves: Saves = field(default_factory=Saves, compare=False)
    """The core's side of `epochs`."""

    def uses(self, patch: SpeedPatch) -> bool:
        return patch.name in self.speed_patches

    def settle(self, proposed: Split, dataset: Dataset) -> Split:
        """The upstream's split, unless the data set has a split or group column, which wins."""
        turn = self.seed + self.recipe.get("fold", 0) if self.rotates_groups else None
        return settle(proposed, dataset, self.recipe["train_size"], self.seed, turn)

    def scaling(self, labels: np.ndarray) -> Scaling:
        """Standardises the training labels, on a log scale if they need one and `as_published` is off."""
        return Scaling.of(labels) if self.recipe["as_published"] else Scaling.choose(labels)

    def epochs(self, count: int, model: Any, optimiser: Any, *others: Any) -> Iterator[int]:
        """The epochs from 1 to `count`, less those that an interrupted run has already trained.

        Between epochs it saves the arguments and every random stream, and on resuming it puts them back.
        `others` is all else that one epoch leaves to the next: objects with a `state_dict`, such as a
        schedule, numpy and torch generators, and dicts of builtins, arrays and tensors.
        """
        return self.saves.epochs(count, (model, optimiser, *others), self.device)

    def track(self, loader: Any, epochs: int) -> Any:
        """`loader`, reporting progress as a loop that the plugin does not own goes through it."""
        return _Tracked(loader, len(loader) * epochs, self)


@dataclass(frozen=True, kw_only=True)
class Loop:
    """How the default loop trains a plugin's model, beyond what the recipe says."""

    batch_size: int = 0
    """In place of the recipe's."""
    huber: float = 0.0
    """Errors beyond this size count in proportion, not squared. 0 gives the MSE."""
    warm_up: float = 0.0
    """The share of the steps over which the learning rate rises."""
    clip: float = 0.0
    """The largest norm of the gradient. 0 sets no limit."""
    freeze_norms: float = 1.0
    """After this share of the epochs batch norms use their running statistics, as they will in scoring."""
    keep_best: bool = False
    """Go back to an earlier epoch if it is clearly better on the validation graphs."""


@dataclass(frozen=True)
class Prepared:
    """What `load_data` makes of a data set."""

    split: Split
    scaling: Scaling | None
    """How labels map to the model's outputs. `None` for a model that only ranks: its outputs must rise
    with the label, and the core calibrates them on the training set."""
    state: State = field(default_factory=dict)
    payload: Any = None
    """Whatever `fit` and `compute_metrics` need, such as the upstream's loaders. It is not stored."""
    departures: tuple[str, ...] = ()
    """Where this run differs from the published code. Empty under `as_published=true`."""
    loop: Loop = Loop()
    choices: Mapping[str, Any] = field(default_factory=dict)
    """What the plugin decided from the training graphs. It is stored under `training`."""


class _Tracked:
    def __init__(self, loader: Any, total: int, run: Run) -> None:
        self._loader, self._total, self._run = loader, total, run
        self._skipped_before = run.saves.skipped
        self._done = 0

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def __len__(self) -> int:
        return len(self._loader)

    def __iter__(self) -> Iterator[Any]:
        for batch in self._loader:
            yield batch
            self._done += 1
            skipped = self._run.saves.skipped - self._skipped_before
            self._run.progress(skipped * len(self) + self._done, self._total)
