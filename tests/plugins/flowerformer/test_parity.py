import pytest

pytestmark = pytest.mark.checkout("flowerformer")


@pytest.fixture(scope="module")
def gaps(launcher):
    return launcher.call("support.flowerformer_probes:parity_gaps")


@pytest.mark.parametrize("config", ["nbgraph", "nb201", "nbasr", "nb301"])
def test_the_plugin_gives_the_outputs_of_experiments_main(gaps, config):
    assert gaps[config] < 1e-5


@pytest.mark.parametrize("fault", ["other lr", "reversed edge"])
def test_a_fault_breaks_parity(gaps, fault):
    assert gaps[fault] > 1e-3


def test_the_shipped_nb101_config_does_not_start(gaps):
    assert gaps["nb101 as shipped"].startswith("TypeError")
