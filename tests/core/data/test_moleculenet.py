import pytest

from gnnswap.data.sets.esol import DATASETS
from gnnswap.plan.staging import load_dataset

pytest.importorskip("rdkit")
pytestmark = pytest.mark.data("esol")


def test_labels_are_the_measured_ones(settings):
    dataset = load_dataset(DATASETS[0], ("log_solubility",), settings)
    labels = dataset.target("log_solubility")
    # MoleculeNet's figures. The file's column of ESOL's own predictions has -2.99 and 1.68.
    assert (len(dataset), round(labels.mean(), 2), round(labels.std(), 2)) == (1128, -3.05, 2.10)


def test_layers_that_take_edge_features_get_the_bonds(train):
    records = train("--dataset", "esol", "--layer", "upstream", "--layer", "gen", "--epochs", 1)
    assert [record["swap"]["edge_features"] for record in records] == [False, True]
    assert (
        records[0]["split"].items()
        >= {"train": 902, "validation": 0, "test": 226, "duplicate_share": 0}.items()
    )
