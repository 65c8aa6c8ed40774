"""Finding a model's slots: by marking what a seam builds, or by observing a pass."""

import copy
import dataclasses
import importlib.util
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from torch import nn

from gnnswap.errors import AuditError, GnnswapError
from gnnswap.layers.info import Slot
from gnnswap.swap.calls import Call, detached
from gnnswap.swap.probes import observe
from gnnswap.swap.seam import Seam
from gnnswap.swap.streams import undisturbed

_MARK = "_gnnswap_slot"


@contextmanager
def patched(seam: Seam) -> Iterator[None]:
    """While active, every layer built through the seam is marked with its slot."""
    if (slot := seam.slot) is None:
        yield
        return
    owner, name = _owner(seam)
    factory = getattr(owner, name)

    def marking(*args: Any, **kwargs: Any) -> nn.Module:
        setattr(owner, name, factory)  # its own `super(Name, self)` looks the name up
        try:
            layer = factory(*args, **kwargs)
        finally:
            setattr(owner, name, marking)
        setattr(layer, _MARK, slot(*args, **kwargs))
        return layer

    setattr(owner, name, marking)
    try:
        yield
    finally:
        setattr(owner, name, factory)


def _owner(seam: Seam) -> tuple[Any, str]:
    """Imported step by step, so that an error inside one of the modules is shown as what it is."""
    first, *middle, name = seam.target.split(".") if "." in seam.target else ("builtins", seam.target)
    try:
        owner = importlib.import_module(first)
        for part in middle:
            is_module = hasattr(owner, "__path__") and importlib.util.find_spec(f"{owner.__name__}.{part}")
            owner = importlib.import_module(f"{owner.__name__}.{part}") if is_module else getattr(owner, part)
        getattr(owner, name)
    except (ImportError, AttributeError, ValueError) as error:
        traceback.print_exc()
        kind = GnnswapError if isinstance(error, ImportError) and error.name != first else AuditError
        raise kind(f"The seam {seam.target} cannot be found: {type(error).__name__}: {error}.") from error
    return owner, name


def observed_slots(model: nn.Module, seam: Seam, one_pass: Callable[[nn.Module], object]) -> dict[str, Slot]:
    """For a seam with no `slot`: the objects of its class that `one_pass` calls, each by its first call."""
    cls, probe = getattr(*_owner(seam)), copy.deepcopy(model).eval()
    names = [name for name, module in probe.named_modules() if isinstance(module, cls)]
    calls: dict[str, Call] = {}

    def keep(name: str, layer: nn.Module, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        calls.setdefault(name, Call(detached(args), detached(kwargs)))

    outermost = [name for name in names if not any(name.startswith(f"{other}.") for other in names)]
    hooks = [
        probe.get_submodule(n).register_forward_pre_hook(partial(keep, n), with_kwargs=True)
        for n in outermost
    ]
    slots = {}
    with undisturbed(), torch.no_grad():
        one_pass(probe)
        for hook in hooks:
            hook.remove()
        for name in filter(calls.__contains__, outermost):
            layer, call = probe.get_submodule(name), calls[name]
            roles, slot = observe(
                layer, layer.forward, call, layer(*detached(call.args), **detached(call.kwargs)), name
            )
            slots[name] = dataclasses.replace(slot, roles=dataclasses.astuple(roles))
    return slots


def marked_slots(model: nn.Module) -> dict[str, Slot]:
    """The slots that `patched` marked, by module name."""
    return {name: vars(module)[_MARK] for name, module in model.named_modules() if _MARK in vars(module)}
