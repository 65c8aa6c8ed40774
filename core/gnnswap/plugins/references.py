"""The numbers that a plugin must reproduce, as data. `gnnswap verify` checks them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from gnnswap.options import Value
from gnnswap.pointers import Pointer


@dataclass(frozen=True, kw_only=True)
class Reference:
    """What every check has: the run that it is about, always with `upstream` and `as_published=true`."""

    name: str
    source: str
    """Where the expected value comes from."""
    dataset: str | None = None
    target: str | None = None
    recipe: Mapping[str, Value] = field(default_factory=dict)
    seeds: tuple[int, ...] = (0,)


@dataclass(frozen=True, kw_only=True)
class Parity(Reference):
    """The upstream's own entry point gives the model outputs that the plugin gives."""

    entry_point: Pointer
    """`(run, dataset) -> {graph id: model output}`, for at least the graphs that the plugin scores.

    It is called in a process of its own, with the upstream importable and only the `set_up` hook run.
    """
    tolerance: float = 1e-4


@dataclass(frozen=True, kw_only=True)
class Published(Reference):
    """The full recipe, averaged over `seeds`, meets a published figure within the spread of seeds."""

    metric: str
    """A name in `upstream_metrics`."""
    expected: float
    seed_sd: float | None = None
    """The spread of single runs, where more seeds than these have measured it."""


@dataclass(frozen=True, kw_only=True)
class Measurement(Reference):
    """A published figure that needs no training: a shipped checkpoint's score, a graph's size."""

    measure: Pointer
    """`(run, dataset) -> float`, called like `Parity.entry_point`."""
    expected: float
    tolerance: float
