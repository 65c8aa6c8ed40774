import numpy as np
import pytest
from torch_geometric.io import read_planetoid_data

from gnnswap.data.files import locate
from gnnswap.data.planetoid import CORA_FILES, read_cora


@pytest.mark.filterwarnings("ignore")
def test_cora_is_what_pygs_reader_gives(settings, tmp_path):
    paths = [locate(file, settings) for file in CORA_FILES]
    if None in paths:
        pytest.skip("no data: Cora's files are missing")
    features, edges, classes = read_cora(settings)  # checks the files before PyG unpickles them
    for path in paths:
        (tmp_path / path.name).symlink_to(path)
    for part in "xy":  # PyG reads these only for its split
        (tmp_path / f"ind.cora.{part}").symlink_to(tmp_path / f"ind.cora.t{part}")
    expected = read_planetoid_data(str(tmp_path), "cora")
    assert features.dtype == np.float32 and np.array_equal(features, expected.x)
    assert np.array_equal(classes, expected.y)
    assert edges.tolist() == sorted(expected.edge_index.T.tolist())
