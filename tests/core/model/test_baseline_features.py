import numpy as np
import pytest

import gnnswap
from gnnswap import Dataset, Graph
from gnnswap.data import operators
from gnnswap.model.baseline_features import Features


def test_fingerprints_tell_apart_molecules_whose_pooled_atoms_are_equal(tmp_path):
    pytest.importorskip("rdkit")
    ortho, meta = ([f"{'C' * n}{ring}" for n in range(2, 8)] for ring in ("c1ccccc1O", "c1cccc(O)c1"))
    (tmp_path / "m.csv").write_text("smiles,y\n" + "".join(f"{text},{len(text)}\n" for text in ortho + meta))
    graphs = gnnswap.load_dataset(tmp_path / "m.csv")
    plain, with_fingerprints = (Features.fit(graphs, family)[1] for family in ("", "molecules"))
    assert np.allclose(plain[:6], plain[6:])
    assert (with_fingerprints[:6] != with_fingerprints[6:]).any(axis=1).all()


def test_a_latency_that_is_linear_in_the_macs_of_each_operation_is_linear_in_the_features():
    macs = np.random.default_rng(0).uniform(1e3, 1e6, (200, 2))
    features = np.zeros((200, 2, len(operators.FEATURES)))
    features[:, :, operators.FEATURES.index("macs")] = np.log1p(macs)
    graphs = Dataset.from_graphs(Graph(str(at), [], ["Conv", "MatMul"], x) for at, x in enumerate(features))

    def error(family):
        table = np.column_stack([Features.fit(graphs, family)[1], np.ones(200)])
        return np.abs(table @ np.linalg.lstsq(table, macs @ [1, 7])[0] / (macs @ [1, 7]) - 1).max()

    assert error(operators.FAMILY) < 1e-4 < 0.1 < error("")


def test_thousands_of_node_labels_give_a_bounded_table():
    labels = np.random.default_rng(0).integers(0, 3000, (400, 10)).astype(str)
    graphs = Dataset.from_graphs(Graph(str(at), [(0, 1)], row.tolist()) for at, row in enumerate(labels))
    made, table = Features.fit(graphs, "")
    assert table.shape == (400, 1000) and np.allclose(made.of(graphs.subset([5])), table[5])
