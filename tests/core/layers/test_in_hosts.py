"""The multi-hop layers pass the audit in every bundled regression plugin."""

import pytest

LAYERS = ["jacobi", "ak:base=gin", "akplus:base=gin", "esan:base=gin"]


def host(plugin, *arguments, marks=()):
    return pytest.param(plugin, *arguments, marks=[pytest.mark.checkout(plugin), *marks], id=plugin)


@pytest.mark.parametrize(
    ("plugin", "dataset", "overrides", "slots"),
    [
        pytest.param("pyg", "nb201", {"layers": 2}, 2, id="pyg"),
        host("pinat", "nb201", {}, 12, marks=[pytest.mark.data("nb201", "cifar10_test")]),
        host("flowerformer", "nbgraph", {"layers": 1}, 1),
        host("autobuild", "nb201", {"num_layers": 2}, 2),
    ],
)
def test_they_pass_the_audit(launcher, plugin, dataset, overrides, slots):
    outcomes = launcher.call("support.layer_audits:audit_layers", plugin, dataset, LAYERS, overrides)
    assert outcomes == dict.fromkeys(LAYERS, slots)
