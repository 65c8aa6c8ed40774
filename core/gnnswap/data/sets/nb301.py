"""DARTS genotypes, labelled by the NAS-Bench-301 surrogate (Zela et al., 2022), from NASLib's tables.

A genotype is one graph of two unconnected cells, whose labels start with `normal/` and `reduce/`. A cell has
15 nodes and 20 edges: two inputs, four sums of two operations each, and the output that joins the sums.
"""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from gnnswap.data.files import obtain
from gnnswap.data.graphs import Dataset, Graph
from gnnswap.data.info import DatasetInfo
from gnnswap.data.targets import DataFile, Target
from gnnswap.settings import Settings

CELLS = ("normal", "reduce")
# In the order of NASLib's compact form.
OPERATIONS = (
    "max_pool_3x3",
    "avg_pool_3x3",
    "skip_connect",
    "sep_conv_3x3",
    "sep_conv_5x5",
    "dil_conv_3x3",
    "dil_conv_5x5",
)
VOCABULARY = tuple(
    f"{cell}/{label}" for cell in CELLS for label in (*OPERATIONS, "input0", "input1", "sum", "output")
)


def _naslib_table(commit: str, sha256: str) -> DataFile:
    url = f"https://raw.githubusercontent.com/automl/NASLib/{commit}/naslib/data/zc_nasbench301.json"
    return DataFile(f"nb301_surrogate/zc_nasbench301_{commit[:7]}.json", url, sha256)


_FILES = (
    _naslib_table(
        "0b116007d41832a6c52a7cfbb91c00d9b9aef7a3",
        "e47e258b95f63f85a6917dfc5814f5b42f793d7ef8f9a00e66689783e43affac",
    ),
    _naslib_table(
        "6639fd1579010457885c641553c55b0c153045aa",
        "537e9abd6f0b14fdffdfcb3c07b18a037647b5c80808b3b2cf9a51b1b491aba1",
    ),
)


def genotype(name: str, compact: str) -> Graph:
    """From the compact form: for each cell eight (state read, operation) pairs, two for each new state."""
    pairs = [(int(state), OPERATIONS[int(code)]) for state, code in re.findall(r"\((\d), (\d)\)", compact)]
    labels: list[str] = []
    edges: list[tuple[int, int]] = []

    def add(label: str, *sources: int) -> int:
        edges.extend((source, len(labels)) for source in sources)
        labels.append(label)
        return len(labels) - 1

    for cell, choices in zip(CELLS, (pairs[:8], pairs[8:]), strict=True):
        states = [add(f"{cell}/input0"), add(f"{cell}/input1")]
        for step in range(0, 8, 2):
            terms = [add(f"{cell}/{label}", states[state]) for state, label in choices[step : step + 2]]
            states.append(add(f"{cell}/sum", *terms))
        add(f"{cell}/output", *states[2:])
    return Graph(name, edges, labels)


def load(targets: Sequence[str], settings: Settings) -> Dataset:
    """The surrogate is noisy, so the seven genotypes that both tables hold get their mean."""
    first, second = (json.loads(obtain(file, settings).read_bytes()) for file in _FILES)
    scores = defaultdict(list)
    for table in (first["nasbench301"], second):
        for compact, row in table["cifar10"].items():
            scores[compact].append(row["val_accuracy"])
    return Dataset.from_graphs(
        (genotype(str(position), compact) for position, compact in enumerate(scores)),
        {"valid_accuracy": list(map(fmean, scores.values()))},
        {"genotype": list(scores)},
        VOCABULARY,
    )


_INFO = DatasetInfo(
    "nb301-surrogate",
    "Two-cell DARTS genotypes: CIFAR-10 accuracy in percent, as NAS-Bench-301's surrogate predicts it",
    load,
    targets=(Target("valid_accuracy", labels="surrogate"),),
    graphs=1_218,
    source="NASLib's zero-cost tables",
    files=_FILES,
    family="nb301",
)
DATASETS = (_INFO,)
