"""`module:function` strings, which let a catalogue name code without importing it."""

import pkgutil
from collections.abc import Callable
from typing import Any

Pointer = str | Callable[..., Any]


def resolve(pointer: Pointer) -> Callable[..., Any]:
    """The function itself."""
    return pkgutil.resolve_name(pointer) if isinstance(pointer, str) else pointer
