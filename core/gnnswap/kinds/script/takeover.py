"""Patching the methods of the swapped class, so that it does not matter how a script imports it."""

import functools
import inspect
import itertools
import sys
import weakref
from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from torch import Tensor, nn
from torch_geometric.nn import MessagePassing

from gnnswap.errors import AuditError, GnnswapError, HopelessScript
from gnnswap.kinds.script.exchange import Exchange
from gnnswap.kinds.script.journal import Journal
from gnnswap.kinds.script.ledger import Ledger
from gnnswap.kinds.script.site import SITE, Site, adapt_state, parts_of, site_of, swapped_in
from gnnswap.plugins.sources import library_folders
from gnnswap.swap.calls import Call

_WIDTHS = ("channels", "in_", "out_", "nin", "nout")
_FOREIGN = (
    "The script loads weights that this run did not save, for the layer built at {}. No other layer could "
    "start from them, so the layers cannot be compared. Turn off its resuming or its pretrained weights."
)


class Takeover:
    def __init__(self, exchange: Exchange, ledger: Ledger, journal: Journal, run: str) -> None:
        self.fault: GnnswapError | None = None
        """The first error raised in the script. It is kept because the script may catch it and go on."""
        self._exchange, self._ledger = exchange, ledger
        self._journal, self._run = journal, run
        self._numbers = itertools.count()
        self._libraries = library_folders()
        self._built: dict[int, str] = {}
        self._convs: Counter[str] = Counter()
        self._inside = False
        self._saved = False
        self._foreign: weakref.WeakValueDictionary[int, Tensor] = weakref.WeakValueDictionary()

    def mark_foreign(self, loaded: object) -> None:
        """`loaded` comes from a file that was there before the run."""
        if isinstance(loaded, Tensor):
            self._foreign[id(loaded)] = loaded
        elif isinstance(loaded, Mapping):
            for value in loaded.values():
                self.mark_foreign(value)
        elif isinstance(loaded, list | tuple):
            for value in (value for value in loaded if isinstance(value, Mapping)):
                self.mark_foreign(value)

    def count_convs(self) -> None:
        """Count the PyG layers that the script builds, to list them if nothing gets replaced."""
        initialise = MessagePassing.__init__

        @functools.wraps(initialise)
        def counted(module: nn.Module, *args: Any, **kwargs: Any) -> None:
            self._convs[type(module).__name__] += not self._exchange.building
            initialise(module, *args, **kwargs)

        MessagePassing.__init__ = counted

    def take(self, owner: type[nn.Module]) -> None:
        for name, handler in (
            ("forward", self._forward),
            ("reset_parameters", self._reset),
            ("apply", self._apply),
            ("_save_to_state_dict", self._save),
            ("_load_from_state_dict", self._load),
            ("__repr__", self._describe),
        ):
            if hasattr(owner, name):
                setattr(owner, name, self._routed(owner, getattr(owner, name), handler))
        initialise = owner.__init__

        @functools.wraps(initialise)
        def marking(module: nn.Module, *args: Any, **kwargs: Any) -> None:
            if self._inside or self._exchange.building:  # part of a layer that is replaced as a whole
                return initialise(module, *args, **kwargs)
            self._inside = True
            try:
                initialise(module, *args, **kwargs)
            finally:
                self._inside = False
            number, place = next(self._numbers), self._place()
            settings = _settings(initialise, (module, *args), kwargs)
            if type(module) is not owner:
                settings = (*settings, f"subclass {type(module).__name__}")
            vars(module)[SITE] = Site(owner, self._run, number, place, settings, parts_of(module))
            self._built[number] = f"{type(module).__name__} at {place}"

        owner.__init__ = marking  # type: ignore[method-assign, assignment]

    def check(self, target: str) -> None:
        """Call once the script has ended. Fails the run if no layer was replaced, given edges or trained."""
        called = {entry.number for entry in self._ledger.entries}
        unused = list(dict.fromkeys(name for number, name in self._built.items() if number not in called))
        if not called:
            others = ", ".join(f"{name} ({count})" for name, count in self._convs.items() if count)
            raise HopelessScript(
                f"Nothing was replaced: the script builds a {unused[0]}, but never calls {target}.forward"
                ". If a subclass has its own forward, give that class to --swap."
                if unused
                else f"Nothing was replaced: the script builds no {target}. "
                + (f"It does build: {others}." if others else "Without --swap, exec finds the class.")
            )
        for name in unused:
            self._ledger.note(f"A {name} was not replaced, as {target}.forward was never called on it.")
        if not self._exchange.saw_edges:
            raise AuditError(f"No {target} is ever given an edge, so no layer could pass a message.")
        self._ledger.check_trained()

    def _routed(self, owner: type, own: Callable[..., Any], handler: Callable[..., Any]) -> Any:
        @functools.wraps(own)
        def method(module: nn.Module, /, *args: Any, **kwargs: Any) -> Any:
            if (site := site_of(module, owner)) is None:
                return own(module, *args, **kwargs)
            try:
                return handler(module, site, functools.partial(own, module), Call(args, kwargs))
            except GnnswapError as error:
                self.fault = self.fault or error
                raise

        return method

    def _forward(self, module: nn.Module, site: Site, own: Callable[..., Any], call: Call) -> Any:
        if site.run != self._run:
            raise AuditError(_FOREIGN.format(site.place))
        return self._exchange.call(module, site, own, call)

    def _reset(self, module: nn.Module, site: Site, own: Callable[..., Any], call: Call) -> Any:
        site.loaded_early, site.was_loaded = None, False
        if not (swapped := swapped_in(module)):
            return own(*call.args, **call.kwargs)
        swapped.reset_parameters()
        return self._exchange.after_reset(module, site)

    def _apply(self, module: nn.Module, site: Site, own: Callable[..., Any], call: Call) -> Any:
        """If the function changes the original's weights, reset the new layer. Otherwise apply it there."""
        if not (swapped := swapped_in(module)):
            return own(*call.args, **call.kwargs)
        swapped.placement.original.module.apply(*call.args, **call.kwargs)
        if not self._exchange.follow_reset(module, site):
            with swapped.placement.stream.active():
                swapped.layer.apply(*call.args, **call.kwargs)
        return module

    def _save(self, module: nn.Module, site: Site, own: Callable[..., Any], call: Call) -> None:
        self._journal.add("marks", "saved")
        own(*call.args, **call.kwargs)

    def _load(self, module: nn.Module, site: Site, own: Callable[..., Any], call: Call) -> None:
        state, prefix = call.args[:2]
        self._saved = self._saved or "saved" in self._journal.read("marks")
        given = [value for key, value in state.items() if key.startswith(prefix)]
        if given and (not self._saved or any(id(value) in self._foreign for value in given)):
            raise AuditError(_FOREIGN.format(site.place))
        site.was_loaded = bool(given)
        if site.tripwire:
            site.tripwire.is_loading = True
        adapt_state(module, site, state, prefix)
        own(*call.args, **call.kwargs)

    def _describe(self, module: nn.Module, site: Site, own: Callable[..., Any], call: Call) -> str:
        return repr(swapped) if (swapped := swapped_in(module)) else own()

    def _place(self) -> str:
        """The line of the user's code that is building a layer."""
        frame = sys._getframe()
        while frame.f_back and frame.f_code.co_filename.startswith(self._libraries):
            frame = frame.f_back
        return f"{Path(frame.f_code.co_filename).name}:{frame.f_lineno}"


def _settings(
    initialise: Callable[..., None], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[str, ...]:
    """The constructor's arguments that differ from their defaults, except the widths."""
    signature = inspect.signature(initialise)
    settings = []
    for name, given in list(signature.bind(*args, **kwargs).arguments.items())[1:]:
        parameter = signature.parameters[name]
        for key, value in given.items() if parameter.kind is parameter.VAR_KEYWORD else [(name, given)]:
            is_plain = isinstance(value, bool | int | float | str | None)
            is_width = type(value) in (int, tuple) and key.startswith(_WIDTHS)
            if not (is_width or key in ("flow", "edge_dim") or (is_plain and value == parameter.default)):
                settings.append(f"{key}={value!r}" if is_plain else key)
    return tuple(settings)
