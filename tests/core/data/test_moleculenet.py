import pytest

from gnnswap.data.sets import moleculenet
from gnnswap.plan.staging import load_dataset

pytest.importorskip("rdkit")
INFOS = {info.name: info for info in moleculenet.DATASETS}


def load(name, settings):
    target = INFOS[name].default_target()
    dataset = load_dataset(INFOS[name], (target,), settings)
    return dataset, dataset.target(target)


@pytest.mark.parametrize(("name", "column"), [("freesolv", "freesolv"), ("lipophilicity", "lipo")])
def test_a_molecule_listed_twice_stays_in_one_group(tmp_path, monkeypatch, settings, name, column):
    (tmp_path / "small.csv").write_text(f"smiles,{column}\nCCO,-1.5\nCCCN,2\nOCC,-1.25\n")
    monkeypatch.setattr(moleculenet, "obtain", lambda file, settings: tmp_path / "small.csv")
    dataset, labels = load(name, settings)
    first, other, again = dataset.columns["group"]
    assert labels.tolist() == [-1.5, 2, -1.25]
    assert first == again != other


# MoleculeNet's figures. The ESOL file's column of ESOL's own predictions has -2.99 and 1.68.
@pytest.mark.parametrize(
    ("name", "mean", "sd"),
    [
        pytest.param(name, mean, sd, marks=pytest.mark.data(name))
        for name, mean, sd in [
            ("esol", -3.05, 2.10),
            ("freesolv", -3.80, 3.85),
            ("lipophilicity", 2.19, 1.20),
        ]
    ],
)
def test_labels_are_the_measured_ones(settings, name, mean, sd):
    dataset, labels = load(name, settings)
    assert (len(dataset), round(labels.mean(), 2), round(labels.std(ddof=1), 2)) == (
        INFOS[name].graphs,
        mean,
        sd,
    )


@pytest.mark.data("esol")
def test_layers_that_take_edge_features_get_the_bonds(train):
    records = train("--dataset", "esol", "--layer", "upstream", "--layer", "gen", "--epochs", 1)
    assert [record["swap"]["edge_features"] for record in records] == [False, True]
    assert (
        records[0]["split"].items()
        >= {"train": 902, "validation": 0, "test": 226, "duplicate_share": 0}.items()
    )
