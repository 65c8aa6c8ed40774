"""Finding the class that `--swap` names, however the script comes by it."""

import pkgutil
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from torch import nn
from torch_geometric import nn as pyg

from gnnswap.errors import InputError, unknown
from gnnswap.kinds.script.command import ScriptCommand
from gnnswap.kinds.script.sources import local_sources

MAIN = ("__main__", "__mp_main__")


def check_name(swap: str, command: ScriptCommand) -> None:
    """Refuse a name that no run could find. A path into the user's own code can only be tried."""
    if not all(part.isidentifier() for part in swap.split(".")):
        raise InputError(f"--swap takes a class name such as GCNConv or models.MyConv, not {swap!r}.")
    if _imported_class(swap) or ("." in swap and not swap.startswith("torch_geometric.")):
        return
    sources = (source.decode(errors="replace") for source in local_sources(command).values())
    own = [name for source in sources for name in re.findall(r"^\s*class (\w+)", source, re.MULTILINE)]
    if swap not in own:
        error = unknown("class", swap.rpartition(".")[2], [*own, *pyg.conv.__all__])
        raise InputError(f"{error} A class from elsewhere needs its dotted path.")


def when_defined(swap: str, script: Path, take: Callable[[type[nn.Module]], None]) -> None:
    """Give `take` each class that answers to `swap`: now if it exists, else as its definition ends."""
    if found := _imported_class(swap):
        take(found)

    def defined(cls: type[nn.Module], **keywords: Any) -> None:
        super(nn.Module, cls).__init_subclass__(**keywords)
        if _answers_to(cls, swap, script):
            take(cls)

    nn.Module.__init_subclass__ = classmethod(defined)  # type: ignore[assignment]


def _imported_class(swap: str) -> type[nn.Module] | None:
    """Nothing of the user's is imported here: its own imports may rely on what the script does first."""
    package, dot, _ = swap.partition(".")
    if dot and package not in sys.modules:
        return None
    try:
        found = pkgutil.resolve_name(swap) if dot else getattr(pyg, swap)
    except (ImportError, AttributeError):
        return None
    return found if isinstance(found, type) and issubclass(found, nn.Module) else None


def _answers_to(cls: type, swap: str, script: Path) -> bool:
    wanted, _, name = swap.rpartition(".")
    is_meant_for_pyg = wanted.startswith("torch_geometric") and not cls.__module__.startswith(
        "torch_geometric"
    )
    if cls.__name__ != name or cls.__module__.startswith("gnnswap") or is_meant_for_pyg:
        return False
    modules = [cls.__module__, script.stem] if cls.__module__ in MAIN else [cls.__module__]
    # A package may export the class of one of its modules, and a module's name depends on `sys.path`.
    return not wanted or any(
        f".{wanted}." in f".{module}." or f".{wanted}".endswith(f".{module}") for module in modules
    )
