"""Telling a model's signal from its rounding error. A rank metric would count the error as signal."""

import numpy as np
import torch
from torch import nn

from gnnswap.data.batches import batches
from gnnswap.data.graphs import Dataset
from gnnswap.model.host import Host
from gnnswap.plugins.context import State

_PROBED_GRAPHS = 128
_JITTER = 2.0**-22
"""Twice the rounding error of single precision."""
_MARGIN = 8


@torch.no_grad()
def rounding_error(host: Host, state: State, model: nn.Module, graphs: Dataset) -> float:
    """How far apart rounding alone can put two outputs.

    It is measured, because batch norm on equal inputs can amplify the error many times over. Each weight is
    moved in its last bits, which changes the rounding but no real difference between graphs.
    """
    sample = graphs.subset(next(batches(graphs, _PROBED_GRAPHS)))
    before = host.outputs(state, model, sample)
    weights = [
        weight
        for weight in model.parameters()
        if weight.is_floating_point() and not nn.parameter.is_lazy(weight)
    ]
    saved, generator = [weight.clone() for weight in weights], torch.Generator().manual_seed(0)
    for weight in weights:
        weight.mul_(1 + _JITTER * torch.randn(weight.shape, generator=generator).to(weight))
    moved = host.outputs(state, model, sample) - before
    for weight, value in zip(weights, saved, strict=True):
        weight.copy_(value)
    return float(max(np.median(np.abs(moved - np.median(moved))), _JITTER / 4 * np.median(np.abs(before))))


def tie_within(values: np.ndarray, error: float) -> np.ndarray:
    """`values`, with each cluster that is no wider than rounding explains set to its smallest value."""
    order = np.argsort(values)
    ordered = values[order]
    starts = np.flatnonzero(np.diff(ordered, prepend=-np.inf) > _MARGIN * error)
    counts = np.diff(starts, append=len(values))
    narrow = ordered[starts + counts - 1] - ordered[starts] <= 4 * _MARGIN * error
    tied = np.empty_like(values)
    tied[order] = np.where(np.repeat(narrow, counts), np.repeat(ordered[starts], counts), ordered)
    return tied


def tie_copies(outputs: np.ndarray, fingerprints: np.ndarray, error: float) -> np.ndarray:
    """Give copies of a graph the first one's output: a graph's place in a batch changes its rounding."""
    _, first, copy_of = np.unique(fingerprints, return_index=True, return_inverse=True)
    # Some models depend on the numbering of the nodes, which a fingerprint ignores.
    same = np.isclose(outputs, outputs[first[copy_of]], rtol=1e-5, atol=max(4 * _MARGIN * error, 1e-6))
    return np.where(same, outputs[first[copy_of]], outputs)
