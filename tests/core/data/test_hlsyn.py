import json
import tarfile

import networkx as nx
import numpy as np
import pytest

from gnnswap.data.sets import hlsyn
from gnnswap.plan.staging import load_dataset

(INFO,) = hlsyn.DATASETS


@pytest.fixture
def small(tmp_path, monkeypatch, settings):
    program = nx.MultiDiGraph()
    program.add_node(7, text="icmp", type=0)
    program.add_node(3, text="PARALLEL", type=3, full_text="#pragma ACCEL PARALLEL FACTOR=auto{__PARA__L0}")
    program.add_node(5, text="PIPELINE", type=3, full_text="#pragma ACCEL PIPELINE auto{__PIPE__L0}")
    program.add_edges_from([(7, 3, {"flow": 0}), (7, 3, {"flow": 1}), (5, 7, {"flow": 3})])
    designs = {
        name: {"perf": cycles, "point": {"__PARA__L0": factor, "__PIPE__L0": mode}}
        for name, cycles, factor, mode in [("a", 90, 1, "off"), ("b", 0, 2, "flatten"), ("c", 20, 8, "")]
    }
    for folder in ("graphs", "designs/v18", "designs/v20"):
        (tmp_path / "data" / folder).mkdir(parents=True)
    nx.write_gexf(program, tmp_path / "data/graphs/stencil_stencil2d_processed_result.gexf")
    for version in ("v18", "v20"):
        (tmp_path / f"data/designs/{version}/stencil.json").write_text(json.dumps(designs))
    with tarfile.open(tmp_path / "small.tar.gz", "w:gz") as archive:
        archive.add(tmp_path / "data", "data")
    monkeypatch.setattr(hlsyn, "obtain", lambda file, settings: tmp_path / "small.tar.gz")
    return load_dataset(INFO, ("latency",), settings)


def test_only_designs_of_version_18_with_a_latency_are_read(small):
    assert (small.ids.tolist(), small.target("latency").tolist()) == (["stencil:0", "stencil:2"], [90, 20])


def test_a_design_is_its_kernels_graph(small):
    assert small[1].labels == ["icmp", "PARALLEL", "PIPELINE"]
    assert small[1].features[:, :4].argmax(1).tolist() == [0, 3, 3]
    assert small[1].edges.tolist() == [[0, 1], [0, 1], [2, 0]]
    assert small[1].edge_features.argmax(1).tolist() == [0, 1, 3]


def test_pragma_values_are_features_of_their_nodes(small):
    assert small[0].features[:, 4:].tolist() == [[0, 0, 0, 0], [0, 0, 0, 0], [0, 1, 0, 0]]
    assert small[1].features[:, 4:].tolist() == [[0, 0, 0, 0], [3, 0, 0, 0], [0, 0, 1, 0]]


@pytest.mark.data("hlsyn")
def test_the_real_designs(settings):
    dataset = load_dataset(INFO, ("latency",), settings)
    bits = np.log2(dataset.target("latency"))
    # Counted from the archive's JSON and GEXF files, without this loader.
    assert (len(dataset), len(set(dataset.columns["kernel"]))) == (INFO.graphs, 37)
    assert (round(bits.mean(), 2), round(bits.std(), 2)) == (17.90, 3.79)
    assert (round(dataset.node_counts.mean(), 1), round(dataset.edge_counts.mean(), 1)) == (312.3, 500.0)
