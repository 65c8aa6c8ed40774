"""All that a training loop carries from one epoch to the next, as data that loads with `weights_only`."""

import io
from collections.abc import Iterator, Sequence
from typing import Any, TypeGuard

import numpy as np
import torch
from torch import Tensor, nn

from gnnswap.errors import InputError
from gnnswap.swap import streams
from gnnswap.swap.swapped import Swapped

_NUMPY: list[Any] = [
    np.ndarray,
    np.dtype,
    np.empty(0).__reduce__()[0],
    np.float64().__reduce__()[0],
    *{type(np.dtype(code)) for code in "?" + np.typecodes["AllInteger"] + np.typecodes["Float"]},
]
"""What unpickling numpy's numbers and numeric arrays takes."""


def check_parts(parts: Sequence[Any]) -> None:
    for part in parts:
        known = isinstance(part, dict | np.random.Generator | torch.Generator)
        if not known and not (hasattr(part, "state_dict") and hasattr(part, "load_state_dict")):
            raise InputError(
                f"run.epochs cannot save a {type(part).__name__}. It takes dicts, numpy and torch "
                "generators, and objects with state_dict and load_state_dict."
            )


def take(parts: Sequence[Any]) -> dict[str, Any]:
    """It shares memory with `parts`, so `encode` it before they change."""
    return {"parts": [_state_of(part) for part in parts], "random": streams.current_state()}


def put_back(parts: Sequence[Any], snapshot: dict[str, Any]) -> None:
    for part, state in zip(parts, snapshot["parts"], strict=True):
        if isinstance(part, nn.Module):
            _restore_module(part, state)
        elif isinstance(part, dict):
            part.clear()
            part.update(state)
        elif isinstance(part, np.random.Generator):
            part.bit_generator.state = state
        elif isinstance(part, torch.Generator):
            part.set_state(state)
        else:
            part.load_state_dict(state)
    streams.restore(snapshot["random"])


def encode(state: dict[str, Any]) -> bytes:
    """Raises if `decode` would, which is better learnt now than after a crash."""
    torch.save(state, stream := io.BytesIO())
    decode(content := stream.getvalue(), "cpu")
    return content


def decode(content: bytes, device: str) -> dict[str, Any]:
    """What was on a GPU goes to `device`, which need not be the same GPU."""

    def place(storage: Any, saved_on: str) -> Any:
        return storage if "cpu" in (saved_on, device) else storage.to(device=torch.device(device))

    with torch.serialization.safe_globals(_NUMPY):
        return torch.load(io.BytesIO(content), place, weights_only=True)


def _state_of(part: Any) -> Any:
    if isinstance(part, nn.Module):
        return _module_state(part)
    if isinstance(part, dict):
        return dict(part)
    if isinstance(part, np.random.Generator):
        return part.bit_generator.state
    return part.get_state() if isinstance(part, torch.Generator) else part.state_dict()


def _module_state(model: nn.Module) -> dict[str, Any]:
    """A lazy weight that no call has reached yet has no value to save."""
    return {
        "weights": {name: value for name, value in model.state_dict().items() if not _is_lazy(value)},
        "gradients": {name: weight.grad for name, weight in model.named_parameters() if not _is_lazy(weight)},
        "attributes": {name: dict(_attributes(module)) for name, module in model.named_modules()},
        "slots": [
            (slot.placement.stream.state, _module_state(slot.placement.original)) for slot in _slots(model)
        ],
    }


def _restore_module(model: nn.Module, state: dict[str, Any]) -> None:
    lazy = {name: value for name, value in model.state_dict().items() if _is_lazy(value)}
    model.load_state_dict(lazy | state["weights"])
    for name, gradient in state["gradients"].items():
        weight = model.get_parameter(name)
        weight.grad = None if gradient is None else gradient.to(weight.device)
    for name, module in model.named_modules():
        for attribute, value in state["attributes"][name].items():
            # A tensor that is already right may be a view of a weight, and has to stay one.
            if not (isinstance(value, Tensor) and _equal(value, getattr(module, attribute, None))):
                setattr(module, attribute, value)
    for slot, (stream, original) in zip(_slots(model), state["slots"], strict=True):
        slot.placement.stream.state = stream
        _restore_module(slot.placement.original, original)


def _attributes(module: nn.Module) -> Iterator[tuple[str, Any]]:
    """What `state_dict` leaves out: the mode, counters, and tensors that a module sets as it runs."""
    for name, value in (*vars(module).items(), *module._buffers.items()):
        if type(value) in (bool, int, float) or (_is_dense(value) and not value.requires_grad):
            yield name, value


def _slots(model: nn.Module) -> list[Swapped]:
    return [module for module in model.modules() if isinstance(module, Swapped)]


def _is_lazy(value: Any) -> bool:
    return isinstance(value, nn.parameter.UninitializedTensorMixin)  # type: ignore[attr-defined]


def _is_dense(value: Any) -> TypeGuard[Tensor]:
    return type(value) is Tensor and value.layout == torch.strided


def _equal(saved: Tensor, present: Any) -> bool:
    return _is_dense(present) and present.device == saved.device and torch.equal(saved, present)
