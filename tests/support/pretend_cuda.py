"""Putting the pretend device behind the name `cuda`, so that the product needs no hook for it."""

import os
import uuid
from pathlib import Path
from types import SimpleNamespace

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from gnnswap.model import gpu_turns
from support.pretend_device import DEVICE, MIXED, Device

HARDWARE = "Pretend GPU"
PEAK_MB = 3
_MEMORY = 16 << 30


def on_pretend_gpu(folder, function, *arguments):
    """Call `function` in a process that has one GPU. Processes that are given one folder share that GPU."""
    gpu_turns._LOCKS = Path(folder)
    _Cuda().install()
    return function(*arguments)


class _Cuda:
    """The functions of `torch.cuda`. As there, the first use of the device starts it."""

    def __init__(self):
        self._device, self._queued, self._started = Device(self._start), [], False

    def install(self):
        generator = self._device.generator
        self._device.install()
        _Renaming().__enter__()
        vars(torch.cuda).update(
            device_count=lambda: int(os.environ.get("CUDA_VISIBLE_DEVICES") != ""),
            is_available=lambda: torch.cuda.device_count() > 0,
            is_initialized=lambda: self._started,
            _lazy_call=lambda call, **_: call() if self._started else self._queued.append(call),
            current_device=lambda: 0,
            set_device=lambda device: None,
            synchronize=lambda device=None: self._start(),
            is_current_stream_capturing=lambda: False,
            get_device_name=lambda device=None: HARDWARE,
            get_device_properties=lambda device=None: SimpleNamespace(uuid=uuid.UUID(int=0)),
            mem_get_info=lambda device=None: (_MEMORY, _MEMORY),
            max_memory_allocated=lambda device=None: PEAK_MB << 20 if self._device.backward_passes else 0,
            manual_seed=lambda seed: generator.manual_seed(seed + 1),
            manual_seed_all=lambda seed: generator.manual_seed(seed + 1),
            get_rng_state=lambda device=None: generator.get_state(),
            set_rng_state=lambda state, device=None: generator.set_state(state),
        )
        # These two would copy the storage, for which a backend written in Python has no allocator.
        copy, reduce = Tensor.__deepcopy__, Tensor.__reduce_ex__
        Tensor.__deepcopy__ = lambda tensor, memo: _clone(tensor) if _is_ours(tensor) else copy(tensor, memo)
        Tensor.__reduce_ex__ = lambda tensor, protocol: reduce(tensor.cpu(), protocol)
        show = Tensor.__repr__  # which switches the modes off
        Tensor.__repr__ = lambda tensor, **options: show(tensor.cpu(), **options)

    def _start(self):
        if not self._started:
            if not torch.cuda.is_available():
                raise RuntimeError("No CUDA GPUs are available")
            self._started = True
            for call in self._queued:
                call()


class _Renaming(TorchFunctionMode):
    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        if function == Tensor.device.__get__ and _is_ours(args[0]):
            return torch.device("cuda", 0)
        if function == Tensor.is_cuda.__get__:
            return _is_ours(args[0])
        if function is Tensor.cuda:
            return args[0].to(DEVICE)
        if function in (Tensor.to, torch._C._nn._parse_to):
            args = tuple(map(_renamed, args))
        if "device" in kwargs:
            kwargs = {**kwargs, "device": _renamed(kwargs["device"])}
        if function is torch.gru_cell and _is_ours(args[0]):
            return _gru_cell(*args)
        return function(*args, **kwargs)


def _renamed(value):
    return DEVICE if isinstance(value, str | torch.device) and str(value).startswith("cuda") else value


def _is_ours(tensor):
    return not (tensor.is_cpu or tensor.is_meta)


def _clone(tensor):
    return tensor.detach().clone().requires_grad_(tensor.requires_grad)


def _gru_cell(x, hidden, *weights):
    """On a device torch picks a fused kernel, which the CPU lacks."""
    if not all(map(_is_ours, (hidden, *weights))):
        raise RuntimeError(MIXED)
    return torch.gru_cell(*(tensor.cpu() for tensor in (x, hidden, *weights))).to(DEVICE)
