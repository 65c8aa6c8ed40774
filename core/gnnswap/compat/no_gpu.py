"""Code that assumes a GPU, on a machine with none: whatever it sends there stays on the CPU."""

from collections.abc import Callable
from typing import Any

import torch
from torch import nn

from gnnswap.compat.repairs import Repairs, called_by_old_code

_REPAIR = "the CPU in place of a GPU"
_FACTORIES = (
    "tensor as_tensor empty zeros ones full arange linspace eye rand randn randint randperm "
    "empty_like zeros_like ones_like full_like rand_like randn_like "
    "sparse_coo_tensor triu_indices tril_indices"
)
_IDLE = "set_device synchronize reset_peak_memory_stats reset_max_memory_allocated"
_COUNTS = (
    "current_device max_memory_allocated memory_allocated max_memory_reserved memory_reserved memory_cached"
)


def install(repairs: Repairs) -> None:
    if torch.cuda.is_available():
        return

    def on_cpu(value: Any) -> Any:
        """An integer device, too, means a GPU."""
        kind = value.type if isinstance(value, torch.device) else value
        if type(kind) is int or (isinstance(kind, str) and kind.startswith("cuda")):
            repairs.note(_REPAIR)
            return "cpu"
        return value

    def making(original: Any, *args: Any, **kwargs: Any) -> Any:
        if "device" in kwargs:
            kwargs["device"] = on_cpu(kwargs["device"])
        return original(*args, **kwargs)

    def moving(original: Any, value: Any, *args: Any, **kwargs: Any) -> Any:
        return making(original, value, *map(on_cpu, args[:1]), *args[1:], **kwargs)

    def loading(original: Any, f: Any, map_location: Any = None, *args: Any, **kwargs: Any) -> Any:
        return original(f, on_cpu(map_location), *args, **kwargs)

    def giving(value: Callable[..., Any]) -> Callable[..., Any]:
        def replacement(*args: Any, **kwargs: Any) -> Any:
            repairs.note(_REPAIR)
            return value(*args[:1])

        return replacement

    for name in _FACTORIES.split():
        repairs.wrap(torch, name, making)
        torch.jit._builtins._register_builtin(getattr(torch, name), f"aten::{name}")  # for TorchScript
    for owner in (torch.Tensor, nn.Module):
        repairs.wrap(owner, "to", moving)
        owner.cuda = giving(lambda value: value)  # type: ignore[method-assign]
    torch.Tensor.pin_memory = giving(lambda value: value)  # type: ignore[method-assign]
    repairs.wrap(torch, "load", loading)
    torch.serialization.register_package(
        0, lambda storage: None, lambda storage, where: storage if on_cpu(where) == "cpu" else None
    )
    vars(torch.cuda).update(
        dict.fromkeys(_IDLE.split(), giving(lambda *_: None)),
        **dict.fromkeys(_COUNTS.split(), giving(lambda *_: 0)),
        get_device_name=giving(lambda *_: "cpu"),
    )
    types = ("FloatTensor", "DoubleTensor", "LongTensor", "ByteTensor", "BoolTensor")
    for name in types:
        vars(torch.cuda).pop(name, None)

    def tensor_type(name: str) -> Any:
        if name not in types:
            raise AttributeError(f"module 'torch.cuda' has no attribute {name!r}")
        if called_by_old_code():
            repairs.note(_REPAIR)
        return getattr(torch, name)

    vars(torch.cuda)["__getattr__"] = tensor_type
