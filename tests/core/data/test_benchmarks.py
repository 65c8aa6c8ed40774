"""The bundled NAS benchmarks against their known figures."""

import dataclasses

import numpy as np
import pytest

from gnnswap.errors import InputError, Unavailable
from gnnswap.plan.staging import load_dataset
from gnnswap.plugins.registry import Registry
from support.nb101_files import random_cells, write_tfrecord


def load(name, settings, *targets):
    return load_dataset(Registry().dataset(name), targets, settings)


def moments(values):
    return values.mean(), values.std()


def test_nb201_validation_labels_need_no_download(settings, tmp_path):
    bare = dataclasses.replace(settings, data=None, cache=tmp_path)
    dataset = load("nb201", bare, "cifar10_valid", "cifar100_valid", "imagenet16_valid")
    labels = dataset.target("cifar10_valid")
    assert moments(labels) == pytest.approx((83.687, 12.801), abs=1e-3)
    assert (labels[0], labels.argmax(), labels.max()) == pytest.approx((81.9827, 6111, 91.607), abs=1e-3)
    # The means that PINAT hard-codes, from a slightly earlier release.
    assert dataset.target("cifar100_valid").mean() == pytest.approx(61.28, abs=0.05)
    assert dataset.target("imagenet16_valid").mean() == pytest.approx(33.79, abs=0.05)
    assert dataset[0].labels[1:4] == ["avg_pool_3x3", "nor_conv_1x1", "skip_connect"]
    with pytest.raises(Unavailable, match=r"nats_bench\.csv"):
        load("nb201", bare, "cifar10_test")


@pytest.mark.data("nb201", "cifar10_test")
@pytest.mark.data("nb201", "fpga_latency")
def test_nb201_downloads_are_joined_to_the_right_cells(settings):
    dataset = load("nb201", settings, *(target.name for target in Registry().dataset("nb201").targets))
    test = dataset.target("cifar10_test")
    assert (*moments(test), test.argmax()) == pytest.approx((87.063, 12.935, 6111), abs=1e-3)
    convolutions = np.char.count(dataset.columns["arch"], "nor_conv_3x3")
    assert np.corrcoef(convolutions, dataset.target("raspi4_latency"))[0, 1] > 0.8


def test_nbgraph_agrees_with_its_package(settings):
    from nas_bench_graph import Arch

    dataset = load("nbgraph", settings, "cora")
    assert (len(dataset), dataset.node_width) == (26_206, 11)
    assert moments(dataset.target("cora")) == pytest.approx((75.43, 9.57), abs=5e-3)
    assert dataset.edge_counts.mean() == pytest.approx(6.0994, abs=1e-4)
    for graph in dataset.subset(range(0, len(dataset), 97)):
        assert Arch(graph.edges[:4, 0].tolist(), graph.labels[1:5]).hash_arch() == int(graph.id)
    proteins = load("nbgraph", settings, "proteins")
    assert len(proteins) == 2021
    assert {proteins.vocabulary[code] for code in proteins.codes} == {
        *("input", "output", "gcn", "sage", "arma", "fc", "skip")
    }


@pytest.mark.data("nb101-sample")
def test_nb101_sample(settings):
    dataset = load("nb101-sample", settings, "test_accuracy")
    assert len(dataset) == 16_484
    assert moments(dataset.target("test_accuracy")) == pytest.approx((89.69, 5.61), abs=5e-3)
    assert all((graph.labels[0], graph.labels[-1]) == ("input", "output") for graph in dataset)


def test_nb101_from_a_tfrecord(settings, tmp_path):
    here = dataclasses.replace(settings, data=tmp_path, cache=tmp_path)
    with pytest.raises(Unavailable, match=r"GNNSWAP_DATA/nb101/nasbench_only108\.tfrecord"):
        load("nb101", here, "test_accuracy")
    cells = list(random_cells(20))
    cells[3] = (*cells[3][:2], [0.1, 0.8, 0.9], [0.1, 0.7, 0.9])
    path = write_tfrecord(tmp_path, cells)
    names = ("test_accuracy", "valid_accuracy", "test_accuracy_converged", "valid_accuracy_first")
    dataset = load("nb101", here, *names)
    assert [dataset.target(name)[3] for name in names] == pytest.approx([170 / 3, 60, 80, 80])
    for graph, (operations, matrix, *_) in zip(dataset, cells, strict=True):
        assert (graph.labels, graph.edges.tolist()) == (operations, np.argwhere(matrix).tolist())
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(InputError, match="cut short"):
        load("nb101", here, "test_accuracy")
