import pytest
from torch_geometric.nn import GATConv

from gnnswap.layers.catalog import BUNDLED
from support.layers import choice, layer

OWN_LAYER = """
import gnnswap
from torch import nn

class Own(nn.Module):
    def __init__(self, slot, scale):
        super().__init__()
        self.linear, self.scale = nn.Linear(slot.in_width, slot.out_width), scale

    def forward(self, x, edge_index, edge_attr, batch):
        return self.linear(x.index_add(0, edge_index[1], self.scale * x[edge_index[0]]))

@gnnswap.hookimpl
def register_layers():
    return [gnnswap.LayerInfo("own", Own, options=(gnnswap.Option("scale", 1.0),))]
"""


@pytest.mark.parametrize("wrapper", ["ak", "akplus", "esan"])
def test_capabilities_follow_the_base(wrapper):
    for base in (info for info in BUNDLED if info.build and info.passes_messages):
        info = choice(f"{wrapper}:base={base.name}").info
        for capability in ("uses_edge_features", "needs_degrees", "attention"):
            assert getattr(info, capability) == getattr(base, capability)
        assert info.symmetrises == (base.symmetrises or wrapper != "esan")
        assert info.multi_hop and info.passes_messages


def test_the_bases_options_reach_it_and_the_wrappers_do_not():
    module = layer("ak:base=gat,base.heads=4,base.dropout=0.25,dropout=0.5,depth=2")
    convs = [(conv.heads, conv.dropout) for conv in module.modules() if isinstance(conv, GATConv)]
    assert convs == [(4, 0.25)] * 2


def test_a_users_layer_is_a_base_and_its_source_is_part_of_the_run(train, tmp_path):
    (file := tmp_path / "own.py").write_text(OWN_LAYER)
    data = (
        "--dataset",
        "counting",
        "--train-size",
        16,
        "--epochs",
        1,
        "--set",
        "layers=1",
        "--set",
        "width=4",
    )
    (record,) = train("--plugin", file, "--layer", "ESAN:base=Own,base.scale=2,hops=1", *data)
    assert (record["status"], record["layer"]) == ("ok", "esan:base=own,base.scale=2.0,hops=1")
    assert len(record["provenance"]["layer_sources"]) == 1
