import gzip

import numpy as np
import pytest

from gnnswap.data import operators
from gnnswap.data.sets import nnmeter
from gnnswap.data.splits import check_split, random_split, settle
from gnnswap.plan.staging import load_dataset, summarise

RANDOM, BY_FAMILY = nnmeter.DATASETS
INPUT = "Placeholder,0,0,0,0,0,0,0,0,0,0,0,1,10,10,3,0"
CONVOLUTION = "Conv2D,1,10,10,3,0,3,3,3,6,2,2,1,5,5,6,0"
DEPTHWISE = "DepthwiseConv2dNative,1,5,5,6,0,3,3,6,1,1,1,1,5,5,6,0"
SHUFFLE = "Reshape,1,5,5,6,0,0,0,0,0,0,0,1,5,5,2,3"
DENSE = "MatMul,-1,6,0,0,0,0,0,0,0,0,0,-1,4,0,0,0"


@pytest.fixture
def small(tmp_path, monkeypatch):
    """Each family has a chain of two nodes and one of five."""
    tables = {
        "node-feat.csv.gz": [INPUT, CONVOLUTION, INPUT, CONVOLUTION, DEPTHWISE, SHUFFLE, DENSE],
        "edge.csv.gz": ["0,1", "0,1", "1,2", "2,3", "3,4"],
        "num-node-list.csv.gz": [2, 5],
        "num-edge-list.csv.gz": [1, 4],
        "label-cortex.csv.gz": [1.5, 2.5],
        "label-630gpu.csv.gz": ['""', 4],
        "label-640gpu.csv.gz": [3, 0],
        "label-vpu.csv": [-1, 6],
    }
    for name, lines in tables.items():
        data = "".join(f"{line}\n" for line in lines).encode()
        (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    monkeypatch.setattr(nnmeter, "obtain", lambda file, settings: tmp_path / file.path.rpartition("/")[2])


def test_the_tables_are_cut_into_graphs(small, settings):
    dataset = load_dataset(RANDOM, ("cortex_a76",), settings)
    assert dataset.ids[:3].tolist() == ["alexnets:0", "alexnets:1", "densenets:0"]
    assert dataset.target("cortex_a76").tolist() == [1.5, 2.5] * 13
    assert dataset[25].labels == ["Placeholder", "Conv2D", "DepthwiseConv2dNative", "Reshape", "MatMul"]
    assert dataset[25].edges.tolist() == [[0, 1], [1, 2], [2, 3], [3, 4]]
    assert not dataset.notes
    assert "group" not in dataset.columns


def test_nodes_carry_their_shapes_and_macs(small, settings):
    features = load_dataset(RANDOM, ("cortex_a76",), settings)[3].features
    sizes = dict(zip(operators.FEATURES, np.expm1(features).round().T.tolist(), strict=True))
    assert sizes["macs"] == [0, 5 * 5 * 6 * 27, 5 * 5 * 6 * 9, 0, 6 * 4]
    assert sizes["output_height"] == [10, 5, 5, 5, 0]
    assert sizes["output_channels"] == [3, 6, 6, 6, 4]
    assert sizes["stride_width"] == [0, 2, 1, 0, 0]


@pytest.mark.parametrize(
    ("target", "label", "nodes"), [("adreno_630", 4, 5), ("adreno_640", 3, 2), ("myriad_vpu", 6, 5)]
)
def test_networks_with_no_valid_label_are_left_out_and_counted(small, settings, target, label, nodes):
    dataset = load_dataset(RANDOM, (target,), settings)
    assert (dataset.target(target).tolist(), dataset.node_counts.tolist()) == ([label] * 13, [nodes] * 13)
    (note,) = summarise(RANDOM, dataset, target, target).notes
    assert note == f"Networks with no valid {target} latency are left out: 13 of 26."


def test_an_equation_needs_a_label_for_each_of_its_terms(small, settings):
    target = "cortex_a76 + adreno_630"
    assert load_dataset(RANDOM, (target,), settings).target(target).tolist() == [6.5] * 13


def test_the_second_name_groups_by_family(small, settings):
    groups = load_dataset(BY_FAMILY, ("cortex_a76",), settings).columns["group"]
    assert groups.tolist() == np.repeat(nnmeter.FAMILIES, 2).tolist()


@pytest.mark.data("nnmeter")
def test_thirteen_seeds_hold_out_each_real_family_once(settings):
    dataset = load_dataset(BY_FAMILY, ("cortex_a76",), settings)
    # The files hold 25,998 networks, of which 80 have no latency on this device.
    assert (len(dataset), dataset.node_counts.min(), dataset.node_counts.max()) == (25_918, 21, 551)
    families, held_out = dataset.columns["family"], []
    for seed in range(13):
        split = settle(random_split(len(dataset), 520, seed), dataset, 520, seed, seed)
        check_split(split, dataset)
        assert (len(split.train), len(set(families[split.train]))) == (520, 12)
        held_out += set(families[split.test])
    assert sorted(held_out) == sorted(nnmeter.FAMILIES)
