"""MoleculeNet's three sets of physical chemistry: small molecules, each with one measured property."""

import dataclasses
from collections.abc import Sequence
from functools import partial

from gnnswap.data.files import obtain
from gnnswap.data.graphs import Dataset
from gnnswap.data.info import DatasetInfo
from gnnswap.data.structure import fingerprints
from gnnswap.data.targets import DataFile, Target
from gnnswap.settings import Settings

_GROVER = (
    "https://raw.githubusercontent.com/tencent-ailab/grover/"
    "40b6d97098e4508687912f3c05eca369fc2c6213/exampledata/finetune"
)
_ESOL = DataFile(
    "molecules/delaney-processed.csv",
    "https://raw.githubusercontent.com/deepchem/deepchem/"
    "fbe3b911a94a6eb8c84c1a9e7ac67a472c49ea80/datasets/delaney-processed.csv",
    "8c06a76f0c6487d29ab0f903e6a7a7139f189ab3c1178f159c8be8964602f189",
)
_FREESOLV = DataFile(
    "molecules/freesolv.csv",
    f"{_GROVER}/freesolv.csv",
    "97d74c86228d4c16c0fbbf063bb8280354d8152db09a85ade8517a2f43bd9824",
)
_LIPOPHILICITY = DataFile(
    "molecules/lipo.csv",
    f"{_GROVER}/lipo.csv",
    "aa9bd9669188e35efd908758a75561bba402016d901fed2d0d949289abbcf31c",
)


def load(source: DataFile, column: str, targets: Sequence[str], settings: Settings) -> Dataset:
    """Some molecules are listed twice, or as isomers with one graph; those stay on one side of a split."""
    from gnnswap.data.sameness import keep_together
    from gnnswap.data.user.reading import read_graphs

    file = read_graphs(obtain(source, settings))
    graphs = keep_together(file.graphs, fingerprints(file.graphs))
    return dataclasses.replace(graphs, targets=dict.fromkeys(targets, file.labels(column)))


def _info(
    name: str, summary: str, *, file: DataFile, column: str, target: str, graphs: int, source: str
) -> DatasetInfo:
    return DatasetInfo(
        name,
        summary,
        partial(load, file, column),
        targets=(Target(target),),
        graphs=graphs,
        source=source,
        files=(file,),
        family="molecules",
        requires=("rdkit",),
    )


DATASETS = (
    _info(
        "esol",
        "ESOL molecules, with their bonds as edge features: log10 of the solubility in water in mol/l",
        file=_ESOL,
        column="measured log solubility in mols per litre",
        target="log_solubility",
        graphs=1_128,
        source="Delaney (2004), downloaded from DeepChem",
    ),
    _info(
        "freesolv",
        "FreeSolv molecules: hydration free energy in kcal/mol",
        file=_FREESOLV,
        column="freesolv",
        target="hydration_energy",
        graphs=642,
        source="Mobley and Guthrie (2014), downloaded from GROVER",
    ),
    _info(
        "lipophilicity",
        "Drug-like molecules: log10 of the octanol/water distribution coefficient at pH 7.4",
        file=_LIPOPHILICITY,
        column="lipo",
        target="log_d",
        graphs=4_200,
        source="AstraZeneca, through ChEMBL; downloaded from GROVER",
    ),
)
