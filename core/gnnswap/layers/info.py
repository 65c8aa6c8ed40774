"""The records that describe a layer and the place where it goes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from gnnswap.options import Option, Value
from gnnswap.pointers import Pointer

UPSTREAM = "upstream"


@dataclass(frozen=True)
class Slot:
    """A place for one layer in a host."""

    in_width: int
    out_width: int
    edge_width: int = 0
    degrees: tuple[int, ...] = ()
    """In-degree histogram of the training graphs. The core fills it for layers that need it."""
    reused: bool = False
    """The host calls the layer several times in one pass. The core fills it."""
    roles: tuple[Any, ...] = ()
    """For a seam with no `slot`: the fields of the `ArgumentRoles` that the core observed."""


@dataclass(frozen=True)
class LayerInfo:
    name: str
    build: Pointer | None
    """`(slot, **options) -> Module`, called as `(x, edge_index, edge_attr, batch)`."""
    summary: str = ""
    options: tuple[Option, ...] = ()
    uses_edge_features: bool = False
    symmetrises: bool = False
    """Information also flows against the edges, which alone can raise a score on DAGs."""
    passes_messages: bool = True
    needs_degrees: bool = False
    multi_hop: bool = False
    """One call reaches further than a node's neighbours."""
    attention: bool = False
    draws: bool = True
    """It may draw random numbers in training, even with no `dropout` option set."""
    wraps: bool = False
    """Its `base` option names another layer, which `build` is given as a `LayerChoice`."""
    required: tuple[str, ...] = ()
    """Options that have to be given, and so are always part of the name. A default gives only their type."""
    refine: Callable[["LayerInfo", Mapping[str, Value]], "LayerInfo"] | None = None
    """Gives the record for these option values, where defaults or capabilities depend on them.

    It raises `InputError` for values that do not go together.
    """
    check: Callable[["LayerChoice"], None] | None = field(default=None, compare=False)
    """Raises `InputError` for a choice that is not worth training. A stored model is loaded without it."""


@dataclass(frozen=True)
class LayerChoice:
    """A layer with every option resolved."""

    info: LayerInfo
    options: Mapping[str, Value] = field(default_factory=dict)

    @property
    def is_upstream(self) -> bool:
        return self.info.name == UPSTREAM

    def __str__(self) -> str:
        """The one spelling of this choice: the name, and the options that are not at their defaults."""
        changed = [
            f"{option.name}={str(value).lower() if isinstance(value, bool) else value}"
            for option in self.info.options
            if (value := self.options[option.name]) != option.default or option.name in self.info.required
        ]
        return f"{self.info.name}:{','.join(changed)}" if changed else self.info.name
