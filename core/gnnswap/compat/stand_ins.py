"""Stand-ins for packages that an upstream imports but that its training path never calls."""

import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, NoReturn

from gnnswap.errors import GnnswapError


def stand_in(*modules: str) -> None:
    """Make each dotted module name importable. Any name can be taken from it, and calling one raises."""
    for dotted in modules:
        parts = dotted.split(".")
        for depth in range(1, len(parts) + 1):
            name = ".".join(parts[:depth])
            if name not in sys.modules:
                sys.modules[name] = _Module(name)
                if depth > 1:
                    setattr(sys.modules[name.rpartition(".")[0]], parts[depth - 1], sys.modules[name])


class _Name(type):
    """A class, so that upstream code can also subclass it or name it in an annotation."""

    def __getattr__(cls, name: str) -> Any:
        return _member(cls.__name__, name)

    def __call__(cls, *args: Any, **kwargs: Any) -> NoReturn:
        raise GnnswapError(f"The upstream called {cls.__name__}, for which there is only a stand-in.")


class _Module(ModuleType):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.__path__: list[str] = []
        self.__spec__ = ModuleSpec(name, None, is_package=True)

    def __getattr__(self, name: str) -> Any:
        return _member(self.__name__, name)


def _member(owner: str, name: str) -> type:
    if name.startswith("__"):
        raise AttributeError(name)
    return _Name(f"{owner}.{name}", (), {})
