import os
from pathlib import Path

import numpy as np
import pytest
import torch
from torch_geometric.data import Batch, Data, HeteroData

from gnnswap.data.pyg_pickle import read_data_list
from gnnswap.errors import InputError


class Touches:
    def __init__(self, function, argument):
        self.call = (function, (argument,))

    def __reduce__(self):
        return self.call


def graph(**extra):
    return Data(x=torch.eye(3), edge_index=torch.tensor([[0, 1], [1, 2]]), **extra)


@pytest.fixture
def save(tmp_path):
    def write(content, **options):
        torch.save(content, tmp_path / "graphs.pt", **options)
        return tmp_path / "graphs.pt"

    return write


@pytest.mark.parametrize("zipped", [True, False])
def test_attributes_come_back(save, zipped):
    saved = graph(y=np.float64(0.25), name="a", extra=np.arange(3), ops=[1, 2])
    assert saved.is_node_attr("x")  # fills a cache that is pickled too
    (read,) = read_data_list(save([saved], _use_new_zipfile_serialization=zipped))
    assert isinstance(read, Data)
    assert torch.equal(read.x, saved.x)
    assert torch.equal(read.edge_index, saved.edge_index)
    assert (read.y, read.name, read.extra.tolist(), read.ops) == (0.25, "a", [0, 1, 2], [1, 2])


def test_the_layout_of_pyg_1_is_read(save):
    old = Data.__new__(Data)
    vars(old).update(x=None, edge_index=torch.tensor([[0], [1]]), y=2.0, __num_nodes__=5)
    (read,) = read_data_list(save([old]))
    assert (read.num_nodes, read.y, read.x) == (5, 2.0, None)


def test_nesting_is_kept(save):
    read = read_data_list(save([(graph(y=1), graph(y=2)), [graph(y=3)]]))
    assert [[data.y for data in cells] for cells in read] == [[1, 2], [3]]
    assert [type(cells) for cells in read] == [tuple, list]


@pytest.mark.parametrize(("function", "name"), [(os.mkdir, "mkdir"), (Path.mkdir, "getattr")])
def test_code_is_refused_by_name_and_not_run(save, tmp_path, function, name):
    path = save([graph(y=Touches(function, str(tmp_path / "ran")))])
    with pytest.raises(InputError, match=f"names \\S*{name}, which is not plain data"):
        read_data_list(path)
    assert not (tmp_path / "ran").exists()


def test_what_others_allowed_is_still_refused_and_stays_allowed(save):
    with torch.serialization.safe_globals([HeteroData]):
        before = set(torch.serialization.get_safe_globals())
        with pytest.raises(InputError, match="HeteroData"):
            read_data_list(save([HeteroData()]))
        assert set(torch.serialization.get_safe_globals()) == before


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (graph(), "holds one Data"),
        ({"x": 1}, "type dict"),
        ([torch.zeros(1)], "type Tensor where a Data should be"),
        ([[[[[graph()]]]]], "more than 4 deep"),
        ([graph(y=np.array([None]))], "names numpy.dtypes.ObjectDType"),
        ([Batch.from_data_list([graph()])], "not plain data"),
    ],
)
def test_other_content_is_refused(save, content, cause):
    with pytest.raises(InputError, match=cause):
        read_data_list(save(content))


def test_a_list_that_holds_itself_is_refused(save):
    loop = []
    loop.append(loop)
    with pytest.raises(InputError, match="deep"):
        read_data_list(save(loop))


@pytest.mark.parametrize("kept", [0, 3, 200])
def test_a_truncated_file_is_refused(save, kept):
    path = save([graph()])
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(InputError, match=r"Cannot read .*graphs\.pt"):
        read_data_list(path)
