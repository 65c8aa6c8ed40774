"""What a plugin says of itself."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from gnnswap.data.info import DatasetInfo
from gnnswap.errors import InputError
from gnnswap.options import Option, Value
from gnnswap.plugins.references import Reference
from gnnswap.plugins.speed import SpeedPatch
from gnnswap.swap.seam import Seam

if TYPE_CHECKING:
    from gnnswap.data.graphs import Dataset
    from gnnswap.layers.info import LayerChoice

Recipe = Mapping[str, Value]


@dataclass(frozen=True)
class Upstream:
    """A repository at one commit."""

    url: str
    commit: str
    import_root: str = "."
    """The folder in it that goes on `sys.path`."""
    folders: tuple[str, ...] = ()
    """Fetch only these and the top-level files, from a repository that also holds large data."""

    @property
    def name(self) -> str:
        return re.split(r"[/:\\]", self.url.rstrip("/"))[-1].removesuffix(".git")

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[0-9a-f]{40}", self.commit):
            raise InputError(f"Pin {self.url} by its full 40-digit commit, not by {self.commit!r}.")


@dataclass(frozen=True)
class Preset:
    """A plugin's defaults for one data set."""

    target: str | None = None
    recipe: Recipe = field(default_factory=dict)
    shortened: bool = False
    """The recipe is cut down from the published one, so reports list it as a change."""


@dataclass(frozen=True, kw_only=True)
class PluginInfo:
    name: str
    summary: str = ""
    seam: Seam | Callable[[Recipe, "LayerChoice"], Seam]
    """A function where the recipe or the layer decides the seam. It may raise `InputError`."""
    upstream: Upstream | None = None
    default_dataset: str = "nb201"
    families: tuple[str, ...] = ()
    """The data set families that it takes; empty for any."""
    dags_only: bool = False
    takes_features: bool | None = None
    """Whether it reads further node features, as `--feature` needs. By default, if it has no `families`."""
    check: Callable[["Dataset", Recipe], None] | None = None
    """Raises `Incompatible` or `InputError` before any run starts."""
    options: tuple[Option, ...] = ()
    presets: Mapping[str, Preset] = field(default_factory=dict)
    """By data set name or family."""
    file_recipe: Recipe = field(default_factory=dict)
    """Defaults for a user's file, which win over those of its family."""
    train_target: Callable[[str], str] | None = None
    """From the scored target to the one trained on by default, where the protocol has two."""
    references: tuple[Reference, ...] = ()
    speed_patches: tuple[SpeedPatch, ...] = ()
    results_version: int = 1
    """Raise it when the same recipe starts to give other numbers."""
    memory_mb: int = 1000
    """About what one run needs; it bounds the default `--jobs`."""
    kind: str = "regression"
    """Any other kind splits and scores by its own rules, and stores no model."""
    higher_is_better: Mapping[str, bool] = field(default_factory=dict)
    """For another kind: the direction of each metric that `compute_metrics` gives."""

    def preset(self, dataset: DatasetInfo) -> Preset:
        """A user's file gets its family's hyperparameters, but not what belongs to the bundled labels."""
        if dataset.path:
            recipe = self.presets.get(dataset.family, Preset()).recipe
            return Preset(
                recipe={**{k: v for k, v in recipe.items() if k != "train_size"}, **self.file_recipe}
            )
        return self.presets.get(dataset.name) or self.presets.get(dataset.family) or Preset()

    def seam_for(self, recipe: Recipe, layer: "LayerChoice") -> Seam:
        return self.seam if isinstance(self.seam, Seam) else self.seam(recipe, layer)
