"""Keeping the numbers that a script sends to a tracker."""

import json
import numbers
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from torch import Tensor


def append_logged(path: Path, values: Mapping[str, Any]) -> None:
    if line := _plain(values):
        with path.open("a", encoding="utf-8") as stream:
            stream.write(json.dumps(line) + "\n")


def _plain(value: Any) -> Any:
    """Only single numbers are kept."""
    if isinstance(value, Mapping):
        return {str(key): kept for key, item in value.items() if (kept := _plain(item)) not in (None, {})}
    if isinstance(value, Tensor | np.ndarray) and value.reshape(-1).shape == (1,):
        value = value.item()
    return float(value) if isinstance(value, numbers.Real) and not isinstance(value, bool) else None
