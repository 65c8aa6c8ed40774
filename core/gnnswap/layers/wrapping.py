"""A layer around another: `ak:base=gat,base.heads=4`. It takes on its base's options and capabilities."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from gnnswap.errors import InputError
from gnnswap.layers.info import LayerChoice, LayerInfo, Slot
from gnnswap.options import Value
from gnnswap.pointers import Pointer, resolve

_PREFIX = "base."


def base_options(given: Mapping[str, Value]) -> dict[str, Value]:
    """The options meant for the base, under its own names."""
    return {key.removeprefix(_PREFIX): value for key, value in given.items() if key.startswith(_PREFIX)}


def as_base(base: LayerChoice) -> dict[str, Value]:
    """The options with which a wrapper names `base`."""
    return {"base": base.info.name, **{_PREFIX + key: value for key, value in base.options.items()}}


def around(wrapper: LayerInfo, base: LayerInfo) -> LayerInfo:
    """The record of `wrapper` with this base."""
    if base.build is None:
        raise InputError(
            f"{base.name} exists only inside a host, so it cannot be the base of {wrapper.name}."
        )
    assert wrapper.build is not None
    naming = [option for option in wrapper.options if option.name == "base"]
    own = [option for option in wrapper.options if option.name != "base"]
    inherited = [replace(option, name=_PREFIX + option.name) for option in base.options]
    return replace(
        wrapper,
        build=_Build(wrapper.build, base),
        check=partial(_check_both, wrapper, base),
        options=(*naming, *inherited, *own),
        required=("base", *(_PREFIX + name for name in base.required), *wrapper.required),
        uses_edge_features=wrapper.uses_edge_features or base.uses_edge_features,
        symmetrises=wrapper.symmetrises or base.symmetrises,
        passes_messages=base.passes_messages,
        needs_degrees=wrapper.needs_degrees or base.needs_degrees,
        multi_hop=wrapper.multi_hop or base.multi_hop,
        attention=wrapper.attention or base.attention,
    )


def _check_both(wrapper: LayerInfo, base: LayerInfo, choice: LayerChoice) -> None:
    if wrapper.check:
        wrapper.check(choice)
    if base.check:
        base.check(LayerChoice(base, base_options(choice.options)))


@dataclass(frozen=True)
class _Build:
    wrapper: Pointer
    base: LayerInfo

    def __call__(self, slot: Slot, **options: Any) -> Any:
        own = {key: value for key, value in options.items() if not key.startswith(_PREFIX)}
        return resolve(self.wrapper)(slot, **{**own, "base": LayerChoice(self.base, base_options(options))})
