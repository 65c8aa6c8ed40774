"""A device whose tensors are in CPU memory, and which refuses what CUDA refuses.

Its tensors are plain ones on torch's PrivateUse1 backend, so torch itself refuses `.numpy()`. Each operation
is checked, and then run on CPU tensors over the same memory. The device cannot be removed from a process, so
install it only in a worker.
"""

from contextlib import contextmanager
from functools import partial

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

NAME = "pretend"
DEVICE = f"{NAME}:0"
MIXED = "Expected all tensors to be on the same device"

aten = torch.ops.aten
_CPU_KERNEL = torch._C.DispatchKeySet(torch._C.DispatchKey.CPU)
_COPYING = {aten.copy_, aten._copy_from, aten._has_compatible_shallow_copy_type, aten.is_same_size}
_INDEXING = {aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_}
_FLOATS_ONLY = {aten.mm, aten.bmm, aten.addmm, aten.baddbmm, aten.mv, aten.dot}


class _Sparse(Tensor):
    """A sparse tensor has no storage to keep its data in."""

    __torch_function__ = torch._C._disabled_torch_function_impl

    @classmethod
    def __torch_dispatch__(cls, operation, types, args=(), kwargs=None):
        raise NotImplementedError(f"{operation} went past the pretend device")


class Device(TorchDispatchMode):
    def __init__(self, on_use):
        super().__init__()
        self.generator = torch.Generator()
        """As on CUDA, the device has a random stream of its own."""
        self.backward_passes = 0
        self._on_use = on_use

    @classmethod
    def _should_skip_dynamo(cls):
        return False  # or torch imports its compiler, which takes seconds

    def install(self):
        _setup_privateuseone_for_python_backend(NAME)
        torch.autograd.set_multithreading_enabled(False)
        # `torch.tensor` and indexing by a list make their tensors with the modes switched off.
        self._kernels = torch.library.Library("aten", "IMPL")
        for operation in (aten.empty.memory_format, aten.empty_strided.default):
            self._kernels.impl(operation, partial(self._allocate, operation), "PrivateUse1")
        self._kernels.impl("_copy_from", lambda old, new, *_: _copy(old, new), "PrivateUse1")
        self.__enter__()

    def _allocate(self, operation, *args, **kwargs):
        self._on_use()
        return _on_device(operation(*args, **kwargs | {"device": "cpu"}))

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        tensors = list(_tensors([*args, *kwargs.values()]))
        target = kwargs.get("device")
        has_input = any(not tensor.is_cpu and not tensor.is_meta for tensor in tensors)
        stays = has_input if target is None else target.type == NAME
        if not (has_input or stays):
            return operation(*args, **kwargs)
        self._on_use()
        self.backward_passes += torch._C._current_graph_task_id() >= 0
        if has_input:
            _check(operation, args, kwargs)
        twins = {id(tensor): _on_cpu(tensor) for tensor in tensors}
        given = {id(twins[id(tensor)]): tensor for tensor in tensors}
        args, values = _map(lambda tensor: twins[id(tensor)], [args, list(kwargs.values())])
        kwargs = dict(zip(kwargs, values, strict=True)) | ({"device": "cpu"} if target else {})
        with self._own_stream(operation, [*args, *values]):
            result = operation(*args, **kwargs)
        if not operation._schema.is_mutable:
            return _map(_on_device, result) if stays else result
        for tensor in tensors:  # `out=` and `unsqueeze_` change a shape in place
            if not tensor.is_cpu and tensor.layout == torch.strided:
                _point(tensor, twins[id(tensor)])
        return _map(lambda tensor: given[id(tensor)] if id(tensor) in given else _on_device(tensor), result)

    @contextmanager
    def _own_stream(self, operation, arguments):
        if torch.Tag.nondeterministic_seeded not in operation.tags:
            yield
            return
        if any(isinstance(argument, torch.Generator) for argument in arguments):
            raise RuntimeError("Expected a 'cuda' device type for generator but found 'cpu'")
        state = torch.get_rng_state()
        torch.set_rng_state(self.generator.get_state())
        try:
            yield
        finally:
            self.generator.set_state(torch.get_rng_state())
            torch.set_rng_state(state)


def _check(operation, args, kwargs):
    family = operation.overloadpacket
    if family in _COPYING:
        return
    if family in _FLOATS_ONLY and not args[0].is_floating_point():
        raise RuntimeError(f"{operation} is not implemented for {args[0].dtype} on CUDA")
    schema = operation._schema.arguments
    named = dict(zip((each.name for each in schema), args, strict=False)) | kwargs
    written = {each.name for each in schema if each.alias_info and each.alias_info.is_write}
    for name, value in named.items():
        if family in _INDEXING and name == "indices":
            continue
        is_operand = name not in written and not (name == "self" and family in _INDEXING)
        is_scalar = is_operand and isinstance(value, Tensor) and value.dim() == 0
        if not is_scalar and any(tensor.is_cpu for tensor in _tensors([value])):
            raise RuntimeError(f"{MIXED}, but `{name}` of {operation} is on the CPU")


def _tensors(values):
    for value in values:
        if isinstance(value, Tensor):
            yield value
        elif isinstance(value, list | tuple):
            yield from _tensors(value)


def _map(function, value):
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(_map(function, each) for each in value)
    return function(value) if isinstance(value, Tensor) else value


def _copy(source, target):
    _on_cpu(target).copy_(_on_cpu(source))
    return target


def _on_cpu(tensor):
    if tensor.is_cpu:
        return tensor
    if isinstance(tensor, _Sparse):
        return tensor.host
    memory = tensor.untyped_storage().host
    return torch.empty(0, dtype=tensor.dtype).set_(memory, *_geometry(tensor))


def _on_device(host):
    if host.layout == torch.strided:
        return _point(torch._C._acc.create_empty_tensor((0,), host.dtype), host)
    tensor = Tensor._make_wrapper_subclass(
        _Sparse, host.shape, dtype=host.dtype, layout=host.layout, device=DEVICE
    )
    tensor.host = host
    return tensor


def _point(tensor, host):
    memory = host.untyped_storage()
    device = torch.device(DEVICE)
    storage = torch._C._construct_storage_from_data_pointer(memory.data_ptr(), device, memory.nbytes())
    storage.host = memory  # which also keeps it alive
    aten.set_.source_Storage_storage_offset.redispatch(_CPU_KERNEL, tensor, storage, *_geometry(host))
    return tensor


def _geometry(tensor):
    return tensor.storage_offset(), tensor.shape, tensor.stride()
