"""Reading pickles without running them: only the names on an allow-list are ever imported."""

import pickle
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

from gnnswap.errors import InputError

_PLAIN = frozenset(
    {
        "builtins.complex",
        "builtins.frozenset",
        "builtins.set",
        "collections.OrderedDict",
        "_codecs.encode",
        "numpy.dtype",
        "numpy.ndarray",
        "numpy._core.multiarray._reconstruct",
        "numpy._core.multiarray.scalar",
        "numpy._core.numeric._frombuffer",
    }
)


class _Restricted(pickle.Unpickler):
    def __init__(self, stream: IO[bytes], stand_ins: Mapping[str, Any]) -> None:
        super().__init__(stream, encoding="latin1")  # what numpy asks for on Python 2 pickles
        self._stand_ins = stand_ins

    def find_class(self, module: str, name: str) -> Any:
        if f"{module}.{name}" in self._stand_ins:
            return self._stand_ins[f"{module}.{name}"]
        module = module.replace("numpy.core", "numpy._core").replace("__builtin__", "builtins")
        if f"{module}.{name}" not in _PLAIN:
            raise pickle.UnpicklingError(
                f"it names {module}.{name}, which is not plain data, so it was not run"
            )
        return super().find_class(module, name)


def read_pickle(path: Path, stand_ins: Mapping[str, Any] | None = None) -> Any:
    """Builtins and numpy arrays, plus the classes that `stand_ins` supplies by dotted name."""
    return read_pickles(path, 1, stand_ins)[0]


def read_pickles(path: Path, count: int, stand_ins: Mapping[str, Any] | None = None) -> list[Any]:
    """The same, for a file of `count` pickles back to back."""
    with path.open("rb") as stream:
        try:
            return [_Restricted(stream, stand_ins or {}).load() for _ in range(count)]
        except Exception as error:  # the pickle docs promise no narrower type for a damaged file
            raise InputError(f"Cannot read {path}: {error}.") from error
