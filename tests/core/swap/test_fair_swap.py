"""Rules 1 to 4 of a fair swap, on small hosts in this process."""

import copy
import random
import sys

import numpy as np
import pytest
import torch
from torch import nn
from torch_geometric import nn as pyg
from torch_geometric.data import Batch, Data

from gnnswap.errors import AuditError
from gnnswap.layers.build import count_parameters
from gnnswap.layers.catalog import BUNDLED, STANDARD
from gnnswap.layers.choose import choose_layer
from gnnswap.layers.info import LayerChoice, LayerInfo, Slot
from gnnswap.layers.standard import Conv
from gnnswap.swap.audit import audit
from gnnswap.swap.patch import Swap
from gnnswap.swap.seam import Seam
from gnnswap.swap.sizing import match_parameters
from gnnswap.swap.slots import marked_slots, patched
from gnnswap.swap.streams import current_state, moved_since, seed_everything

WIDTH = 16


class Own(nn.Module):
    """A host's layer that names itself in `super`, and that may draw random numbers."""

    def __init__(self, in_width, out_width, dropout=0.0):
        super(Own, self).__init__()  # noqa: UP008
        self.out_channels = out_width
        self.conv = pyg.GraphConv(in_width, out_width)
        self.dropout = nn.Dropout(dropout)

    def reset_parameters(self):
        self.conv.reset_parameters()

    def forward(self, x, edge_index):
        return self.conv(self.dropout(x), edge_index)


class Host(nn.Module):
    def __init__(self, dropout=0.0, fault=""):
        super().__init__()
        self.fault = fault
        self.embed = nn.Linear(3, WIDTH)
        self.convs = nn.ModuleList([Own(WIDTH, WIDTH, dropout), Own(WIDTH, WIDTH, dropout)])
        self.head = nn.Linear(WIDTH, 1)
        for parameter in self.parameters():
            nn.init.normal_(parameter, std=0.3)

    def forward(self, batch):
        x = self.embed(batch.x)
        for conv in self.convs[:1] if self.fault == "unused" else self.convs:
            new = conv(x, batch.edge_index).tanh()
            x = x + (new.detach() if self.fault == "detached" else new)
        return self.head(pyg.global_add_pool(x - x.mean(0) if self.fault == "leak" else x, batch.batch))[:, 0]


def slot(in_width, out_width, dropout=0.0):
    return Slot(in_width, out_width)


SEAM = Seam(f"{__name__}.Own", slot)
GRAPHS = [
    Data(x=torch.randn(4, 3, generator=torch.Generator().manual_seed(i)), edge_index=torch.tensor(edges))
    for i, edges in enumerate([[[0, 1, 2], [1, 2, 3]], [[0, 0, 1, 2], [1, 2, 3, 3]]] * 2)
]


def custom(build, **capabilities):
    return LayerChoice(LayerInfo("custom", build, **capabilities))


def forward(model, rows):
    return model(Batch.from_data_list([GRAPHS[row] for row in rows]))


def original(seam=SEAM, seed=0, **host):
    seed_everything(seed)
    with patched(seam):
        return Host(**host)


def build(layer, seam=SEAM, seed=0, both=False, **host):
    model = original(seam, seed, **host)
    swap = Swap(seam, choose_layer(layer, BUNDLED) if isinstance(layer, str) else layer, seed, both)
    slots = marked_slots(model)
    swap.install(model, slots)
    return model, slots, swap


def audited(*arguments, **keywords):
    return audit(*build(*arguments, **keywords), forward, len(GRAPHS))


def draws():
    return torch.rand(1).item(), np.random.rand(), random.random()


def test_upstream_is_the_untouched_model():
    seed_everything(0)
    plain = Host()
    model, slots, _ = build("upstream")
    assert list(slots) == ["convs.0", "convs.1"]
    assert [type(conv) for conv in model.convs] == [Own, Own]
    assert torch.equal(forward(model, range(4)), forward(plain, range(4)))


def test_the_name_is_restored_even_if_building_fails():
    before = Own
    with pytest.raises(TypeError), patched(SEAM):
        Host(no_such_argument=1)
    assert sys.modules[__name__].Own is before


@pytest.mark.parametrize("layer", ["gcn", "pna", "gat:dropout=0.5"])
@pytest.mark.parametrize("dropout", [0.0, 0.5])
def test_host_weights_and_stream_are_the_same_for_every_layer(layer, dropout):
    def history(name):
        model, slots, swap = build(name, dropout=dropout)
        seen = [model.embed.weight.tolist(), model.head.weight.tolist(), draws()]
        audit(model, slots, swap, forward, 4)
        seen.append(draws())
        model.convs[0].reset_parameters()
        for _ in range(2):
            forward(model.train(), range(4))
            seen.append(draws())
        return seen

    assert history(layer) == history("upstream")


def test_each_slot_and_seed_has_its_own_draws():
    def first_weights(seed):
        model = build("graphconv", seed=seed)[0]
        return [conv.layer.conv.lin_rel.weight for conv in model.convs]

    (a, b), (again, _), (other, _) = first_weights(0), first_weights(0), first_weights(1)
    assert torch.equal(a, again)
    assert not torch.equal(a, b)
    assert not torch.equal(a, other)


def test_a_new_layer_does_not_replay_the_hosts_next_draws():
    model = build("graphconv")[0]
    assert not torch.equal(
        model.convs[0].layer.conv.lin_rel.weight, pyg.GraphConv(WIDTH, WIDTH).lin_rel.weight
    )


def test_lazy_weights_are_made_under_the_slots_stream():
    model = build(custom(lambda slot: Conv(pyg.SAGEConv(-1, slot.out_width))))[0]
    before = current_state()
    forward(model.eval(), range(4))
    assert not moved_since(before)


def test_the_original_is_no_part_of_the_model_but_its_settings_are():
    model = build("gcn")[0]
    assert count_parameters(model.convs[0]) == WIDTH * WIDTH + WIDTH
    assert copy.deepcopy(model).convs[0].out_channels == WIDTH


def test_a_layer_held_twice_stays_shared():
    model = original()
    model.again = model.convs[0]
    Swap(SEAM, choose_layer("gcn", BUNDLED), 0).install(model, marked_slots(model))
    assert model.again is model.convs[0]
    assert not isinstance(model.again, Own)


@pytest.mark.parametrize("layer", ["upstream", "sage"])
@pytest.mark.parametrize("both", [False, True])
def test_reverse_edges_reach_every_layer_only_when_asked_for(layer, both):
    conv = build(layer, both=both)[0].convs[0]
    jacobian = torch.autograd.functional.jacobian(
        lambda x: conv(x, torch.tensor([[0], [1]])), torch.ones(2, WIDTH)
    )
    assert jacobian[1, :, 0].any()
    assert bool(jacobian[0, :, 1].any()) == both


@pytest.mark.parametrize(("both", "expected"), [(False, (2, 5, 1)), (True, (0, 2, 6))])
def test_degrees_are_those_that_the_layer_sees_on_the_graphs_given(both, expected):
    model = original()
    swap = Swap(SEAM, choose_layer("pna", BUNDLED), 0, both)
    slots = swap.with_degrees(model, marked_slots(model), lambda probe: forward(probe, [0, 1]))
    assert [slot.degrees for slot in slots.values()] == [expected] * 2


@pytest.mark.parametrize("layer", ["upstream", "mlp", *STANDARD, "gine", "gatedgcn"])
def test_sound_layers_pass_the_audit_and_the_model_is_left_alone(layer):
    model, slots, swap = build(layer)
    state = copy.deepcopy(model.state_dict())
    audit(model, slots, swap, forward, 4)
    assert model.training
    assert all(parameter.grad is None for parameter in model.parameters())
    assert all(torch.equal(state[name], value) for name, value in model.state_dict().items())


def test_a_patch_that_replaced_nothing_stops_the_run():
    with pytest.raises(AuditError, match="replaced nothing"):
        build("gcn", Seam("torch_geometric.nn.GATConv", slot))


def test_a_seam_that_does_not_exist_is_named():
    with pytest.raises(AuditError, match=r"torch\.nn\.Missing cannot be found"):
        build("gcn", Seam("torch.nn.Missing", slot))


@pytest.mark.parametrize(
    ("fault", "cause"), [("unused", "never calls"), ("detached", "No gradient"), ("leak", "batch-mates")]
)
def test_faults_of_the_host_stop_the_run(fault, cause):
    with pytest.raises(AuditError, match=cause):
        audited("gcn", fault=fault)


@pytest.mark.parametrize(
    ("conv", "cause"),
    [
        (lambda: pyg.ChebConv(WIDTH, WIDTH, 1), "passes no messages at"),
        (lambda: pyg.ChebConv(WIDTH, WIDTH, 2), "some of the host's edges"),
        (lambda: pyg.SAGEConv(WIDTH, WIDTH, flow="target_to_source"), "against the host's direction"),
    ],
)
def test_layers_that_lose_or_reverse_messages_stop_the_run(conv, cause):
    with pytest.raises(AuditError, match=cause):
        audited(custom(lambda slot: Conv(conv())))


@pytest.mark.parametrize("layer", ["gcn", "gen"])
def test_a_seam_that_turns_the_edges_round_stops_the_run(layer):
    flipping = Seam(SEAM.target, slot, lambda layer, x, edge_index: layer(x, edge_index.flip(0)))
    with pytest.raises(AuditError, match="against the host's direction"):
        audited(layer, flipping)


def test_dead_parameters_are_counted_not_refused():
    def with_spare(slot):
        layer = Conv(pyg.SAGEConv(WIDTH, WIDTH))
        layer.spare = nn.Parameter(torch.ones(7))
        return layer

    assert audited(custom(with_spare)).dead_parameters == 14


@pytest.mark.parametrize("name", ["mlp", *STANDARD, "gat:heads=2"])
def test_matching_parameters_keeps_the_outer_widths(name, monkeypatch):
    monkeypatch.setattr(sys.modules[__name__], "WIDTH", 48)
    model, layer = original(), choose_layer(name, BUNDLED)
    wanted, before = count_parameters(model.convs[0]), current_state()
    slots = match_parameters(model, marked_slots(model), layer)
    swap = Swap(SEAM, layer, 0)
    swap.install(model, slots)
    assert not moved_since(before)
    assert count_parameters(model.convs[0]) == pytest.approx(wanted, rel=0.1)
    audit(model, slots, swap, forward, 4)
