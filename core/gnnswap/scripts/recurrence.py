"""A script that feeds a layer its own output, which batch norm cannot serve: `swap/reuse.py` says why.

A plugin's layer is given layer norm there. A script's is refused, as the loop shows only once its weights are
in the optimiser and perhaps in copies and checkpoints.
"""

from torch import Tensor, nn

_MADE_BY = "gnnswap.made_by"


def mark_output(layer: nn.Module, rows: Tensor) -> None:
    if rows.grad_fn is not None:
        rows.grad_fn.metadata[_MADE_BY] = id(layer)  # type: ignore[index]


def comes_from(layer: nn.Module, rows: Tensor) -> bool:
    """Whether `rows` were computed from a marked output of `layer`."""
    seen, waiting = set(), [rows.grad_fn]
    while waiting:
        if (step := waiting.pop()) is not None and step not in seen:
            if step.metadata.get(_MADE_BY) == id(layer):  # type: ignore[attr-defined]
                return True
            seen.add(step)
            waiting += (earlier for earlier, _ in step.next_functions)
    return False
