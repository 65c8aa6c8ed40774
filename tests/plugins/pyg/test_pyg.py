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


def test_the_default_recipe_ranks_nas_bench_201(train):
    (record,) = train("--layer", "gen")
    assert (record["plugin"], record["dataset"], record["target"]) == ("pyg", "nb201", "cifar10_valid")
    assert (record["split"]["train"], record["split"]["test"]) == (469, 15_156)
    assert record["metrics"]["kendall_tau"] > 0.78 > record["context"]["trees"]["kendall_tau"]
    assert record["training"]["calibrated"]
    assert record["metrics"]["mae"] < 3
