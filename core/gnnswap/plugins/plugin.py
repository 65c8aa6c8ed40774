"""One loaded plugin: typed calls of its hooks, and the options of its recipe."""

import hashlib
import inspect
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import pluggy

from gnnswap.errors import InputError, unknown
from gnnswap.options import MAX_SEED, Option, TrainSize
from gnnswap.plugins import hookspecs
from gnnswap.plugins.info import PluginInfo

HookArguments = ParamSpec("HookArguments")
T = TypeVar("T")
HOOKS = tuple(name for name, value in vars(hookspecs).items() if hasattr(value, "gnnswap_spec"))
_NEEDED = ("describe", "load_data", "build_predictor")

CORE_OPTIONS = (
    TrainSize(default=0.8),
    Option(
        "split_seed",
        -1,
        "the seed that draws the split, so that all seeds share one; -1: the run's own",
        minimum=-1,
        maximum=MAX_SEED,
    ),
    Option("edges", "host", "`both` adds the reverse edges for every layer", ("host", "both")),
    Option("match_params", False, "size each layer to the parameter count of the one it replaces"),
    Option("as_published", False, "undo every default that departs from the published code"),
    Option("speed_off", "", "speed patches to switch off, with commas between, or `all`"),
    Option("fast", False, "also use the speed patches whose rounding can grow past parity"),
    Option("threads", 1, "CPU threads of one run", minimum=1, maximum=256),
)
DEFAULT_LOOP_OPTIONS = (
    Option("epochs", 40, "passes over the training set", minimum=1),
    Option("batch_size", 64, "graphs in a training step", minimum=2),
    Option("lr", 3e-3, "AdamW's learning rate, before cosine decay", minimum=0),
    Option("weight_decay", 1e-2, "AdamW's weight decay", minimum=0),
)


def hash_files(paths: Iterable[Path]) -> str:
    return hashlib.sha256(b"\0".join(path.read_bytes() for path in paths)).hexdigest()


class Plugin:
    """A module with hooks. One that only registers layers or data sets is not a host."""

    def __init__(
        self, module: Any, origin: str, own: Sequence[Path] = (), imported: Sequence[Path] = ()
    ) -> None:
        self.origin = origin
        self.sources = (*own, *imported)
        self.imported = tuple(imported)
        """The local modules that a user's plugin imports, directly or not."""
        self.source_hash = hash_files(self.sources) if own else None
        """The hash of a user's code, which can change while its results version stays the same."""
        self.own_hash = hash_files(own) if own else None
        """The same without `imported`, which is what records of format 1 hold."""
        self._manager = pluggy.PluginManager(hookspecs.PROJECT)
        self._manager.add_hookspecs(hookspecs)
        try:
            self._manager.register(module)
        except pluggy.PluginValidationError as error:
            raise InputError(f"{origin}: {error}") from error
        self._check_hooks(module)

    def has(self, hook: str) -> bool:
        return bool(getattr(self._manager.hook, hook).get_hookimpls())

    def call(
        self, hook: Callable[HookArguments, T], *args: HookArguments.args, **kwargs: HookArguments.kwargs
    ) -> T:
        """Call the plugin's implementation of a function in `hookspecs`. Without one, this returns None."""
        caller = getattr(self._manager.hook, hook.__name__)
        return caller(**dict(zip(caller.spec.argnames, args, strict=False)), **kwargs)

    def registered(self, hook: Callable[[], Iterable[T]], record: type[T]) -> list[T]:
        """The layers or data sets that the plugin adds."""
        results = self.call(hook)  # pluggy gives a list, with the result of each implementation
        found = [item for items in results for item in (items if isinstance(items, Iterable) else [items])]
        if not all(isinstance(item, record) for item in found):
            raise InputError(f"{self.origin}: {hook.__name__} must return {record.__name__} records.")
        return found

    @property
    def is_host(self) -> bool:
        return self.has("describe")

    @cached_property
    def info(self) -> PluginInfo:
        info = self.call(hookspecs.describe)
        if not isinstance(info, PluginInfo):
            raise InputError(f"{self.origin}: describe must return a PluginInfo.")
        return info

    @cached_property
    def options(self) -> tuple[Option, ...]:
        """The plugin's own options, then the core's options that it does not redeclare."""
        own = {option.name for option in self.info.options}
        inherited = (*(() if self.has("fit") else DEFAULT_LOOP_OPTIONS), *CORE_OPTIONS)
        return (*self.info.options, *(option for option in inherited if option.name not in own))

    def _check_hooks(self, module: Any) -> None:
        for caller in self._manager.get_hookcallers(module) or ():
            if caller.name not in HOOKS:
                raise InputError(f"{self.origin}: {unknown('hook', caller.name, HOOKS)}")
        for name in HOOKS:
            function = getattr(module, name, None)
            if inspect.isfunction(function) and function.__module__ == module.__name__ and not self.has(name):
                raise InputError(f"{self.origin}: {name} is named like a hook, but lacks @gnnswap.hookimpl.")
        present = [name for name in HOOKS if self.has(name)]
        if not present:
            raise InputError(f"{self.origin} has no hooks. Mark each with @gnnswap.hookimpl.")
        missing = [name for name in _NEEDED if name not in present]
        if missing and not all(name.startswith("register_") for name in present):
            raise InputError(f"{self.origin} lacks the hook {' and '.join(missing)}.")
