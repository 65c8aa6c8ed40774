import pytest

from gnnswap import Incompatible, LayerChoice, LayerInfo
from gnnswap_flowerformer.seams import choose_seam

UPSTREAM = LayerChoice(LayerInfo("upstream", None))
ONE_HOP = LayerChoice(LayerInfo("near", "module:near"))
MULTI_HOP = LayerChoice(LayerInfo("far", "module:far", multi_hop=True))


def seam(layer, **recipe):
    return choose_seam({"cells": 1, "seam": "auto", "edges": "host", **recipe}, layer).target


def test_auto_gives_only_multi_hop_layers_the_whole_layer():
    assert seam(UPSTREAM) == seam(ONE_HOP) == "one_cell.async_mpnn.AttnConv"
    assert seam(MULTI_HOP) == seam(ONE_HOP, seam="layer") == "one_cell.flowerformer.DAGLayer"


@pytest.mark.parametrize(
    ("layer", "recipe"),
    [
        (MULTI_HOP, {"seam": "aggregator"}),
        (ONE_HOP, {"edges": "both"}),
        (UPSTREAM, {"edges": "both", "seam": "layer"}),
    ],
)
def test_a_meaningless_choice_is_refused_with_a_remedy(layer, recipe):
    with pytest.raises(Incompatible, match="seam=layer"):
        seam(layer, **recipe)


@pytest.mark.checkout("flowerformer")
@pytest.mark.parametrize(("cells", "choice"), [(1, "auto"), (1, "layer"), (2, "auto"), (2, "layer")])
def test_every_layer_passes_the_audit_and_trains(launcher, cells, choice):
    found = launcher.call("support.flowerformer_probes:every_layer", cells, choice)
    assert {name: result for name, result in found.items() if isinstance(result, str)} == {}
    for target, slots, multi_hop in found.values():
        assert target.startswith("one_cell" if cells == 1 else "two_cell")
        whole = multi_hop or choice == "layer"
        assert (target.rpartition(".")[2], slots) == (("DAGLayer", 1) if whole else ("AttnConv", 2))


@pytest.mark.checkout("flowerformer")
class TestSweeps:
    @pytest.fixture(scope="class")
    @classmethod
    def found(cls, launcher):
        return launcher.call("support.flowerformer_probes:sweeps")

    @pytest.mark.parametrize("layer", ["upstream", "gcn", "sage", "cheb"])
    def test_they_join_all_pairs_of_a_chain_both_ways(self, found, layer):
        assert found[layer] == (15, 15)

    def test_the_control_joins_none(self, found):
        assert found["mlp"] == (0, 0)

    def test_a_whole_layer_reaches_one_hop(self, found):
        assert (found["whole sage"], found["whole sage, both"]) == ((5, 0), (5, 5))

    def test_root_weights_are_trained(self, found):
        assert found["dead"] == {"graphconv": 0, "sage": 0}

    def test_nodes_outside_a_step_stay_out_of_batch_statistics(self, found):
        assert not found["idle rows matter"]

    def test_the_audit_stops_an_adapter_that_ignores_the_direction(self, found):
        assert "against the host's direction" in found["unflipped"]
