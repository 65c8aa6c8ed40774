import dataclasses
import os
import pickle

import numpy as np
import pytest

from gnnswap import InputError
from gnnswap.data.structure import cyclic_graphs

pytestmark = pytest.mark.checkout("qua2sedimo")

SHAPES = {
    "pixart-alpha": (568, 818),
    "hunyuan": (844, 1172),
    "sdxl": (1316, 1701),
    "sdv15": (432, 558),
    "dit": (369, 535),
}
FILE = "qua2sedimo/alpha_sdm_cache.pkl"
KEY = "model.proj_out.weight_quantizer"


@pytest.fixture(scope="module")
def readings(launcher, generated):
    return launcher.call("support.qua_caches:both_readings", generated)


@pytest.mark.parametrize("name", SHAPES)
def test_graphs_are_those_of_the_upstreams_reader(readings, name):
    graph, (features, edges) = readings[name]["ours"], readings[name]["theirs"]
    assert (len(graph.features), len(graph.edges)) == SHAPES[name]
    np.testing.assert_array_equal(graph.features, features)
    np.testing.assert_array_equal(graph.edges, edges)
    assert not len(cyclic_graphs(readings[name]["dataset"]))


@pytest.mark.parametrize("name", SHAPES)
def test_modules_cover_each_weight_once_and_end_at_a_pooled_node(readings, name):
    skeleton, modules, pooled = (readings[name][part] for part in ("skeleton", "modules", "pooled"))
    assert sorted(node for module in modules for node in module.layers) == skeleton.weights.tolist()
    assert all(module.sink in pooled[module.hop] for module in modules)


def test_loading_imports_no_upstream(launcher, generated):
    assert launcher.call("support.qua_caches:load_leaves_no_trace", generated)


class Call:
    def __reduce__(self):
        return os.getcwd, ()


def without_layer(entries):
    return [{**entry, "config": {k: v for k, v in entry["config"].items() if k != KEY}} for entry in entries]


def with_row(*row):
    return lambda entries: [{**entries[0], "config": {**entries[0]["config"], KEY: list(row)}}]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda entries: [Call()], "not plain data"),
        (lambda entries: [], "list of one or more entries"),
        (lambda entries: [{"acc": 1}], "entry 0 has no config"),
        (lambda entries: [{**entries[0], "architecture": "SDXL"}], "is of 'SDXL'"),
        (lambda entries: [entries[0], *without_layer(entries)], "entry 1 quantises other layers"),
        (without_layer, f"does not have the layers of pixart-alpha.*{KEY}"),
        (with_row("mse-2", 1, 1, 0.0), "with a setting among"),
        (with_row("mse-4", 1, 0, 0.0), "quantised bytes"),
        (with_row("mse-4", 1, 1, float("inf")), "not finite"),
        (lambda entries: [{"config": entries[0]["config"]}], "entry 0 has no number avg_bits"),
    ],
)
def test_a_damaged_cache_is_refused(launcher, generated, tmp_path, damage, message):
    (tmp_path / "qua2sedimo").mkdir()
    entries = pickle.loads((generated.data / FILE).read_bytes())[:2]
    (tmp_path / FILE).write_bytes(pickle.dumps(damage(entries)))
    settings = dataclasses.replace(generated, data=tmp_path)
    with pytest.raises(InputError, match=message):
        launcher.call("support.qua_caches:load", "pixart-alpha", "avg_bits", settings)


def test_a_missing_cache_says_what_to_put_where(launcher, generated):
    with pytest.raises(InputError, match=r"drive\.google\.com.*qua2sedimo/sigma_sdm_cache\.pkl"):
        launcher.call("support.qua_caches:load", "pixart-sigma", "avg_bits", generated)
