import numpy as np
import pytest
from scipy.stats import spearmanr

from gnnswap.data.sets import ofa
from gnnswap.data.structure import fingerprints, is_chains
from gnnswap.plan.staging import load_dataset

LOGS, LATENCIES = ofa.DATASETS


def test_a_network_is_a_chain_that_knows_its_stages_and_resolution():
    graph = ofa.ofa_graph("net", 208, [["a", "b"], ["c"]])
    assert (graph.labels, graph.edges) == (["a", "b", "c"], [(0, 1), (1, 2)])
    assert graph.features == [(0, 0, 0.5), (0, 1, 0.5), (1, 0, 0.5)]


def test_a_net_in_two_logs_appears_once_with_its_mean_label(tmp_path, monkeypatch, settings):
    def row(unused_kernel, first_kernel, accuracy):
        kernels = [first_kernel, 3, 3, unused_kernel] + [3] * 16
        return f'"{ {"ks": kernels, "e": [4] * 20, "d": [2] * 5, "r": [224]} }",{accuracy}\n'

    logs = {"one": row(3, 3, 70) + row(3, 5, 75), "two": row(7, 3, 71) + row(3, 7, 76)}
    for name, rows in logs.items():
        (tmp_path / name).write_text("Sub-network,Top-1 Acc (%)\n" + rows)
    monkeypatch.setattr(ofa, "_LOGS", {name: tmp_path / name for name in logs})
    monkeypatch.setattr(ofa, "obtain", lambda path, settings: path)
    dataset = ofa.load_logs(["acc"], settings)
    assert dataset.ids.tolist() == ["one:2", "one:3", "two:3"]
    assert dataset.target("acc").tolist() == [70.5, 75, 76]
    assert dataset.columns["group"].tolist() == ["one", "one", "two"]
    assert dataset[2].labels[:3] == ["mbconv3_e4_k7", "mbconv3_e4_k3", "mbconv3_e4_k3"]


@pytest.mark.data("ofa-mbv3-dynast")
def test_the_search_logs(settings):
    dataset = load_dataset(LOGS, ("acc", "macs"), settings)
    accuracy = dataset.target("acc")
    assert len(set(fingerprints(dataset))) == len(dataset) == LOGS.graphs
    assert (accuracy.mean(), accuracy.std()) == pytest.approx((75.71, 1.32), abs=0.005)
    assert spearmanr(accuracy, dataset.target("macs"))[0] == pytest.approx(0.95, abs=0.005)
    assert len(set(dataset.columns["group"])) == 5
    assert is_chains(dataset)


@pytest.mark.data("ofa-mbv3-latency", "v100_64")
def test_latencies_belong_to_their_networks(settings):
    dataset = load_dataset(LATENCIES, ("v100_64",), settings)
    resolution = 192 + 32 * dataset.features[dataset.node_ptr[:-1], 2]
    assert (len(dataset), resolution.min(), resolution.max()) == (LATENCIES.graphs, 128, 224)
    work = np.square(resolution) * dataset.node_counts
    assert spearmanr(work, dataset.target("v100_64"))[0] > 0.9
    assert not LATENCIES.target("v100_64").higher_is_better
