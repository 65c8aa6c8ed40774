"""The description of a single run, and the hash that names it."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import UNSET, Meta, UnsetType

from gnnswap.data.info import FileOptions
from gnnswap.options import Value
from gnnswap.plan.tuning import Tuning, apart, layer_with

Kind = Literal["regression", "custom", "student", "script", "reference", "trial", "refit"]
RESULTS_VERSIONS: Mapping[Kind, int] = {
    "regression": 2,
    "trial": 2,
    "refit": 2,
    "student": 2,
    "reference": 2,
    "custom": 1,
    "script": 1,
}
"""Raise a kind's version when a change to the core makes the same spec give other numbers."""
Side = Literal["upstream", "plugin"]
Amount = Annotated[float, Meta(ge=0, lt=1e100)]
Count = Annotated[int, Meta(ge=0, le=2**62)]


@dataclass(frozen=True, kw_only=True)
class DataSummary:
    """What a report needs to know about the data. A script reads its own graphs, so their sizes are None."""

    family: str = ""
    graphs: Count | None = None
    mean_nodes: Amount | None = None
    mean_edges: Amount | None = None
    chains: bool | None = None
    labels: str
    """Where the scored labels come from: measured, surrogate, proxy and so on."""
    higher_is_better: bool
    train_higher_is_better: bool
    notes: tuple[str, ...] = ()
    """What a reader should know about a user's file, such as its unused columns."""


@dataclass(frozen=True, kw_only=True)
class Provenance:
    """The code, data and machine that decide a run's numbers. Every field is part of the run's hash."""

    results_version: int
    versions: dict[str, str]
    device: str
    threads: int
    plugin_results_version: int
    upstream_commit: str | None
    speed_patches: tuple[str, ...] | UnsetType = UNSET
    plugin_source: str | None
    data_checksum: str | None
    layer_sources: tuple[str, ...]


@dataclass(frozen=True)
class DataFileUse:
    """A user's data file, and how it was read."""

    path: str
    options: FileOptions


@dataclass(frozen=True)
class ScriptOptions:
    """What `exec` was told that has no effect on training."""

    directory: Path
    metrics: tuple[str, ...] = ()
    """As given to `--metric`."""
    accept_crash: bool = False
    trust_pickles: bool = False
    found_swap: bool = False


@dataclass(frozen=True, kw_only=True)
class RunIdentity:
    """What a run is. A `RunSpec` adds what running it takes, and a `Record` adds what came of it."""

    kind: Kind = "regression"
    task_type: str = "regression"
    """`regression`, `exec`, or a plugin's own, such as `link_prediction`."""
    plugin: str
    dataset: str
    target: str
    train_target: str
    layer: str
    seed: int
    layer_options: Mapping[str, Any]
    recipe: Mapping[str, Any]
    changed_from: Mapping[str, Any] | None = None
    """The host's own value of each option that `recipe` changes. None if that is not known."""
    data: DataSummary
    provenance: Provenance
    data_file: DataFileUse | None = None
    files: tuple[str, ...] = ()
    """The paths of the user's one-file plugins."""
    tuning: Tuning | None = None
    """For a tuned run. Its `recipe` and `layer` stay the task's, so that tuned layers share one table."""

    @property
    def fold(self) -> str | None:
        return str(self.recipe["fold"]) if "fold" in self.recipe else None

    def _hash(self, provenance: Mapping[str, Any]) -> str:
        names = (self.task_type, self.plugin, self.dataset, self.target, self.train_target, self.layer)
        directions = (self.data.higher_is_better, self.data.train_higher_is_better)
        deciding = [(*names, self.seed), directions, self.layer_options, self.recipe, provenance]
        deciding += [self.tuning.deciding()] if self.tuning else []
        return hashlib.sha256(json.dumps(deciding, sort_keys=True).encode()).hexdigest()[:12]

    def __str__(self) -> str:
        fold = "" if self.fold is None else f" fold {self.fold}"
        return f"{self.plugin} {self.dataset} {self.layer} seed {self.seed}{fold}"


@dataclass(frozen=True, kw_only=True)
class RunSpec(RunIdentity):
    """One run, with every name and option resolved."""

    memory_mb: int = 1000
    """About what the run needs apart from its data. It limits how many runs go at once."""
    staged_data: Path | None = None
    """The loaded data set. The file lasts as long as the command."""
    modules: Mapping[str, str] = field(default_factory=dict)
    """The local modules that `files` import: each one's path, and the folder that it is imported from."""
    teacher: Path | None = None
    """For a student: the result folder of its teacher."""
    script: ScriptOptions | None = None
    reference: tuple[str, Side] | None = None
    """For a reference run: the name of the plugin's reference, and which side of it to compute."""
    validation_fold: int = 0
    """For a trial: which part of the training graphs it is scored on."""

    def with_values(self, values: Mapping[str, Value]) -> "RunSpec":
        """The untuned run that has these values in its recipe and its layer."""
        recipe, options = apart(values)
        options = {name: value for name, value in options.items() if value != self.layer_options.get(name)}
        return replace(
            self,
            recipe={**self.recipe, **recipe},
            layer=layer_with(self.layer, options),
            layer_options={**self.layer_options, **options},
            tuning=None,
        )

    def as_trained(self) -> "RunSpec":
        """With the values that its tuning chose."""
        if self.tuning is None:
            return self
        assert self.tuning.chosen is not None, "a tuned run starts only after its search"
        return self.with_values(self.tuning.chosen)

    def __str__(self) -> str:
        return super().__str__() + (" ({}, {} side)".format(*self.reference) if self.reference else "")

    @cached_property
    def key(self) -> str:
        """The run's hash. Two specs share it only if they give the same predictions."""
        return self._hash(msgspec.to_builtins(self.provenance))
