"""ESOL (Delaney, 2004), as MoleculeNet distributes it: 1,128 small molecules and their solubility."""

import dataclasses
from collections.abc import Sequence

from gnnswap.data.files import obtain
from gnnswap.data.graphs import Dataset
from gnnswap.data.info import DatasetInfo
from gnnswap.data.structure import fingerprints
from gnnswap.data.targets import DataFile, Target
from gnnswap.settings import Settings

_FILE = DataFile(
    "molecules/delaney-processed.csv",
    "https://raw.githubusercontent.com/deepchem/deepchem/"
    "fbe3b911a94a6eb8c84c1a9e7ac67a472c49ea80/datasets/delaney-processed.csv",
    "8c06a76f0c6487d29ab0f903e6a7a7139f189ab3c1178f159c8be8964602f189",
)
_TARGET = "log_solubility"
_COLUMN = "measured log solubility in mols per litre"


def load(targets: Sequence[str], settings: Settings) -> Dataset:
    """Some molecules are listed twice, or as isomers with one graph; those stay on one side of a split."""
    from gnnswap.data.sameness import keep_together
    from gnnswap.data.user.reading import read_graphs

    file = read_graphs(obtain(_FILE, settings))
    graphs = keep_together(file.graphs, fingerprints(file.graphs))
    return dataclasses.replace(graphs, targets={_TARGET: file.labels(_COLUMN)})


_INFO = DatasetInfo(
    "esol",
    "ESOL molecules, with their bonds as edge features: log10 of the solubility in water in mol/l",
    load,
    targets=(Target(_TARGET),),
    graphs=1_128,
    source="Delaney (2004), downloaded from DeepChem",
    files=(_FILE,),
    family="molecules",
    requires=("rdkit",),
)
DATASETS = (_INFO,)
