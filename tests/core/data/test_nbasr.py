import dataclasses
import pickle

import numpy as np
import pytest

from gnnswap.data.sets import nbasr
from gnnswap.errors import InputError, Unavailable

OPERATIONS = ["linear", "conv5", "conv5d2", "conv7", "conv7d2", "zero"]
HEADER = {
    "dataset_type": "training",
    "columns": ["model_hash", "val_per", "test_per", "arch_vec"],
    "search_space": {"ops": OPERATIONS, "nodes": 3},
    "seed": 1234,
}
ROWS = [
    ["a1", list(np.float32([0.5, 0.25, 0.375])), 0.3, [(1, 0), (3, 1, 0), (5, 0, 0, 1)]],
    ["b2", list(np.float32([1.0, 0.875, 0.75])), 0.8, [(0, 1), (0, 0, 0), (2, 1, 1, 1)]],
]


@pytest.fixture
def load(settings, tmp_path):
    def write_and_load(*parts):
        if parts:
            path = tmp_path / nbasr.DATASETS[0].files[0].path
            path.parent.mkdir()
            path.write_bytes(b"".join(map(pickle.dumps, parts)))
        return nbasr.load(["test_per"], dataclasses.replace(settings, data=tmp_path, cache=tmp_path))

    return write_and_load


def test_error_rates_are_in_percent_and_lower_is_better(load):
    dataset = load(HEADER, ROWS)
    assert dataset.ids.tolist() == ["a1", "b2"]
    assert dataset.target("test_per").tolist() == pytest.approx([30, 80])
    assert dataset.target("valid_per").tolist() == [25, 75]
    assert (dataset.node_counts.tolist(), dataset.edge_counts.tolist()) == ([11, 11], [20, 20])
    assert dataset.node_width == 9
    assert not any(target.higher_is_better for target in nbasr.DATASETS[0].targets)


def test_the_graph_computes_what_the_cell_computes():
    gain = {"conv5": 2, "conv7": 3, "linear": 5, "zero": 0, "skip": 1, "output": 1}
    graph = nbasr.cell("g", [(1, 1), (3, 1, 0), (0, 0, 1, 1)], OPERATIONS)
    values = [1]
    for node, label in list(enumerate(graph.labels))[1:]:
        values.append(gain[label] * sum(values[source] for source, target in graph.edges if target == node))
    first = 2 * 1 + 1
    second = 3 * first + 1
    assert values[-1] == 5 * second + first + second


@pytest.mark.parametrize(
    "parts",
    [({**HEADER, "columns": ["model_hash", "latency"]}, [["a1", 0.04]]), (HEADER,), ([], 3)],
    ids=["latency file", "cut short", "other content"],
)
def test_another_file_is_refused(load, parts):
    with pytest.raises(InputError, match=r"nb-asr-e40-1234\.pickle"):
        load(*parts)


def test_a_missing_file_says_what_to_put_where(load):
    with pytest.raises(Unavailable, match=r"SamsungLabs.*\$GNNSWAP_DATA/nbasr/"):
        load()
