"""A plugin's seam on batched dense adjacency."""

import pytest
import torch
from torch import nn

import gnnswap
from gnnswap.errors import AuditError
from gnnswap.layers.choose import choose_layer
from gnnswap.plugins.registry import Registry
from gnnswap.swap.audit import audit
from gnnswap.swap.patch import Swap
from gnnswap.swap.slots import marked_slots, patched

X, CHAINS = torch.arange(60.0).view(3, 4, 5).sin(), torch.diag(torch.ones(3), 1).expand(3, 4, 4)


class Dense(nn.Linear):
    def forward(self, x, adj):
        return super().forward(x + adj @ x)


def audited(call):
    seam = gnnswap.Seam(f"{__name__}.Dense", gnnswap.Slot, call)
    with patched(seam):
        model = nn.ModuleList([Dense(5, 8)])
    swap, slots = Swap(seam, choose_layer("gen", Registry().layers), 0), marked_slots(model)
    swap.install(model, slots)
    return audit(model, slots, swap, lambda probe, rows: probe[0](X[rows], CHAINS[rows]).sum((1, 2)), 3)


def test_a_dense_seam_passes_the_audit_only_in_the_hosts_direction():
    assert audited(gnnswap.dense_call).directed
    with pytest.raises(AuditError, match="against the host"):
        audited(gnnswap.ArgumentRoles(("x", "adj"), "x", "adj", backwards=True))
