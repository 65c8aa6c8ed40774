"""The staged file, which every run of a command maps."""

import numpy as np

from gnnswap.data.graphs import Dataset, Graph
from gnnswap.plan.staging import Staged, read_staged


def test_a_staged_data_set_comes_back_whole_and_a_write_to_it_stays_private(tmp_path):
    graphs = (Graph(f"g{at}", [[0, 1]], ["a", "b"], [[at], [1]]) for at in range(5))
    columns = {"group": np.array([*"aabbc"], object), "strided": np.arange(10)[::2]}
    dataset = Dataset.from_graphs(graphs, {"y": range(5)}, columns)
    path = Staged.of(dataset, "", join_twins=False).write(tmp_path)
    first = read_staged(path).dataset
    assert first.checksum() == dataset.checksum()
    assert type(first.features) is np.ndarray and first.features.flags.aligned

    first.features[:], first.targets["y"][:] = 0, 0
    assert read_staged(path).dataset.checksum() == dataset.checksum()
