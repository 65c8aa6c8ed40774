import sys

import pytest

from gnnswap.data.user.molecules import parse_smiles
from gnnswap.errors import InputError, Unavailable
from support.graph_files import load, write

pytest.importorskip("rdkit")


def molecules(tmp_path, *smiles):
    return load(write(tmp_path / "m.csv", "SMILES,y\n" + "".join(f"{text},1\n" for text in smiles)))


def test_atoms_are_nodes_and_bonds_are_edge_features(tmp_path):
    nitrile, methane, benzene = molecules(tmp_path, "CC#N", "C", "c1ccccc1")
    assert nitrile.labels == ["C", "C", "N"]
    assert nitrile.features[0].tolist() == [1, 3, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0]
    bonds = dict(
        zip(map(tuple, nitrile.edges.tolist()), nitrile.edge_features.argmax(1).tolist(), strict=True)
    )
    assert bonds == {(0, 1): 0, (1, 0): 0, (1, 2): 2, (2, 1): 2}
    assert not len(methane.edges)
    assert benzene.edge_features.tolist() == [[0, 0, 0, 1, 1, 1]] * 12


def test_two_spellings_of_a_molecule_are_duplicates(tmp_path):
    dataset = molecules(tmp_path, "CCO", "c1ccccc1", "OCC", "COC", "C1=CC=CC=C1")
    assert dataset.columns["group"].tolist() == ["0", "1", "0", "3", "1"]


@pytest.mark.parametrize(
    ("smiles", "cause"),
    [
        ("C1CC", "syntax"),
        ("CN(C)(C)(C)C", "valence"),
        ("CC O", "a name or more atoms"),
        ("C" * 5001, "limit is 5,000"),
    ],
    ids=range(4),
)
def test_a_bad_smiles_has_its_line_and_cause(tmp_path, capfd, smiles, cause):
    with pytest.raises(InputError, match=f"line 3: .*{cause}"):
        molecules(tmp_path, "CC", smiles)
    assert not capfd.readouterr().err


def test_the_extra_is_named_if_rdkit_is_missing(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "rdkit", None)
    with pytest.raises(Unavailable, match="pip install rdkit"):
        molecules(tmp_path, "CC")


@pytest.mark.parametrize(
    "smiles",
    [
        *("O", "[Na+].[Cl-]", "CN(=O)=O", "C1CC2.C1C2", "C12C3C4C1C5C2C3C45", "c1cc[nH]c1C#N", "N->[Pt]<-N"),
        *("[H]OC([H])=O", "[2H]C", "C[C@H](N)O", "C/C=C\\[C@@H](F)Cl", "C[C@H]1CC[C@@H](C)CC1"),
    ],
)
def test_the_encoding_is_what_rdkit_says_of_each_atom_and_bond(smiles):
    from rdkit import Chem

    Chem.AssignCIPLabels(molecule := Chem.MolFromSmiles(smiles))
    graph, arcs = parse_smiles(smiles), [(a.GetIdx(), b) for a in molecule.GetAtoms() for b in a.GetBonds()]
    assert graph.edges.tolist() == [[source, bond.GetOtherAtomIdx(source)] for source, bond in arcs]
    for atom, label, features in zip(molecule.GetAtoms(), graph.labels, graph.features.tolist(), strict=True):
        marks = {
            item.GetPropsAsDict(True, True).get("_CIPCode", "").upper() for item in (atom, *atom.GetBonds())
        }
        assert [label, *features] == [
            *(atom.GetSymbol(), atom.GetDegree(), atom.GetTotalNumHs(), atom.GetFormalCharge()),
            *(atom.GetIsAromatic(), atom.IsInRing()),
            *(atom.GetHybridization().name == name for name in ("SP", "SP2", "SP3")),
            *(mark in marks for mark in "RSEZ"),
        ]
    for position, (_, bond) in enumerate(arcs):
        types = (bond.GetBondType().name == name for name in ("SINGLE", "DOUBLE", "TRIPLE", "AROMATIC"))
        assert graph.edge_features[position].tolist() == [*types, bond.GetIsConjugated(), bond.IsInRing()]
