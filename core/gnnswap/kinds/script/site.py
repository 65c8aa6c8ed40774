"""One layer that a script built, and the exchange of what is inside it.

The script's object stays where it is, with its class and its plain settings, so that `isinstance`,
containers and copies keep working. Its weights move out, to an `Original` that is no part of the model.
"""

import copy
import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from types import MethodType
from typing import Any

import torch
from torch import Tensor, nn

from gnnswap.kinds.script.tripwire import Tripwire
from gnnswap.layers.info import Slot
from gnnswap.swap.arguments import ArgumentRoles
from gnnswap.swap.swapped import Swapped

SITE, CHILD = "_gnnswap_site", "swapped"
_HOLDERS = ("_parameters", "_buffers", "_modules")


@dataclass
class Site:
    """Kept on the script's object, and so copied and pickled with it."""

    owner: type[nn.Module]
    run: str
    number: int
    place: str
    settings: tuple[str, ...]
    """The constructor's arguments that no new layer is given."""
    parts: tuple[str, ...]
    """The weights and children that `owner` made. A subclass keeps any others."""
    roles: ArgumentRoles | None = None
    """This field and those below are set by the first call."""
    slot: Slot | None = None
    stream: int = 0
    entry: int = 0
    audited: bool = False
    training_calls: int = 0
    has_degrees: bool = False
    initial: dict[str, Tensor] | None = None
    loaded_early: dict[str, Tensor] | None = None
    """Weights that the script loaded before the new layer was built."""
    was_loaded: bool = False
    tripwire: Tripwire | None = None
    originals: Sequence[nn.Parameter] = ()
    frozen: bool = False


class Original(nn.Module):
    """The script's own layer, as its class would run it. It shares the object's weights."""

    def __init__(self, module: nn.Module, site: Site) -> None:
        super().__init__()
        self.owner, self.parts = site.owner, site.parts
        self.module = object.__new__(type(module))
        for key, value in vars(module).items():
            # PyG binds `propagate` to the object itself once `explain` has been set.
            is_bound = isinstance(value, MethodType) and value.__self__ is module
            if key != SITE:
                vars(self.module)[key] = MethodType(value.__func__, self.module) if is_bound else value
        vars(self.module).update({key: copy.copy(vars(module)[key]) for key in _HOLDERS})

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        return self.owner.forward(self.module, *args, **kwargs)

    def reset_parameters(self) -> None:
        if reset := getattr(self.owner, "reset_parameters", None):
            reset(self.module)

    def weights(self) -> list[nn.Parameter]:
        return [
            weight for name, weight in real_weights(self.module).items() if name.split(".")[0] in self.parts
        ]


def real_weights(module: nn.Module) -> dict[str, nn.Parameter]:
    """The module's parameters, except lazy ones that have no size yet."""
    return {name: weight for name, weight in module.named_parameters() if not nn.parameter.is_lazy(weight)}


def site_of(module: nn.Module, owner: type) -> Site | None:
    site = vars(module).get(SITE)
    return site if site and site.owner is owner else None


def swapped_in(module: nn.Module) -> Any:
    """The object's `Swapped`, if it has one yet."""
    return module._modules.get(CHILD)


def parts_of(module: nn.Module) -> tuple[str, ...]:
    return tuple(name for holder in _HOLDERS for name in vars(module)[holder])


def put_in(module: nn.Module, site: Site, swapped: Swapped) -> None:
    for holder in _HOLDERS:
        for name in site.parts:
            vars(module)[holder].pop(name, None)
    module.add_module(CHILD, swapped.train(module.training))
    site.initial = copy.deepcopy(swapped.state_dict())


def adapt_state(module: nn.Module, site: Site, state: dict[str, Tensor], prefix: str) -> None:
    """Make a checkpoint from before the swap fit a swapped layer, or the other way round."""
    new = f"{prefix}{CHILD}."
    swapped, is_new = swapped_in(module), any(key.startswith(new) for key in state)
    own = [key for key in state if key.startswith(prefix) and key[len(prefix) :].split(".")[0] in site.parts]
    if swapped is None:
        early = {key.removeprefix(new): state.pop(key).clone() for key in list(state) if key.startswith(new)}
        site.loaded_early = early or None
        if is_new:
            state.update(module.state_dict(prefix=prefix, keep_vars=True) | state)
    elif own and not is_new:
        for key in own:
            del state[key]
        state.update({new + key: value for key, value in (site.initial or {}).items()})


def digest(tensors: Iterable[Tensor], salt: int = 0) -> int:
    """A hash of the first values of each tensor."""
    with torch.no_grad():
        values = [tensor.flatten()[:8].tolist() for tensor in tensors]
    return int.from_bytes(hashlib.sha256(repr((salt, values)).encode()).digest()[:8])
