import dataclasses
import importlib.util

import pytest
import torch

from gnnswap_qua2sedimo.datasets import PROXIES
from gnnswap_qua2sedimo.denoisers import METHODS, SETTINGS
from gnnswap_qua2sedimo.quantisers import quantise

computed = pytest.mark.checkout("qua2sedimo")


@pytest.fixture(scope="module")
def facts(launcher, settings, tmp_path_factory):
    if importlib.util.find_spec("diffusers") is None:
        pytest.skip("needs diffusers")
    own = dataclasses.replace(settings, cache=tmp_path_factory.mktemp("cache"))
    return launcher.call("support.qua_caches:proxy_facts", own)


def gaussian(*shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(0))


@pytest.mark.parametrize("setting", SETTINGS)
def test_a_quantised_weight_has_no_more_values_than_its_bits_allow(setting):
    weight = gaussian(6, 8, 3, 3)
    result = quantise(weight, setting)
    groups = [result.weight] if setting.startswith("kmeans_all") else result.weight
    assert result.weight.shape == weight.shape
    assert all(2 ** (result.bits - 1) < len(group.unique()) <= 2**result.bits for group in groups)


def test_errors_approach_the_optimal_quantisers_of_a_gaussian():
    """Max (1960) gives 0.03454 for eight free levels, and 0.03744 for eight evenly spaced ones."""
    weight = gaussian(1, 20_000)
    errors = {name: float((quantise(weight, name).weight - weight).square().mean()) for name in SETTINGS}
    assert errors["kmeans-3"] == pytest.approx(0.03454, rel=0.05)
    assert errors["mse-3"] == pytest.approx(0.03744, rel=0.15)


def test_sizes_count_scales_and_codebooks():
    sizes = [quantise(gaussian(4, 64), f"{method}-4").quantised_size for method in METHODS]
    assert sizes == [128 + 4 * 4, 128 + 4 * 32, 128 + 32]


def test_proxies_are_called_proxies():
    for info in PROXIES:
        assert "proxy" in info.name and "Proxy" in info.summary
        assert {target.labels for target in info.targets} == {"proxy"}


@computed
def test_a_proxy_is_computed_once_and_always_alike(facts):
    assert facts["stored"] == facts["again"]
    assert len({entry["output_error"] for entry in facts["stored"]}) == 4
    assert facts["kept"]


@computed
@pytest.mark.parametrize("method", METHODS)
def test_fewer_bits_move_the_output_further(facts, method):
    three, four = (facts["uniform"][f"{method}-{bits}"] for bits in (3, 4))
    assert (three["avg_bits"], four["avg_bits"]) == (3, 4)
    assert three["output_error"] > 2 * four["output_error"] > 0


@computed
def test_miniatures_have_the_true_topology_and_their_split_weights_are_views(facts):
    assert facts["hunyuan"][:3] == (844, 1172, 53)
    assert facts["sdxl"][:3] == (1316, 1701, 0)
    assert facts["hunyuan"][3] > 0 and facts["sdxl"][3] > 0
