import pytest

from gnnswap_flowerformer.recipe import CONFIGS

pytestmark = pytest.mark.checkout("flowerformer")


def test_each_import_patch_is_needed(launcher):
    found = launcher.call("support.flowerformer_probes:imports")
    assert not [message for message in found["shown"] if "lightning" in message]
    assert "performer_pytorch" in found["bare"]
    assert "async_mpnn" in found["with stand-ins"]
    assert found["with aliases"] is None
    assert not found["silenced"]


def test_presets_are_the_shipped_configs(launcher):
    for name, (differing, pool) in launcher.call("support.flowerformer_probes:configs").items():
        assert pool == CONFIGS[name].pool
        for key in ("dataset.dir", "dataset.name", "wandb.project", "dag.dim_in"):
            differing.pop(key, None)
        if not CONFIGS[name].pairs_per_graph:  # read only under do_limit
            del differing["dag.compare.max_compare_ratio"]
        assert differing == ({"optim.weight_decay": "3.0-05"} if name == "nb101" else {})
