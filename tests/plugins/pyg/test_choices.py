import numpy as np
import pytest

import gnnswap
from gnnswap.data.structure import fingerprints
from support.graph_files import write


def costed(count, label):
    """Chains whose nodes have one heavy-tailed amount, and a label made from those amounts."""
    random = np.random.default_rng(0)
    for _ in range(count):
        amounts = np.exp(random.normal(5, 1.5, random.integers(3, 12)))
        edges = [[node, node + 1] for node in range(len(amounts) - 1)]
        yield {"nodes": amounts[:, None].tolist(), "edges": edges, "y": label(amounts)}


def test_a_label_that_adds_up_gets_the_additive_readout_for_every_layer(train, tmp_path):
    file = write(tmp_path / "g.jsonl", list(costed(200, lambda amounts: (amounts**0.9).sum())))
    records = train("--dataset", file, "--layer", "sage", "--layer", "upstream", "--epochs", 30)
    assert records[0]["training"] == records[1]["training"]
    assert (records[0]["training"]["pooling"], records[0]["training"]["log_node_features"]) == (
        "additive",
        [0],
    )
    assert records[0]["metrics"]["mape"] < 0.05


def test_an_average_gets_the_mixed_readout(train, tmp_path):
    file = write(tmp_path / "g.jsonl", list(costed(200, lambda amounts: 70 + np.log(amounts).mean())))
    (record,) = train("--dataset", file, "--layer", "sage", "--epochs", 30)
    assert record["training"]["pooling"] == "mixed" and record["metrics"]["r2"] > 0.95


def test_additive_pooling_serves_sums_of_either_sign(train, cli, tmp_path):
    file = write(tmp_path / "g.jsonl", list(costed(200, lambda amounts: (5 - np.log(amounts)).sum())))
    command = ("--dataset", file, "--layer", "sage", "--set", "pooling=additive")
    (record,) = train(*command, "--epochs", 30)
    assert not record["training"]["log_labels"] and record["metrics"]["r2"] > 0.95
    assert "Ranks do not add up" in train(*command, "--set", "loss=ranks", status=1)[0]["error"]


@pytest.mark.parametrize("sign", [1, -1])
def test_validation_graphs_bring_back_an_earlier_epoch_only_if_it_is_clearly_better(train, tmp_path, sign):
    rows = list(costed(150, lambda amounts: np.log(amounts).mean() - 5))
    for index, row in enumerate(rows):
        row["split"] = ("train", "validation", "test")[index % 3]
        row["y"] *= sign if row["split"] == "validation" else 1
    (record,) = train("--dataset", write(tmp_path / "g.jsonl", rows), "--layer", "sage", "--epochs", 20)
    assert (record["training"]["scored_epoch"] == 20) == (sign == 1)
    assert record["validation_metrics"]["spearman"] * sign > 0


def test_stereoisomers_are_told_apart_however_they_are_written(train, cli, tmp_path):
    pytest.importorskip("rdkit")
    lines = [f"{'C' * n}/C=C{bond}C(=O)O,{y}\n" for n in range(1, 21) for bond, y in (("/", 5), ("\\", 1))]
    (tmp_path / "m.csv").write_text("smiles,y\n" + "".join(lines))
    (record,) = train("--dataset", tmp_path / "m.csv", "--layer", "upstream")
    assert record["metrics"]["mae"] < 0.5
    pairs = [
        "C/C=C/C,1",
        "C\\C=C\\C,1",
        "C/C=C\\C,2",
        "N[C@@H](C)C(=O)O,3",
        "C[C@H](N)C(=O)O,3",
        "N[C@H](C)C(=O)O,4",
    ]
    pairs += ["C[C@H]1CC[C@@H](C)CC1,5", "C[C@H]1CC[C@H](C)CC1,6"]
    (tmp_path / "same.csv").write_text("smiles,y\n" + "\n".join(pairs))
    graphs = gnnswap.load_dataset(tmp_path / "same.csv")
    assert (
        len(set(fingerprints(graphs)))
        == len(set(zip(fingerprints(graphs), graphs.target("y"), strict=True)))
        == 6
    )
