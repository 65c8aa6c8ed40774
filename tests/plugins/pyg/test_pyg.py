import json

import pytest

from gnnswap.layers.catalog import ALL
from support.commands import predictions


def test_every_layer_trains_and_no_two_agree(train, tmp_path):
    (tmp_path / "data.py").write_text("from support.toy import register_datasets")
    records = train("--plugin", tmp_path / "data.py", "--dataset", "toy", "--layer", "all", "--epochs", 2)
    assert [(record["layer"], record["swap"]["replaced"]) for record in records] == [
        (layer, 4) for layer in ALL
    ]
    assert len(set(predictions(records).values())) == len(ALL)
    assert [record["layer"] for record in records if record["swap"]["symmetrised"]] == ["cheb"]


@pytest.mark.parametrize("directed", [0, 1])
def test_symmetrising_is_marked_only_where_some_edge_lacks_its_reverse(train, tmp_path, directed):
    with (tmp_path / "paths.jsonl").open("w") as stream:
        for size in range(3, 40):
            edges = [[node, node + 1] for node in range(size - 1)]
            edges += [] if directed and size == 30 else [edge[::-1] for edge in edges]
            split = "test" if size < 6 else "train"
            graph = {"nodes": list(("ab" * size)[:size]), "edges": edges, "y": size, "split": split}
            print(json.dumps(graph), file=stream)
    (record,) = train("--dataset", tmp_path / "paths.jsonl", "--layer", "cheb", "--epochs", 1)
    assert record["swap"]["symmetrised"] == directed


def test_the_default_recipe_ranks_nas_bench_201(train):
    (record,) = train("--layer", "gen")
    assert (record["plugin"], record["dataset"], record["target"]) == ("pyg", "nb201", "cifar10_valid")
    assert (record["split"]["train"], record["split"]["test"]) == (469, 15_156)
    assert record["metrics"]["kendall_tau"] > 0.78 > record["context"]["trees"]["kendall_tau"]
    assert record["training"]["calibrated"]
    assert record["metrics"]["mae"] < 3
