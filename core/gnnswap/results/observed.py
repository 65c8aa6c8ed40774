"""observed.json: what a run of `exec` saw of a script's model. `plugin new --from-run` reads it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import msgspec

from gnnswap.errors import InputError

OBSERVED = "observed.json"


@dataclass(frozen=True)
class Value:
    """A Python value, as a tree. It is never source text, so reading it can run nothing."""

    kind: Literal[
        "plain", "list", "tuple", "dict", "namespace", "tensor", "zeros", "device", "name", "built", "unknown"
    ]
    plain: bool | int | float | str | None = None
    """The value, a tensor's type, an importable `module:name`, or the type of what is unknown."""
    items: tuple["Value", ...] = ()
    """Of a sequence; a tensor's values or shape; a data set's first graph."""
    members: dict[str, "Value"] = field(default_factory=dict)


@dataclass(frozen=True)
class Input:
    """An argument of the model's call, or a part of one."""

    kind: Literal["data", "dict", "tensor", "value"]
    members: dict[str, "Input"] = field(default_factory=dict)
    shape: tuple[int, ...] = ()
    dtype: str = ""
    sparse: bool = False
    sizes: tuple[int, ...] = ()
    """For integers: how many values each column can take."""
    value: Value | None = None


@dataclass(frozen=True, kw_only=True)
class Observed:
    directory: str
    paths: tuple[str, ...]
    """The script's own entries of `sys.path`."""
    files: dict[str, str]
    """The file of each of the script's modules that `model` and `layer` name."""
    globals: dict[str, dict[str, Value]]
    """By module, the global values that its classes read."""
    layer: str
    model: Value
    arguments: tuple[Input, ...]
    keywords: dict[str, Input]
    output_key: int | str | None
    """Where the prediction is, if the model returns several things."""
    output_shape: tuple[int, ...]
    loss: str | None
    optimiser: str
    options: dict[str, Value]
    schedules: tuple[str, ...]


def read_observed(folder: Path) -> Observed:
    try:
        return msgspec.json.decode((folder / OBSERVED).read_bytes(), type=Observed)
    except FileNotFoundError:
        raise InputError(
            f"{folder} has no {OBSERVED}. Name a run of `exec` whose layers lie inside one torch module."
        ) from None
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"{folder / OBSERVED} cannot be read: {error}") from error
