"""Watching a script's model up to its first training step, for `plugin new --from-run`."""

import copy
import dis
import inspect
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

import msgspec
import torch
from torch import Tensor, nn
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler, ReduceLROnPlateau
from torch.optim.optimizer import register_optimizer_step_pre_hook
from torch_geometric.data import Data

from gnnswap.compat.repairs import Repairs
from gnnswap.kinds.script.describing import describe, describe_input, module_name, name_of
from gnnswap.kinds.script.site import SITE
from gnnswap.plugins.sources import is_local
from gnnswap.results.observed import OBSERVED, Observed, Value
from gnnswap.swap.streams import undisturbed

_LOSSES = {
    "MseLoss": "mse_loss",
    "SmoothL1Loss": "smooth_l1_loss",
    "HuberLoss": "huber_loss",
    "NllLoss": "cross_entropy",
    "BinaryCrossEntropy": "binary_cross_entropy",
    "Abs": "l1_loss",
    "Pow": "mse_loss",
}
"""By the start of the name of an autograd node."""
_NEAREST = 100
_WRAPPERS = ("DataParallel", "DistributedDataParallel", "LightningModule")


class Observer:
    def __init__(self, folder: Path, directory: str) -> None:
        self._file, self._directory = folder / OBSERVED, directory
        self._built: dict[int, tuple[nn.Module, dict[str, Any]]] = {}
        self._tables: dict[int, int] = {}
        self._call: tuple[nn.Module, tuple[Any, ...], dict[str, Any], Any] | None = None
        self._key: Any = None
        self._loss: str | None = None
        self._schedules: list[str] = []
        self._inside = self._done = False

    def install(self, repairs: Repairs) -> None:
        self._plain_call = nn.Module._call_impl
        repairs.wrap(nn.Module, "_call_impl", self._called)
        repairs.wrap(nn.Module, "__init__", self._building)
        repairs.wrap(Tensor, "backward", self._backward)
        for schedule in (LRScheduler, ReduceLROnPlateau):
            repairs.wrap(schedule, "__init__", self._scheduling)
        register_optimizer_step_pre_hook(self._before_step)

    def _building(self, real: Any, module: nn.Module, *args: Any, **kwargs: Any) -> None:
        frame: FrameType | None = sys._getframe()
        while frame and not self._done:
            if frame.f_code is getattr(inspect.unwrap(type(module).__init__), "__code__", None):
                names, more, keywords, values = inspect.getargvalues(frame)
                if values.get(names[0]) is module and not values.get(more or ""):
                    given = {name: values.get(name) for name in names[1:]} | values.get(keywords or "", {})
                    self._built[id(module)] = module, given
                break
            frame = frame.f_back
        real(module, *args, **kwargs)

    def _called(self, real: Any, module: nn.Module, /, *args: Any, **kwargs: Any) -> Any:
        if isinstance(module, nn.Embedding) and args:
            self._tables.setdefault(args[0].data_ptr(), module.num_embeddings)
        is_wrapper = any(base.__name__ in _WRAPPERS for base in type(module).__mro__)
        if self._inside or self._call or not torch.is_grad_enabled() or not _sites(module):
            return real(module, *args, **kwargs)
        if is_wrapper and any(SITE not in vars(child) and _sites(child) for child in module.children()):
            return real(module, *args, **kwargs)
        before = tuple(copy.copy(each) if isinstance(each, Data) else each for each in args)
        self._inside = True
        self._tables.clear()
        try:
            output = real(module, *args, **kwargs)
        finally:
            self._inside = False
        self._call = module, before, kwargs, output
        return output

    def _backward(self, real: Any, loss: Tensor, *args: Any, **kwargs: Any) -> None:
        """The steps nearest to the loss name it, and the first output that it uses is the prediction."""
        output = self._call[3] if self._call else None
        parts = (
            output
            if isinstance(output, Mapping)
            else dict(enumerate(output if isinstance(output, tuple | list) else ()))
        )
        keys = {part.grad_fn: key for key, part in parts.items() if isinstance(part, Tensor) and part.grad_fn}
        steps = [loss.grad_fn] if self._call and loss.grad_fn else []
        for step in steps:
            if step in keys or step is getattr(output, "grad_fn", None) or len(steps) > _NEAREST:
                self._key = keys.get(step, next(iter(keys.values()), None))
                break
            name = type(step).__name__
            self._loss = self._loss or next((_LOSSES[key] for key in _LOSSES if name.startswith(key)), None)
            steps += [earlier for earlier, _ in step.next_functions if earlier]
        real(loss, *args, **kwargs)

    def _scheduling(self, real: Any, schedule: object, *args: Any, **kwargs: Any) -> None:
        self._schedules += [] if self._done else [type(schedule).__name__]
        real(schedule, *args, **kwargs)

    def _before_step(self, optimiser: Optimizer, *arguments: object) -> None:
        if self._done or not self._call:
            return
        self._done = True
        nn.Module._call_impl = self._plain_call  # type: ignore[method-assign]
        try:
            with undisturbed():  # asking a data set for its sizes may run a random transform
                if SITE not in vars(self._call[0]):
                    self._file.write_bytes(msgspec.json.encode(self._observed(optimiser)))
        except Exception as error:  # the script's objects can raise anything, and its run must go on
            print(f"gnnswap could not describe the model: {error!r}", file=sys.__stderr__)
        self._built, self._call = {}, None

    def _observed(self, optimiser: Optimizer) -> Observed:
        assert self._call
        model, args, kwargs, output = self._call
        key, output = self._key, output if self._key is None else output[self._key]
        classes = {type(part) for part in model.modules()}
        modules = {
            name: module
            for name in {cls.__module__ for cls in classes}
            if is_local(str(Path(getattr(module := sys.modules[name], "__file__", sys.argv[0])).absolute()))
        }
        # An editable install adds an entry that names no folder.
        searched = (str(Path(entry).resolve()) for entry in sys.path if Path(entry).exists())
        return Observed(
            directory=self._directory,
            paths=tuple(path for path in searched if is_local(path)),
            files={
                module_name(n): str(Path(getattr(m, "__file__", sys.argv[0])).resolve())
                for n, m in modules.items()
            },
            globals={module_name(name): self._globals(module, classes) for name, module in modules.items()},
            layer=name_of(vars(_sites(model)[0])[SITE].owner).replace(":", "."),
            model=self._describe(model),
            arguments=tuple(describe_input(each, self._tables) for each in args),
            keywords={name: describe_input(each, self._tables) for name, each in kwargs.items()},
            output_key=key,
            output_shape=tuple(getattr(output, "shape", ())),
            loss=self._loss,
            optimiser=name_of(type(optimiser)),
            options={name: self._describe(value) for name, value in _changed_options(optimiser)},
            schedules=tuple(dict.fromkeys(self._schedules)),
        )

    def _describe(self, value: Any) -> Value:
        return describe(value, lambda thing: self._built.get(id(thing), (None, None))[1])

    def _globals(self, module: Any, classes: set[type]) -> dict[str, Value]:
        methods = (
            each for cls in classes if cls.__module__ == module.__name__ for each in vars(cls).values()
        )
        names = {
            name
            for each in methods
            if inspect.isfunction(each)
            for name in _globals_of(inspect.unwrap(each).__code__)
        }
        values = {name: vars(module)[name] for name in sorted(names & vars(module).keys())}
        return {n: self._describe(v) for n, v in values.items() if not (callable(v) or inspect.ismodule(v))}


def _sites(module: nn.Module) -> list[nn.Module]:
    return [part for part in module.modules() if SITE in vars(part)]


def _globals_of(code: CodeType) -> Iterator[str]:
    yield from (step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL")
    for inner in code.co_consts:
        yield from _globals_of(inner) if isinstance(inner, CodeType) else ()


def _changed_options(optimiser: Optimizer) -> Iterator[tuple[str, Any]]:
    """Those of its first group, before any warm-up."""
    group = optimiser.param_groups[0] | {
        "lr": optimiser.param_groups[0].get("initial_lr", optimiser.param_groups[0].get("lr"))
    }
    for name, parameter in inspect.signature(type(optimiser).__init__).parameters.items():
        if name in group and name != "params" and (name == "lr" or group[name] != parameter.default):
            yield name, group[name]
