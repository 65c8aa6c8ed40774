"""Finding the layer class that a script really calls, by watching it up to its first training step.

A layer is a module that can be swapped, passes messages, and calls no other such module.
"""

import os
import re
import signal
import sys
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import nn
from torch.optim.optimizer import register_optimizer_step_post_hook
from torch_geometric import nn as pyg

from gnnswap.errors import AuditError
from gnnswap.kinds.script.classes import MAIN
from gnnswap.kinds.script.entry import is_running
from gnnswap.kinds.script.journal import Journal
from gnnswap.swap.calls import Call, detached
from gnnswap.swap.flow import carried, sample_edges
from gnnswap.swap.inference import infer_roles
from gnnswap.swap.probes import as_plain, observe

STOP = signal.SIGUSR1


class Seen(BaseException):
    """Ends the script, once its layers are known."""


@dataclass
class _Frame:
    module: nn.Module
    holds_layer: bool = False


class Detector:
    """In the journal, each layer's path gives whether it has weights, or else why it cannot be swapped."""

    def __init__(self, journal: Journal, first_process: int) -> None:
        self._journal, self._first_process = journal, first_process
        self._state = threading.local()
        self._layers: set[type] = set()

    def install(self) -> None:
        real = nn.Module._call_impl

        def call(module: nn.Module, /, *args: Any, **kwargs: Any) -> Any:
            if vars(self._state).get("probing") or type(module).__module__.startswith("torch.nn."):
                return real(module, *args, **kwargs)
            return self._watch(module, lambda: real(module, *args, **kwargs), Call(args, kwargs))

        def stop(*arguments: object) -> None:
            if is_running():  # a process that the script started may signal after it has ended
                raise Seen

        nn.Module._call_impl = call  # type: ignore[method-assign, assignment]
        signal.signal(STOP, stop)
        register_optimizer_step_post_hook(self._after_step)

    def _after_step(self, *arguments: object) -> None:
        if self._layers or self._journal.read("layers"):
            os.kill(self._first_process, STOP)

    def _watch(self, module: nn.Module, run: Any, call: Call) -> Any:
        stack: list[_Frame] = vars(self._state).setdefault("stack", [])
        before = None
        try:
            infer_roles(module, module.forward, call, _path(module))
            before = Call(detached(call.args), detached(call.kwargs))
        except AuditError as error:
            self._refuse(module, error)
        stack.append(frame := _Frame(module))
        try:
            output = run()
        finally:
            stack.pop()
        is_whole_model = not stack and any(isinstance(part, pyg.MessagePassing) for part in module.children())
        if before and not (frame.holds_layer or is_whole_model or type(module) in self._layers):
            self._try(
                module, before, output, bool(stack) and "pool" in type(stack[-1].module).__name__.lower()
            )
        if stack and (frame.holds_layer or type(module) in self._layers):
            stack[-1].holds_layer = True
        return output

    def _try(self, module: nn.Module, call: Call, output: Any, in_pooling: bool) -> None:
        self._state.probing = True
        try:
            with torch.inference_mode(False):
                roles, slot = observe(module, module.forward, call, output, _path(module))
                probe, plain = as_plain(module, roles, call)
                edges = sample_edges(probe, plain)
                is_scorer = in_pooling and slot.out_width == 1
                if not is_scorer and carried(probe, probe, plain, {*edges, *(edge[::-1] for edge in edges)}):
                    self._layers.add(type(module))
                    self._journal.add("layers", _path(module), next(module.parameters(), None) is not None)
        except AuditError as error:
            self._refuse(module, error)
        except Exception as error:  # a module that is no layer may fail on the probes in any way
            self._refuse(module, AuditError(f"{_path(module)} cannot be probed: {error!r}"))
        finally:
            self._state.probing = False

    def _refuse(self, module: nn.Module, error: AuditError) -> None:
        is_conv = isinstance(module, pyg.MessagePassing) or re.search("Conv(?!Net)", type(module).__name__)
        if is_conv and type(module) not in self._layers:
            self._journal.add("layers", _path(module), str(error).replace("The layer built at ", ""))


def _path(module: nn.Module) -> str:
    cls = type(module)
    if getattr(pyg, cls.__name__, None) is cls:
        return f"torch_geometric.nn.{cls.__name__}"
    return f"{Path(sys.argv[0]).stem if cls.__module__ in MAIN else cls.__module__}.{cls.__name__}"
