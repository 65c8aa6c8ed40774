"""Refusing subgraphs that would not fit, before anything of their size is allocated."""

import torch

from gnnswap.errors import InputError
from gnnswap.machine import free_memory_mb

_ALWAYS_FITS = 64 << 20
# About how many float32 tensors, of rows and of edges, a base layer and its norm hold in a training step.
_ROW_TENSORS, _EDGE_TENSORS = 8, 2
_INDEX_BYTES = 64


def require_room(rows: int, edges: int, channels: int, device: torch.device, remedy: str) -> None:
    """`channels` is the width, summed over the base layers whose outputs are held at once."""
    needed = _INDEX_BYTES * (rows + edges) + 4 * channels * (_ROW_TENSORS * rows + _EDGE_TENSORS * edges)
    if needed < _ALWAYS_FITS:
        return
    if device.type == "cuda":
        idle = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        free = torch.cuda.mem_get_info(device)[0] + idle
    else:
        free = free_memory_mb() << 20
    # Half is left for the host's other slots and for the gradients.
    if needed > free / 2:
        raise InputError(
            f"The subgraphs of one batch have {rows + edges:,} rows and edges. One layer would need about "
            f"{needed / 2**30:,.1f} GB for them, and {free / 2**30:,.1f} GB is free.\n{remedy}"
        )


def held_layers(depth: int) -> int:
    """Without a backward pass to come, each layer's tensors are freed before the next."""
    return depth if torch.is_grad_enabled() else 1
