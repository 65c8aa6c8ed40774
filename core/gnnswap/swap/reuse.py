"""Batch norm inside a layer that its host calls several times in one pass.

In training each call is normalised by its own statistics, and in evaluation all of them by one running mix.
The model that is scored is then not the one that was trained, yet its score is believable.
"""

import copy
import dataclasses
from collections import Counter
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch_geometric.nn import BatchNorm

from gnnswap.layers.info import Slot
from gnnswap.swap.streams import undisturbed

DEPARTURE = "layer norm stands for the new layer's batch norm, as the host calls it several times in one pass"


class _NodeNorm(nn.LayerNorm):
    def forward(self, rows: Tensor, copies: Tensor | None = None) -> Tensor:
        """Takes `RowNorm`'s call too. Batch norm has its channels second, and layer norm last."""
        return super().forward(rows.movedim(1, -1)).movedim(-1, 1)


def with_reuse(
    model: nn.Module, slots: dict[str, Slot], one_pass: Callable[[nn.Module], object]
) -> dict[str, Slot]:
    """`slots`, each marked if `one_pass` over the model calls it more than once."""
    calls: Counter[nn.Module] = Counter()
    with undisturbed(), torch.no_grad():
        probe = copy.deepcopy(model).eval()
        layers = {name: probe.get_submodule(name) for name in slots}
        for layer in layers.values():
            layer.register_forward_pre_hook(lambda module, _: calls.update([module]))
        one_pass(probe)
    return {name: dataclasses.replace(slot, reused=calls[layers[name]] > 1) for name, slot in slots.items()}


def has_batch_norm(layer: nn.Module) -> bool:
    return any(isinstance(module, nn.BatchNorm1d) for module in layer.modules())


def normalise_by_node(layer: nn.Module) -> None:
    """Exchange each batch norm in `layer` for a layer norm with as many parameters."""
    for name, child in layer.named_children():
        norm = child.module if isinstance(child, BatchNorm) else child
        if isinstance(norm, nn.BatchNorm1d):
            setattr(layer, name, _NodeNorm(norm.num_features, norm.eps, norm.affine))
        else:
            normalise_by_node(child)


def departures(model: nn.Module) -> list[str]:
    return [DEPARTURE] if any(isinstance(module, _NodeNorm) for module in model.modules()) else []
