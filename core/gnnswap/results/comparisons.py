"""comparisons.json: the pairs of layers that a study declared before it ran."""

import json
from collections.abc import Sequence
from pathlib import Path

import msgspec

from gnnswap.errors import InputError
from gnnswap.output import write_whole

COMPARISONS = "comparisons.json"
Pair = tuple[str, str]
"""A layer, and the layer that it is compared against."""


def read_comparisons(folder: Path) -> list[Pair]:
    path = folder / COMPARISONS
    try:
        return msgspec.json.decode(path.read_bytes(), type=list[Pair]) if path.exists() else []
    except msgspec.ValidationError:
        raise InputError(f"{path} is damaged: it must be a list of [layer, against] pairs.") from None
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read: {error}") from error


def save_comparisons(pairs: Sequence[Pair], folder: Path) -> None:
    """Earlier pairs are kept: dropping one after seeing its result would flatter the rest."""
    if pairs:
        everything = list(dict.fromkeys([*read_comparisons(folder), *pairs]))
        write_whole(folder / COMPARISONS, json.dumps(everything) + "\n")
