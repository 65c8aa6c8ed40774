"""NAS-Bench-101 (Ying et al., 2019): cells of up to 7 nodes, with accuracy on CIFAR-10 after 108 epochs."""

from collections.abc import Mapping, Sequence

import numpy as np

from gnnswap.data.files import locate, obtain
from gnnswap.data.graphs import Dataset
from gnnswap.data.info import DatasetInfo
from gnnswap.data.nb101_files import VOCABULARY, Cells, pack, read_hdf5, read_tfrecord
from gnnswap.data.pickles import read_pickle
from gnnswap.data.targets import DataFile, Target
from gnnswap.settings import Settings

_HDF5 = DataFile("nb101/nasbench.hdf5")
# No checksum of this file could be confirmed, so it is never downloaded for the user.
_TFRECORD = DataFile(
    "nb101/nasbench_only108.tfrecord",
    origin="https://storage.googleapis.com/nasbench/nasbench_only108.tfrecord (499 MB; "
    "nb101/nasbench.hdf5 serves instead)",
)
_SAMPLES = tuple(
    DataFile(
        f"nb101/{name}.pkl",
        f"https://raw.githubusercontent.com/lyq998/HAAP/fd310d00872781163f756f008ca665de9a97ecca/pkl/{name}.pkl",
        sha256,
    )
    for name, sha256 in {
        "fixed_test_metrics005000_000005": "d0e1addced2466da76ff996c713112e360425aa4f64f1fc888973956b654e000",
        "fixed_test_metrics005000_000049": "62c2b820daa6bcf9ed6569fb4f48ddea02aaceec01fc0911bf26117d0ea698b5",
        "fixed_test_metrics005000_000091": "e5b18e5cc364c464e8cfdedea3022a2e03149740d324762eb36b0d0156471de6",
        "train_metrics000300_000443": "035b5a2de5439244c9c78ba20633b9eaeb95e55a785cf35931d8ebf908f819ea",
        "train_metrics000424_001376": "30f2220d2cb6c35759916c0144cf8475a1850b4dec0b8484ce063d711671cd15",
        "train_metrics001000_000402": "c06f895cef35f9b10a8f40fbd2242a3a6b34dab046da783bd12488d357226c7b",
    }.items()
)


def load(targets: Sequence[str], settings: Settings) -> Dataset:
    hdf5 = locate(_HDF5, settings)
    cells, valid, test = read_hdf5(hdf5) if hdf5 else read_tfrecord(obtain(_TFRECORD, settings))
    # A trial that failed to train ends near 10%. The thresholds are those of the predictor literature.
    first = (valid >= 0.2).argmax(axis=1)
    converged = (test >= 0.3) | (test < 0.3).all(axis=1, keepdims=True)
    labels = {
        "test_accuracy": test.mean(axis=1),
        "valid_accuracy": valid.mean(axis=1),
        "test_accuracy_converged": test.mean(axis=1, where=converged),
        "valid_accuracy_first": valid[np.arange(len(valid)), first],
    }
    return _dataset(np.arange(1, len(valid) + 1), cells, labels)


def load_sample(targets: Sequence[str], settings: Settings) -> Dataset:
    entries = {}
    for file in _SAMPLES:
        entries.update(read_pickle(obtain(file, settings)))
    positions = sorted(entries)
    fixed = (entries[position]["fixed_metrics"] for position in positions)
    cells = pack((cell["module_operations"], cell["module_adjacency"]) for cell in fixed)
    accuracy = np.array([entries[position]["final_test_accuracy"] for position in positions])
    return _dataset(np.array(positions), cells, {"test_accuracy": accuracy})


def _dataset(positions: np.ndarray, cells: Cells, fractions: Mapping[str, np.ndarray]) -> Dataset:
    """Ids are 1-based positions in the official file."""
    present = cells.codes >= 0
    graph, source, target = np.nonzero(cells.adjacency)
    return Dataset(
        ids=positions.astype("U6"),
        node_ptr=np.concatenate([[0], np.cumsum(present.sum(axis=1))]),
        edge_ptr=np.searchsorted(graph, np.arange(len(positions) + 1)),
        edges=np.column_stack([source, target]).astype(np.int32),
        vocabulary=VOCABULARY,
        codes=cells.codes[present].astype(np.int32),
        features=np.zeros((present.sum(), 0), np.float32),
        edge_features=np.zeros((len(graph), 0), np.float32),
        targets={name: 100 * values for name, values in fractions.items()},
    )


DATASETS = (
    DatasetInfo(
        "nb101-sample",
        "Random NAS-Bench-101 cells: test accuracy in percent",
        load_sample,
        targets=(Target("test_accuracy"),),
        graphs=16_484,
        source="six samples in lyq998/HAAP",
        files=_SAMPLES,
        family="nb101",
    ),
    DatasetInfo(
        "nb101",
        "All NAS-Bench-101 cells: accuracy in percent",
        load,
        targets=tuple(
            map(
                Target, ("test_accuracy", "valid_accuracy", "test_accuracy_converged", "valid_accuracy_first")
            )
        ),
        graphs=423_624,
        source="google-research/nasbench",
        files=(_TFRECORD,),
        family="nb101",
    ),
)
