import dataclasses
import fractions

import numpy as np
import pytest

from gnnswap import InputError, Unavailable
from gnnswap.plan.staging import load_dataset
from gnnswap.plugins.registry import Registry
from support.autobuild_caches import STEMS, sequence_entries, write


def load(name, target, folder, settings):
    local = dataclasses.replace(settings, data=folder, cache=folder)
    return load_dataset(Registry().dataset(name), (target,), local)


@pytest.mark.checkout("autobuild")
@pytest.mark.parametrize("name", STEMS)
def test_the_model_gets_what_the_upstreams_reader_would_give_it(name, caches):
    theirs, ours = caches[1][name], caches[1]["ours"][name]
    for (x, edges, label), graph, own_label in zip(theirs, ours, ours.target("acc"), strict=True):
        np.testing.assert_array_equal(graph.features, x)
        assert graph.edges.tolist() == edges
        assert own_label == pytest.approx(label)


def test_a_cache_loads_with_no_checkout_and_takes_equations(tmp_path, settings):
    entries = sequence_entries(2, 3)
    write(tmp_path, "ofa-pn", entries)
    labels = load("ofa-pn", "acc/latency_gpu", tmp_path, settings).target("acc/latency_gpu")
    assert labels.tolist() == [entry["acc"] / entry["latency_gpu"] for entry in entries]


def test_a_missing_cache_says_what_to_put_where(tmp_path, settings):
    with pytest.raises(Unavailable, match=r"kgmills/AutoBuild .*autobuild/ofa_pn_custom_cache\.pkl"):
        load("ofa-pn", "acc", tmp_path, settings)


@pytest.mark.parametrize(
    ("entries", "target", "message"),
    [
        (sequence_entries(3, 2), "flops", "entry 0 has no 'flops'"),
        (sequence_entries(2, 2), "acc", "not those of ofa_mbv3"),
        ([*sequence_entries(3, 1), None], "acc", "entry 1 is not in AutoBuild's format"),
        ({"acc": 1}, "acc", "holds no list"),
        ([fractions.Fraction(1, 2)], "acc", "fractions.Fraction, which is not plain data"),
    ],
)
def test_a_wrong_file_is_refused(entries, target, message, tmp_path, settings):
    write(tmp_path, "ofa-mbv3", entries)
    with pytest.raises(InputError, match=message):
        load("ofa-mbv3", target, tmp_path, settings)
