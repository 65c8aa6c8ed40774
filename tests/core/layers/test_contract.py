"""What every layer promises its host: the bundled ones, their variants, and each PyG class that fits."""

import copy

import pytest
import torch

from gnnswap.errors import InputError
from gnnswap.layers.by_class import conv_classes
from gnnswap.layers.catalog import BUNDLED
from gnnswap.layers.choose import plain_name
from gnnswap.plan.planner import choose_layers
from gnnswap.plugins.registry import Registry
from gnnswap.swap.streams import current_state, moved_since
from support.layers import NO_EDGES, choice, edges, features, layer, reach

VARIANTS = [
    "cheb:k=3",
    "gen:aggr=powermean,norm=layer",
    "transformer:heads=2,beta=true,dropout=0.5",
    *(f"jacobi:basis={basis}" for basis in ("monomial", "chebyshev", "bernstein")),
    "jacobi:start=ones,per_channel=false,pcd=false,dropout=0.5",
    "ak:base=mlp",
    "ak:base=pna,pooling=mean,fusion=sum,depth=2",
    "ak:base=esan,base.base=sage",
    "akplus:base=gine,drop=random",
    "akplus:base=gat,base.heads=3,drop=farthest,dropout=0.5",
    "akplus:base=TAGConv,drop=greedy,pooling=mean",
    "esan:base=gen,policy=ego,network=ds,sample=0.5",
    "esan:base=gatedgcn,policy=nd,sample=0.1",
    "esan:base=gatv2,policy=ed,depth=3,sample=0.1",
    "esan:base=cheb",
    "esan:base=jacobi,policy=nd,depth=2",
    "SGConv:add_self_loops=false",
    "GeneralConv:attention=true,heads=2",
]
NEEDS_VALUES = {"APPNP": ":k=2,alpha=0.1", "GatedGraphConv": ":num_layers=2", "PDNConv": ":hidden_channels=4"}
NEEDS_VALUES["SSGConv"] = ":alpha=0.1"


def fitting_classes():
    bundled = {plain_name(info.name) for info in BUNDLED}
    for name in conv_classes():
        try:
            choice(text := name + NEEDS_VALUES.get(name, ""))
        except InputError:
            continue
        if plain_name(name) not in bundled:
            yield text


LAYERS = [*(info.name for info in BUNDLED if info.build), *VARIANTS, *fitting_classes()]
# Node 0 is a source, 4 a sink, and 5 is isolated.
DAG = edges((0, 1), (0, 2), (1, 2), (1, 3), (2, 3), (3, 4))
NODES = 6


@pytest.fixture(params=LAYERS)
def name(request):
    return request.param


def edge_features(name, count, seed=2):
    return features(count, 3, seed) if choice(name).info.uses_edge_features else None


def test_the_name_reads_back_as_the_same_choice(name):
    assert choice(str(choice(name))) == choice(name)


@pytest.mark.parametrize(("in_width", "out_width"), [(1, 7), (12, 5)])
def test_it_has_the_slots_widths_and_trains(name, in_width, out_width):
    module = layer(name, in_width, out_width, edge_width=3).train()
    output = module(features(NODES, in_width), DAG, edge_features(name, 6), None)
    assert output.shape == (NODES, out_width)
    (output * features(NODES, out_width)).sum().backward()
    gradients = [weight.grad for weight in module.parameters() if weight.grad is not None]
    assert all(gradient.isfinite().all() for gradient in gradients)
    assert any(gradient.any() for gradient in gradients)


@pytest.mark.parametrize("heads", [2, 3, 7, 16])
@pytest.mark.parametrize(
    "start",
    [
        *(f"{name}:heads" for name in ("gat", "gatv2", "transformer", "FeaStConv", "GeneralConv")),
        *("EGConv:num_heads", "akplus:base=gat,base.heads", "esan:base=transformer,base.heads"),
    ],
)
def test_any_head_count_gives_the_slots_width(start, heads):
    assert layer(f"{start}={heads}", 8, 6)(features(NODES), DAG, None, None).shape == (NODES, 6)


def test_messages_flow_as_it_declares(name):
    """Along every edge, from the source and into the sink; against none unless it symmetrises."""
    info, along = choice(name).info, set(map(tuple, DAG.T.tolist()))
    against = {pair[::-1] for pair in along}
    reached = reach(layer(name, out_width=16), DAG, NODES)
    assert reached >= along if info.passes_messages else not reached
    assert reached >= against if info.symmetrises else all(source < target for source, target in reached)
    assert bool(reached - along - against) == info.multi_hop
    assert not any(5 in pair for pair in reached)


def test_edge_features_are_used_or_declared_unused(name):
    """Three columns fit none of the widths, so they have to be projected."""
    module = layer(name, edge_width=3)
    if choice(name).info.uses_edge_features:
        first, second = (module(features(NODES), DAG, features(6, 3, seed), None) for seed in (1, 2))
        assert not torch.allclose(first, second)
    else:
        assert torch.equal(*(built(features(NODES), DAG, None, None) for built in (module, layer(name))))


@pytest.mark.parametrize("edge_width", [0, 3])
def test_graphs_with_no_edges_are_finite(name, edge_width):
    module, none = layer(name, edge_width=edge_width), edge_features(name, 0) if edge_width else None
    assert module(features(1), NO_EDGES, none, None).isfinite().all()
    x = features(3).requires_grad_()
    module.train()(x, NO_EDGES, none, None).square().sum().backward()
    assert x.grad.isfinite().all()


def test_loops_and_repeated_edges_are_finite(name):
    module, odd = layer(name, edge_width=3).train(), edges((0, 0), (0, 1), (0, 1), (1, 0), (2, 2))
    assert module(features(3), odd, edge_features(name, 5), None).isfinite().all()


@pytest.mark.parametrize("with_batch", [False, True])
def test_a_graph_does_not_depend_on_its_batch_mates(name, with_batch):
    """The mate has a hub and a cycle, and stands first, so that it shifts every index."""
    module, mate = layer(name, edge_width=3), edges(*((0, leaf) for leaf in range(1, 7)), (1, 2), (2, 0))
    x, attributes = features(7 + NODES), edge_features(name, 14)
    batch = torch.tensor([0] * 7 + [1] * NODES) if with_batch else None
    together = module(x, torch.cat([mate, DAG + 7], dim=1), attributes, batch)
    alone = module(
        x[7:], DAG, None if attributes is None else attributes[8:], batch[7:] - 1 if with_batch else None
    )
    torch.testing.assert_close(together[7:], alone, rtol=1e-10, atol=1e-12)


def test_evaluation_draws_nothing_and_changes_nothing(name):
    module, x, edge_index = layer(name), features(NODES), DAG.clone()
    state = current_state()
    first = module(x, edge_index, None, None)
    assert torch.equal(first, module(x, edge_index, None, None))
    assert not moved_since(state)
    assert torch.equal(x, features(NODES)) and torch.equal(edge_index, DAG)


def test_a_trained_layer_can_be_copied_and_stored(name):
    module, x = layer(name).train(), features(NODES)
    module(x, DAG, None, None)
    restored = layer(name, seed=1)
    restored.load_state_dict(copy.deepcopy(module).state_dict())
    assert torch.equal(restored(x, DAG, None, None), module.eval()(x, DAG, None, None))


def test_it_reads_the_degrees_only_if_it_declares_so(name):
    sparse, dense = (layer(name, degrees=degrees) for degrees in ((2, 9), (0, 0, 0, 0, 9)))
    same = torch.equal(*(module(features(NODES), DAG, None, None) for module in (sparse, dense)))
    assert same != choice(name).info.needs_degrees


def test_pna_copes_with_training_graphs_that_have_no_edges():
    assert layer("pna", degrees=(9,))(features(NODES), DAG, None, None).isfinite().all()


def test_no_two_bundled_layers_are_the_same_function():
    names = [info.name for info in BUNDLED if info.build]
    outputs = {layer(name)(features(NODES), DAG, None, None).detach().numpy().tobytes() for name in names}
    assert len(outputs) == len(names)


def other_values(option):
    if option.choices:
        return [value for value in option.choices if value != option.default]
    if isinstance(option.default, bool):
        return [not option.default]
    if isinstance(option.default, int):
        return [option.default + 1]
    return [0.3 if isinstance(option.default, float) else "sage"]


def behaviour(text):
    """What it computes in training, and how many weights it can learn."""
    ring = edges(*((node, (node + step) % 40) for node in range(40) for step in (1, 2)))
    module = layer(text).train()
    output = module(features(40), ring, None, None).detach().numpy().tobytes()
    return output, sum(weight.numel() for weight in module.parameters() if weight.requires_grad)


def behaviour_unless_refused(text):
    try:
        choose_layers([text], Registry())
    except InputError:
        return None
    return behaviour(text)


@pytest.mark.parametrize("info", [info for info in BUNDLED if info.options], ids=lambda info: info.name)
def test_every_option_has_an_effect_or_is_refused_whatever_another_is_set_to(info):
    enabling = {"cover": "drop=greedy", "rate": "drop=random", "stride": "drop=farthest,cover=1"}
    switches = [f"{o.name}={value}" for o in info.options if o.choices for value in other_values(o)]
    for option in info.options:
        effective = False
        own = (f"{option.name}=", *(["drop="] if option.name in enabling else []))
        for other in [enabling.get(option.name, ""), *(s for s in switches if not s.startswith(own))]:
            given = [other, *(f"{option.name}={value}" for value in other_values(option))]
            texts = [",".join(filter(None, [other, each if at else ""])) for at, each in enumerate(given)]
            seen = [found for text in texts if (found := behaviour_unless_refused(f"{info.name}:{text}"))]
            assert len(set(seen)) == len(seen), texts
            effective |= len(seen) > 1
        assert effective or option.name == "p"


def test_gens_power_mean_is_not_the_mean():
    for text in ("gen:aggr=powermean", "gen:aggr=mean,learn_t=true", "ak:base=gen,base.aggr=powermean"):
        assert behaviour_unless_refused(text) is None
    assert len({behaviour(f"gen:aggr={aggr}") for aggr in ("mean", "powermean,p=2", "powermean,p=3")}) == 3


def test_an_idle_option_of_a_pyg_class_is_refused():
    assert behaviour_unless_refused("GeneralConv:attention=true,attention_type=dot_product")
    with pytest.raises(InputError, match="attention_type has no effect"):
        choose_layers(["GeneralConv:attention_type=dot_product"], Registry())
