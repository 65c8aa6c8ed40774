import re

import pytest
import torch
from torch_geometric.data import Data, InMemoryDataset

from gnnswap.data.user.integers import as_numbers
from gnnswap.errors import InputError
from support.graph_files import load, write


def data(**changes):
    good = {"x": torch.eye(2), "edge_index": torch.tensor([[0], [1]]), "y": torch.tensor([0.5])}
    return Data(**{**good, **changes})


def saved(tmp_path, *items):
    torch.save(list(items), tmp_path / "g.pt")
    return tmp_path / "g.pt"


def test_a_list_reads_as_its_json_does(tmp_path):
    items = [
        data(id=f"g{n}", edge_attr=torch.tensor([float(n)]), y=torch.tensor([[n / 2]])) for n in range(2)
    ]
    shared = {"nodes": [[1, 0], [0, 1]], "edges": [[0, 1]]}
    records = [{"id": f"g{n}", **shared, "edge_features": [[n]], "y": n / 2} for n in range(2)]
    assert load(saved(tmp_path, *items)).checksum() == load(write(tmp_path / "g.jsonl", records)).checksum()


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("counted", [False, True])
def test_a_saved_in_memory_dataset_reads_as_its_list_does(tmp_path, count, counted):
    nodes = [
        {"x": None, "num_nodes": n + 2} if counted else {"x": torch.rand(n + 2, 2)} for n in range(count)
    ]
    items = [data(**each, id=f"g{n}", y=torch.tensor([[n, 1.0]])) for n, each in enumerate(nodes)]
    expected = load(saved(tmp_path, *items)).checksum()
    InMemoryDataset.save(items, str(tmp_path / "data.pt"))
    torch.save(InMemoryDataset.collate(items), tmp_path / "older.pt")
    assert load(tmp_path / "data.pt").checksum() == load(tmp_path / "older.pt").checksum() == expected


def test_slices_that_do_not_fit_are_refused(tmp_path):
    joined, slices = InMemoryDataset.collate([data(), data()])
    torch.save((joined, {**slices, "x": torch.tensor([0, 2, 3])}), tmp_path / "data.pt")
    with pytest.raises(InputError, match="slices do not fit"):
        load(tmp_path / "data.pt")


def test_a_column_of_integers_is_labels(tmp_path):
    dataset = load(saved(tmp_path, data(x=torch.tensor([[3], [5]])), data(x=None, num_nodes=3)))
    assert [graph.labels for graph in dataset] == [["3", "5"], ["node"] * 3]


def test_integer_columns_are_categories(tmp_path):
    items = [data(x=torch.tensor([[6, 0], [n, -1]]), edge_attr=torch.tensor([n])) for n in (8, 7)]
    lone = data(x=torch.tensor([[6, 0]]), edge_index=torch.zeros(2, 0), edge_attr=torch.zeros(0))
    dataset = load(saved(tmp_path, *items, lone))
    assert dataset[0].features.tolist() == [[1, 0, 0, 0, 1], [0, 0, 1, 1, 0]]
    assert dataset.edge_features.tolist() == [[0, 1], [1, 0]]
    assert as_numbers(dataset)[0].features.tolist() == [[6, 0], [8, -1]]


def test_many_or_huge_integers_and_edge_weights_are_numbers(tmp_path):
    items = [data(x=torch.tensor([[n, 2**30, 1]] * 2), edge_weight=torch.tensor([2])) for n in range(129)]
    dataset = load(saved(tmp_path, *items))
    assert (dataset[5].features[0].tolist(), dataset[5].edge_features.tolist()) == ([5, 2**30, 1], [[2]])
    assert "apart from 2 columns" in dataset.notes[0]


def test_each_value_of_y_is_a_target(tmp_path):
    path = saved(tmp_path, *(data(x=torch.eye(2) * n, y=torch.tensor([[1.0, n]])) for n in (2, 3)))
    assert load(path, "y1").target("y1").tolist() == [2, 3]


@pytest.mark.parametrize(
    ("item", "cause"),
    [
        (data(y=torch.tensor(float("inf"))), "not a finite number"),
        (data(edge_index=torch.tensor([[0], [2]])), "leads to no node"),
        (data(edge_index=torch.zeros(3, 2)), "shape [3, 2], not [2, edges]"),
        (data(edge_index=None), "no edge_index"),
        (data(x=torch.ones(2, 3)), "3 features, but those of item 0 have"),
        (data(x=torch.eye(2).to_sparse()), "dense tensor"),
        (data(x=None), "neither x nor num_nodes"),
        (data(x=None, num_nodes=10**9), "the limit is 1,000,000"),
        (data(num_nodes=3), "num_nodes is 3, but x has 2 rows"),
        ([data()], "not a Data"),
    ],
)
def test_a_fault_has_its_file_item_and_cause(tmp_path, item, cause):
    with pytest.raises(InputError, match=rf"g\.pt, item 1: .*{re.escape(cause)}"):
        load(saved(tmp_path, data(), item, data(x=torch.ones(2, 2))))


def test_a_view_cannot_unfold_past_the_limit(tmp_path):
    with pytest.raises(InputError, match="over the limit"):
        load(saved(tmp_path, data(x=torch.zeros(1).expand(10**6, 10**6))))
