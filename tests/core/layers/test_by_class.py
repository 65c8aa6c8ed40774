import pytest
import torch
from torch_geometric import nn as pyg

from gnnswap.errors import InputError
from gnnswap.layers.by_class import conv_classes
from support.layers import choice, edges, features, layer

DAG = edges((0, 1), (0, 2), (1, 2), (2, 3))


@pytest.mark.parametrize("name", conv_classes())
def test_a_class_is_built_or_refused_by_name(name):
    """One that is built goes on to the contract test. None may get as far as failing inside PyG."""
    try:
        chosen = choice(name)
    except InputError as error:
        assert str(error).startswith((f"{name} does not fit a slot", f"{name} has no default for"))
    else:
        assert layer(str(chosen))(features(4), DAG, None, None).shape == (4, 8)


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("HypergraphConv", "called with (x, hyperedge_index)"),
        ("RGCNConv:num_relations=2", "a type for each edge"),
        ("GCN2Conv", "called with (x, x_0, edge_index)"),
        ("EdgeConv", "its argument nn is no number"),
        ("SSGConv", "Add the option alpha=VALUE"),
        ("TAGConv:k=0", "passes no messages"),
        ("SGConv:cached=true", "Unknown SGConv option 'cached'"),
        ("TAGConv:aggr=max", "Unknown TAGConv option 'aggr'"),
        ("GeneralConv:aggr=nonsense", "cannot be built"),
    ],
)
def test_what_cannot_be_honoured_is_refused(typed, said):
    with pytest.raises(InputError) as refusal:
        layer(typed)
    assert said in str(refusal.value)


@pytest.mark.parametrize(
    ("typed", "build"),
    [
        ("SSGConv:alpha=0.3,k=2,bias=false", lambda: pyg.SSGConv(8, 8, 0.3, K=2, bias=False)),
        (
            "GeneralConv:aggr=max,l2_normalize=true",
            lambda: pyg.GeneralConv(8, 8, aggr="max", l2_normalize=True),
        ),
        ("GatedGraphConv:num_layers=3", lambda: pyg.GatedGraphConv(8, 3)),
    ],
)
def test_it_is_pygs_own_conv_with_those_options(typed, build):
    ours = layer(typed)(features(4), DAG, None, None)
    torch.manual_seed(0)
    assert torch.equal(ours, build().double()(features(4), DAG))


def test_capabilities_follow_the_options():
    assert choice("GeneralConv:attention=true").info.attention and not choice("GeneralConv").info.attention
    assert choice("TAGConv").info.symmetrises and not choice("TAGConv:normalize=false").info.symmetrises
    assert choice("SGConv:k=2").info.multi_hop and not choice("SGConv").info.multi_hop
