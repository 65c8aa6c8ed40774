import json
import re

import pytest

from gnnswap.errors import InputError
from support.graph_files import chain, load, write

FIRST = '{"id": "a1", "nodes": ["in", "caf\u00e9"], "edges": [[0, 1]], "edge_features": [[2]], "y": 0.5}'
CLEAN = FIRST + '\n{"id": 7, "nodes": ["caf\u00e9"], "edges": [], "y": 12}\n'


def test_a_file_is_read(tmp_path):
    dataset = load(write(tmp_path / "g.jsonl", CLEAN))
    assert dataset.ids.tolist() == ["a1", "7"]
    assert [graph.labels for graph in dataset] == [["in", "caf\u00e9"], ["caf\u00e9"]]
    assert (dataset.edges.tolist(), dataset.edge_features.tolist()) == ([[0, 1]], [[2]])
    assert dataset.target("y").tolist() == [0.5, 12]


def test_nodes_may_be_vectors_and_ids_are_optional(tmp_path):
    records = [{"nodes": [[1, value], [0, 3]], "edges": [[1, 0]], "y": value} for value in (0.5, 2)]
    dataset = load(write(tmp_path / "g.jsonl", records))
    assert (dataset.ids.tolist(), dataset.vocabulary) == (["0", "1"], ())
    assert dataset[1].features.tolist() == [[1, 2], [0, 3]]


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\n" + CLEAN.replace("\n", "\n  \n").rstrip(),
        CLEAN.replace("\u00e9", "e\u0301", 1).replace('"in"', '" in "'),
        CLEAN.replace("[0, 1]", "[0.0, 1.0]").replace(": 7", ": 7.0").replace("0.5", '"5e-1"'),
        CLEAN.replace('"nodes"', '"Nodes"').replace('"y"', '"note": "x", "Y"'),
        [dict(reversed(json.loads(line).items())) for line in CLEAN.splitlines()],
    ],
)
def test_the_same_content_has_the_same_checksum(tmp_path, saved):
    clean = load(write(tmp_path / "g.jsonl", CLEAN))
    assert load(write(tmp_path / "other.JSONL", saved)).checksum() == clean.checksum()


def record(**changes):
    good = {"nodes": ["in", "out"], "edges": [[0, 1]], "edge_features": [[1]], "y": 1}
    return json.dumps({key: value for key, value in {**good, **changes}.items() if value != "absent"})


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (record(y=float("inf")), "y is inf, not a finite number"),
        (record(y=True), "y is True, not a finite number"),
        (record(y=10**400), "not a finite number"),
        (record(id="a\x1b[2J"), "control character"),
        (record(edges=[[1, 2]]), "[1, 2] leads to no node: the nodes are numbered 0 to 1"),
        (record(edges=[[-1, 0]]), "leads to no node"),
        (record(edges=[[0, 0.5]]), "leads to no node"),
        (record(edges=[[0, 2**32]]), "leads to no node"),
        (record(edges=[[0, True]]), "holds True"),
        (record(edges=[[0, 1, 0], [1, 0, 0]]), "is not a pair"),
        (record(edges="absent"), 'a list under "edges"'),
        (record(nodes=[]), "no nodes"),
        (record(nodes=["in", None]), "a node label must be text"),
        (record(nodes=[0.5, 1.5]), "give each node a list"),
        (record(nodes=["Caf\u00e9", "in"]), "looks like 'caf\u00e9' of line 1"),
        (record(nodes=[[1, 2], [3]]), "ragged: item 0 has 2 numbers, item 1 has 1"),
        (record(nodes=[[1], [3]]), "no label and 1 features, but those of line 1 have a label and 0"),
        (record(nodes=[[1], [float("nan")]]), "feature 0 of node 1 is nan"),
        (record(edge_features=[[1e39]]), "feature 0 of edge 0 is 1e+39"),
        (record(edge_features=[[1], [2]]), "1 edges but 2 rows"),
        (record(edge_features="absent"), "edges have 0 features, but those of line 1 have 1"),
        (record()[:-1] + ', "y": 2}', "'y' is there twice"),
        (record()[:-9], "not valid JSON"),
        (f"[{record()}]", "not a JSON object"),
    ],
)
def test_a_fault_has_its_file_line_and_cause(tmp_path, line, cause):
    with pytest.raises(InputError, match=rf"g\.jsonl, line 3: .*{re.escape(cause)}"):
        load(write(tmp_path / "g.jsonl", f"{FIRST}\n\n{line}\n"))


def test_case_tells_symbols_apart(tmp_path):
    path = write(tmp_path / "g.jsonl", [{"nodes": ["c", "C"], "edges": [], "y": 1}, chain(1, y=2)])
    assert load(path).vocabulary == ("C", "a", "c")


def test_a_list_that_is_not_used_is_mentioned(tmp_path, caplog):
    load(write(tmp_path / "g.jsonl", [chain(2, y=1, edge_attr=[[1]]), chain(1, y=2)]))
    assert "not used: 'edge_attr'" in caplog.text
