"""The means by which a repair is installed, and the list of those that acted."""

import functools
import importlib.abc
import importlib.util
import sys
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from gnnswap.errors import GnnswapError

_CURRENT = frozenset(
    {
        "gnnswap",
        "matplotlib",
        "networkx",
        "numpy",
        "pandas",
        "scipy",
        "sklearn",
        "torch",
        "torch_geometric",
        "joblib",
        "sympy",
        "typing",
        "inspect",
        "pickle",
    }
)
"""These work with today's libraries, and test for old names to tell versions apart."""


def called_by_old_code(depth: int = 1) -> bool:
    """Whether the caller of the calling function may be written for older libraries."""
    frame = sys._getframe(depth + 1)
    while frame.f_back and str(frame.f_globals.get("__name__")).startswith(
        ("importlib", "_frozen", __name__)
    ):
        frame = frame.f_back
    return str(frame.f_globals.get("__name__")).partition(".")[0] not in _CURRENT


class Repairs(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def __init__(self) -> None:
        self.acted: dict[str, None] = {}
        self.on_note: Callable[[str], None] = lambda repair: None
        self._on_import: dict[str, list[Callable[[Any], object]]] = defaultdict(list)
        self._provided: dict[str, Callable[[], Mapping[str, Any]]] = {}
        sys.meta_path.insert(0, self)

    def note(self, repair: str) -> None:
        self.acted[repair] = None
        self.on_note(repair)

    def when_imported(self, name: str, patch: Callable[[Any], object]) -> None:
        """Call `patch` with the module: now if it is imported, or else as soon as it is."""
        if name in sys.modules:
            patch(sys.modules[name])
        else:
            self._on_import[name].append(patch)

    def provide(self, name: str, contents: Callable[[], Mapping[str, Any]]) -> None:
        """Make a module importable, unless the real one imports."""
        self._provided[name] = contents

    def alias(self, old: str, new: str) -> None:
        """Make a module importable under the name that it once had."""
        # The parent may have shrunk from a package to a file.
        self.when_imported(old.rpartition(".")[0], lambda parent: vars(parent).setdefault("__path__", []))
        self.provide(
            old,
            lambda: {k: v for k, v in vars(importlib.import_module(new)).items() if not k.startswith("__")},
        )

    def restore(self, name: str, members: Mapping[str, Any]) -> None:
        """Give a module the names that it has lost. Each value makes the member on first use."""

        def patch(module: ModuleType) -> None:
            usual = vars(module).get("__getattr__")

            def lookup(member: str) -> Any:
                if member in members and called_by_old_code():
                    self.note(f"{name}.{member}")
                    return members[member]()
                if usual:
                    return usual(member)
                raise AttributeError(f"module {name!r} has no attribute {member!r}", name=member, obj=module)

            vars(module)["__getattr__"] = lookup

        self.when_imported(name, patch)

    def wrap(self, owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
        """Replace a function or method by `wrapper`, which gets the original as its first argument."""
        original = getattr(owner, name)

        def wrapped(*args: Any, **kwargs: Any) -> Any:
            return wrapper(original, *args, **kwargs)

        setattr(owner, name, functools.wraps(original)(wrapped))

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in self._on_import and name not in self._provided:
            return None
        others = (finder.find_spec(name, path) for finder in sys.meta_path if not isinstance(finder, Repairs))
        real = next(filter(None, others), None)
        if real is None or real.loader is None:
            return real or (ModuleSpec(name, self, is_package=True) if name in self._provided else None)
        real.loader = _Patching(real.loader, self)
        return real

    def exec_module(self, module: ModuleType) -> None:
        self.note(module.__name__)
        vars(module).update(self._provided[module.__name__]())
        # Importing a submodule binds its name in the package, over any function of that name.
        parent, _, name = module.__name__.rpartition(".")
        if parent and callable(function := vars(sys.modules[parent]).get(name)):
            module.__class__ = type("module", (ModuleType,), {"__call__": staticmethod(function)})
        self.after_import(module)

    def after_import(self, module: ModuleType) -> None:
        for patch in self._on_import.pop(module.__name__, ()):
            patch(sys.modules[module.__name__])

    def replaces_if_broken(self, name: str) -> bool:
        return name in self._provided


class _Patching(importlib.abc.Loader):
    def __init__(self, real: Any, repairs: Repairs) -> None:
        self._real, self._repairs = real, repairs

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)

    def create_module(self, spec: ModuleSpec) -> ModuleType | None:
        return self._real.create_module(spec)

    def exec_module(self, module: ModuleType) -> None:
        try:
            self._real.exec_module(module)
        except (ImportError, OSError):  # as an extension gives that was compiled for another torch
            if not self._repairs.replaces_if_broken(module.__name__):
                raise
            self._repairs.exec_module(module)
        else:
            self._repairs.after_import(module)


def lacking(package: str) -> Callable[[str], Any]:
    """A module's `__getattr__` by which any other name can be imported, and raises when it is called."""

    def member(name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)

        def refuse(*args: Any, **kwargs: Any) -> None:
            raise GnnswapError(
                f"The code calls {package}.{name}, for which gnnswap has no stand-in. Install {package}."
            )

        return refuse

    return member
