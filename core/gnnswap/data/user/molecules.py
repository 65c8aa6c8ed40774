"""SMILES as graphs: heavy atoms labelled by element, and each bond as an edge in both directions.

Atoms carry their CIP labels, which do not depend on how a SMILES is written. Isotopes are not encoded.
"""

import dataclasses
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from itertools import chain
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
_NOT_PLAIN = re.compile(r"[^!-~]|[@/\\|]|\[\d*[H#]")


def parse_smiles(text: str) -> Graph:
    """Each property is mapped over all the atoms at once: RDKit's own iterators cost more than parsing."""
    molecule, chem = _plain_molecule(text) or _molecule(text), rdkit()[0]
    atoms = list(map(molecule.GetAtomWithIdx, range(molecule.GetNumAtoms())))
    bonds = list(map(molecule.GetBondWithIdx, range(molecule.GetNumBonds())))
    ends = _asked(bonds, chem.Bond.GetBeginAtomIdx, chem.Bond.GetEndAtomIdx)
    # Edges are in the order of their source, and then of their bond.
    order = ends.ravel().argsort(kind="stable")
    edges = np.column_stack([ends.ravel()[order], ends.ravel()[order ^ 1]])
    features = np.zeros((len(atoms), 5 + len(_HYBRIDISATIONS) + len(_STEREO)), np.float32)
    features[:, 0] = np.bincount(edges[:, 0], minlength=len(atoms))
    atom = chem.Atom
    plain = (atom.GetTotalNumHs, atom.GetFormalCharge, atom.GetIsAromatic, atom.IsInRing)
    of_atoms = _asked(atoms, *plain, atom.GetHybridization)
    features[:, 1:5] = of_atoms[:, :4]
    features[:, 5 : -len(_STEREO)] = of_atoms[:, 4:] == _codes(chem.HybridizationType, _HYBRIDISATIONS)
    for position, label in _stereo(molecule, atoms, bonds, text):
        features[position, _STEREO.index(label) - len(_STEREO)] = 1
    of_bonds = _asked(bonds, chem.Bond.GetBondType, chem.Bond.GetIsConjugated, chem.Bond.IsInRing)[order >> 1]
    types = of_bonds[:, :1] == _codes(chem.BondType, _BOND_TYPES)
    edge_features = np.concatenate([types, of_bonds[:, 1:]], axis=1, dtype=np.float32) if bonds else None
    return Graph("", edges, list(map(atom.GetSymbol, atoms)), features, edge_features)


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


def _plain_molecule(text: str) -> Any:
    """None unless it is valid, and needs neither its hydrogens removed nor its stereochemistry perceived.

    RDKit spends a third of its parsing on those two steps, even where they change nothing.
    """
    Chem, rdBase = rdkit()
    if not 0 < len(text) <= limits.SMILES_CHARACTERS or _NOT_PLAIN.search(text):
        return None
    with rdBase.BlockLogs():
        molecule = Chem.MolFromSmiles(text, sanitize=False)
        return None if molecule is None or Chem.SanitizeMol(molecule, catchErrors=True) else molecule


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


def _stereo(molecule: Any, atoms: list[Any], bonds: list[Any], text: str) -> Iterator[tuple[int, str]]:
    """Each atom that has a CIP label or is in a bond that has one, with the label."""
    if not re.search(r"[@/\\|]", text):
        return
    from rdkit.Chem import rdCIPLabeler

    try:
        rdCIPLabeler.AssignCIPLabels(molecule, maxRecursiveIterations=_CIP_STEPS)
    except RuntimeError as error:
        raise BadRow(f"the stereochemistry of {shown(text)} cannot be labelled: {error}") from error
    # Only a SMILES that marks a centre, or a double bond, has a label on one.
    atoms, bonds = (atoms if re.search("[@|]", text) else []), (bonds if re.search(r"[/\\|]", text) else [])
    owners = [(atom, [atom.GetIdx()]) for atom in atoms if atom.HasProp("_CIPCode")]
    owners += [(b, [b.GetBeginAtomIdx(), b.GetEndAtomIdx()]) for b in bonds if b.HasProp("_CIPCode")]
    for item, positions in owners:
        # Lower case marks the centres of a cis or trans ring.
        if (label := item.GetProp("_CIPCode").upper()) in _STEREO:
            yield from ((position, label) for position in positions)


def _asked(items: list[Any], *methods: Callable[[Any], int]) -> np.ndarray:
    """A row for each item, and a column for each method."""
    answers = chain.from_iterable([map(method, items) for method in methods])
    return np.fromiter(answers, np.int64, len(items) * len(methods)).reshape(len(methods), -1).T


@cache
def _codes(enumeration: Any, names: tuple[str, ...]) -> np.ndarray:
    return np.array([int(enumeration.names[name]) for name in names])
