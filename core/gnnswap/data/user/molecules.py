"""SMILES as graphs: heavy atoms labelled by element, and each bond as an edge in both directions.

Atoms carry their CIP labels, which do not depend on how a SMILES is written. Isotopes are not encoded.
"""

import dataclasses
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from gnnswap.data.graphs import Dataset, Graph
from gnnswap.data.user import limits
from gnnswap.data.user.faults import BadRow
from gnnswap.data.user.rows import shown
from gnnswap.errors import Unavailable

FAMILY = "molecules"
_HYBRIDISATIONS = ("SP", "SP2", "SP3")
_STEREO = ("R", "S", "E", "Z")
"""The last node features. Both atoms of a double bond get its label, as some layers take no edge features."""
_CIP_STEPS = 1_250_000
"""RDKit's suggested bound, about a second, for the few symmetric cages on which labelling has no end."""
_BOND_TYPES = ("SINGLE", "DOUBLE", "TRIPLE", "AROMATIC")


def parse_smiles(text: str) -> Graph:
    molecule = _molecule(text)
    atoms = list(molecule.GetAtoms())
    arcs = [(atom.GetIdx(), bond) for atom in atoms for bond in atom.GetBonds()]
    return Graph(
        "",
        np.array([(source, bond.GetOtherAtomIdx(source)) for source, bond in arcs], int).reshape(-1, 2),
        [atom.GetSymbol() for atom in atoms],
        np.hstack([[_atom_features(atom) for atom in atoms], _stereo(molecule, text)], dtype=np.float32),
        np.array([_bond_features(bond) for _, bond in arcs], np.float32) if arcs else None,
    )


def without_stereo(graphs: Dataset) -> Dataset:
    """Molecules as the models and runs of format 1 had them."""
    return dataclasses.replace(graphs, features=graphs.features[:, : -len(_STEREO)])


def morgan_counts(texts: Iterable[str]) -> list[Mapping[int, int]]:
    """For each molecule, how often it has each fragment of radius 2 or less."""
    from rdkit.Chem import rdFingerprintGenerator

    generator = rdFingerprintGenerator.GetMorganGenerator(radius=2, includeChirality=True)
    with rdkit()[1].BlockLogs():
        return [generator.GetSparseCountFingerprint(_molecule(text)).GetNonzeroElements() for text in texts]


def inchi_key(text: str) -> str:
    """Equal for the spellings of one molecule, its common tautomers among them."""
    from rdkit import Chem, rdBase

    molecule = _molecule(text)
    with rdBase.BlockLogs():
        return Chem.MolToInchiKey(molecule) or Chem.MolToSmiles(molecule)


def scaffold(text: str) -> str:
    """The Bemis-Murcko scaffold. That is empty for every molecule with no ring, so those get their shape."""
    from rdkit.Chem import rdMolHash

    chem, base = rdkit()
    molecule = _molecule(text)
    chem.RemoveStereochemistry(molecule)
    with base.BlockLogs():
        # A counter-ion or a solvent is not the molecule.
        largest = max(
            chem.GetMolFrags(molecule, asMols=True),
            key=lambda part: (part.GetRingInfo().NumRings() > 0, part.GetNumHeavyAtoms()),
        )
        for atom in largest.GetAtoms():
            atom.SetIsotope(0)
            atom.SetAtomMapNum(0)
        rings = chem.MolToSmiles(chem.MurckoDecompose(largest))
        return rings or rdMolHash.MolHash(largest, rdMolHash.HashFunction.AnonymousGraph)


def rdkit() -> tuple[Any, Any]:
    """RDKit's modules `Chem` and `rdBase`."""
    try:
        from rdkit import Chem, rdBase
    except ImportError as error:
        raise Unavailable("Reading molecules needs RDKit: pip install rdkit") from error
    return Chem, rdBase


def why_invalid(unchecked: Any) -> str:
    """For a molecule that was read without sanitising, or `None` if even that failed."""
    problems = () if unchecked is None else rdkit()[0].DetectChemistryProblems(unchecked)
    return problems[0].Message().strip() if problems else "its syntax is wrong"


def _molecule(text: str) -> Any:
    Chem, rdBase = rdkit()
    if len(text) > limits.SMILES_CHARACTERS:
        raise BadRow(f"the SMILES has {len(text):,} characters; the limit is {limits.SMILES_CHARACTERS:,}.")
    text, name = without_name(text)
    # RDKit would stop at such a character, and give the molecule that precedes it.
    if stray := re.search("[^ -~]", text):
        raise BadRow(
            f"the SMILES {shown(text)} has the character {stray[0]!a} in it. Type it again in ASCII."
        )
    with rdBase.BlockLogs():
        if name and " " not in text and Chem.MolFromSmiles(text + "".join(name.split())) is not None:
            raise BadRow(
                f"{shown(name)}, after the SMILES {shown(text)}, could be a name or more atoms. "
                "Put a name in a column of its own, or join the two parts of the SMILES."
            )
        if (molecule := Chem.MolFromSmiles(text)) is not None and molecule.GetNumAtoms():
            return molecule
        cause = why_invalid(Chem.MolFromSmiles(text, sanitize=False))
    raise BadRow(f"{shown(text)} is not a valid SMILES: {cause}. Correct it, or remove the row.")


def without_name(text: str) -> tuple[str, str]:
    """The SMILES with any CXSMILES extension, and the name that follows them."""
    smiles, extension, name = re.fullmatch(r"([^ \t|]*)[ \t]*(\|[^|]*\|)?(.*)", text, re.DOTALL).groups()  # type: ignore[union-attr]
    return f"{smiles} {extension}" if extension else smiles, name.strip()


def _stereo(molecule: Any, text: str) -> np.ndarray:
    flags = np.zeros((molecule.GetNumAtoms(), len(_STEREO)))
    if not re.search(r"[@/\\|]", text):
        return flags
    from rdkit.Chem import rdCIPLabeler

    try:
        rdCIPLabeler.AssignCIPLabels(molecule, maxRecursiveIterations=_CIP_STEPS)
    except RuntimeError as error:
        raise BadRow(f"the stereochemistry of {shown(text)} cannot be labelled: {error}") from error
    owners = [(atom, [atom.GetIdx()]) for atom in molecule.GetAtoms()]
    owners += [(bond, [bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()]) for bond in molecule.GetBonds()]
    for item, atoms in owners:
        # Lower case marks the centres of a cis or trans ring.
        if item.HasProp("_CIPCode") and (label := item.GetProp("_CIPCode").upper()) in _STEREO:
            flags[atoms, _STEREO.index(label)] = 1
    return flags


def _atom_features(atom: Any) -> list[float]:
    return [
        atom.GetDegree(),
        atom.GetTotalNumHs(),
        atom.GetFormalCharge(),
        atom.GetIsAromatic(),
        atom.IsInRing(),
        *_one_hot(atom.GetHybridization().name, _HYBRIDISATIONS),
    ]


def _bond_features(bond: Any) -> list[float]:
    return [*_one_hot(bond.GetBondType().name, _BOND_TYPES), bond.GetIsConjugated(), bond.IsInRing()]


def _one_hot(name: str, names: tuple[str, ...]) -> list[bool]:
    return [name == candidate for candidate in names]
