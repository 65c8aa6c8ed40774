"""What the user asked for, and the single runs that it comes to."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gnnswap.data.info import FileOptions
from gnnswap.options import Value

RESULTS_VERSION = 1
"""Raise it when a change to the core makes the same spec give other numbers."""


@dataclass(frozen=True)
class Request:
    """Every combination of these, with names as the user typed them."""

    plugins: tuple[str, ...]
    layers: tuple[str, ...]
    datasets: tuple[str, ...] = ()
    seeds: tuple[int, ...] = (0,)
    target: str | None = None
    train_target: str | None = None
    overrides: Mapping[str, Value] = field(default_factory=dict)
    file_options: FileOptions = field(default_factory=FileOptions)
    comparisons: tuple[tuple[str, str], ...] = ()
    """Pairs of layers declared beforehand, which the report corrects as a family of their own."""
    origin: str = ""
    """Where in a study file this stands."""


@dataclass(frozen=True)
class DataSummary:
    family: str
    graphs: int
    mean_nodes: float
    mean_edges: float
    chains: bool
    labels: str
    """Where the scored labels come from: measured, surrogate, proxy and so on."""
    higher_is_better: bool
    train_higher_is_better: bool


@dataclass(frozen=True)
class DataFileUse:
    """A user's data file, and how it was read."""

    path: str
    options: FileOptions


@dataclass(frozen=True)
class RunSpec:
    """One run, with everything resolved."""

    plugin: str
    dataset: str
    target: str
    train_target: str
    layer: str
    layer_options: Mapping[str, Value]
    seed: int
    recipe: Mapping[str, Value]
    data: DataSummary
    provenance: Mapping[str, Any]
    """The rest of what decides the outcome: commit, checksums, versions, device type and threads."""
    files: tuple[Path, ...] = ()
    """One-file plugins."""
    data_file: DataFileUse | None = None
    staged_data: Path | None = None
    """The loaded data set, for as long as the command lasts."""
    kind: str = "regression"

    @property
    def key(self) -> str:
        """Equal for two specs only if they give the same predictions."""
        names = (self.kind, self.plugin, self.dataset, self.target, self.train_target, self.layer, self.seed)
        directions = (self.data.higher_is_better, self.data.train_higher_is_better)
        deciding = (names, directions, self.layer_options, self.recipe, self.provenance)
        return hashlib.sha256(json.dumps(deciding, sort_keys=True).encode()).hexdigest()[:12]

    def __str__(self) -> str:
        fold = f" fold {self.recipe['fold']}" if "fold" in self.recipe else ""
        return f"{self.plugin} {self.dataset} {self.layer} seed {self.seed}{fold}"


@dataclass(frozen=True)
class Machine:
    """Where runs are to go."""

    devices: tuple[str, ...]
    versions: Mapping[str, str]


@dataclass(frozen=True)
class Plan:
    specs: tuple[RunSpec, ...]
    skipped: tuple[str, ...]
    """Pairings that `--plugin all` left out, each with its reason."""
    devices: tuple[str, ...]
    """`cpu`, or the GPUs that are free."""
    memory_mb: int
    """What the largest run is expected to need."""
    comparisons: tuple[tuple[str, str], ...] = ()
