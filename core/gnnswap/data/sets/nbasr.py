"""NAS-Bench-ASR (Mehrotra et al., 2021): 8,242 speech recognition cells, trained 40 epochs on TIMIT.

A cell has four states. Each new state sums an operation on the state before it and an optional skip from
every earlier state. As a graph, those nine terms are nodes, with the input and the output: 11 nodes and 20
edges. A skip that is left out is a `zero`.
"""

from collections.abc import Sequence

from gnnswap.data.files import obtain
from gnnswap.data.graphs import Dataset, Graph
from gnnswap.data.info import DatasetInfo
from gnnswap.data.pickles import read_pickles
from gnnswap.data.targets import DataFile, Target
from gnnswap.errors import InputError
from gnnswap.settings import Settings

VOCABULARY = ("linear", "conv5", "conv5d2", "conv7", "conv7d2", "zero", "skip", "input", "output")

_FILE = DataFile(
    "nbasr/nb-asr-e40-1234.pickle",
    origin="https://github.com/SamsungLabs/nb-asr/releases/download/v1.1.0/nb-asr-e40-1234.pickle",
)


def cell(name: str, arch_vec: Sequence[Sequence[int]], operations: Sequence[str]) -> Graph:
    """`arch_vec` has, for each new state, its operation's code, then a skip flag for each earlier state."""
    labels = ["input"]
    edges: list[tuple[int, int]] = []
    states = [range(1)]  # the nodes whose sum each state is
    for code, *skips in arch_vec:
        terms = [(operations[code], states[-1])]
        terms += [("skip" if skip else "zero", state) for skip, state in zip(skips, states, strict=True)]
        states.append(range(len(labels), len(labels) + len(terms)))
        for label, sources in terms:
            edges += [(source, len(labels)) for source in sources]
            labels.append(label)
    edges += [(source, len(labels)) for source in states[-1]]
    return Graph(name, edges, (*labels, "output"))


def load(targets: Sequence[str], settings: Settings) -> Dataset:
    """The file holds a header that names the columns, and then the rows."""
    path = obtain(_FILE, settings)
    header, table = read_pickles(path, 2)
    try:
        rows = [dict(zip(header["columns"], row, strict=True)) for row in table]
        graphs = [cell(row["model_hash"], row["arch_vec"], header["search_space"]["ops"]) for row in rows]
        labels = {
            "test_per": [100 * float(row["test_per"]) for row in rows],
            "valid_per": [100 * float(min(row["val_per"])) for row in rows],
        }
    except (LookupError, TypeError, ValueError) as error:
        raise InputError(
            f"{path} is not a NAS-Bench-ASR training file ({error!r}). Replace it with {_FILE.origin}."
        ) from error
    return Dataset.from_graphs(graphs, labels, vocabulary=VOCABULARY)


_INFO = DatasetInfo(
    "nbasr",
    "NAS-Bench-ASR cells: phoneme error rate in percent, on test data or at the best validation epoch",
    load,
    targets=(Target("test_per", False), Target("valid_per", False)),
    graphs=8_242,
    source="SamsungLabs/nb-asr, training seed 1234",
    files=(_FILE,),
    family="nbasr",
)
DATASETS = (_INFO,)
