import pytest

GRAPH = """
    from torch_geometric.data import Batch, Data
    x, edges = torch.tensor([[1.0], [2], [4]]), torch.tensor([[0, 0, 1], [1, 2, 2]])
"""
REPAIRS = {
    "PyG's cat_dim": "assert Data().cat_dim('edge_index', edges) == -1 and Data().cat_dim('x', x) == 0",
    "torch_geometric.utils.scatter_": """
        assert pyg.utils.scatter_("max", -x, edges[1]).tolist() == [[0], [-1], [-2]]
    """,
    "torch_geometric.utils.accuracy": "assert pyg.utils.accuracy(edges[0], edges[0] * 0) == 2 / 3",
    "torch_geometric.utils.softmax with num_nodes third": """
        assert pyg.utils.softmax(torch.ones(3), edges[0], 3).tolist() == [0.5, 0.5, 1]
    """,
    "torch_geometric.utils.degree": """
        from torch_geometric.utils.degree import degree
        assert degree(edges[0]).tolist() == pyg.utils.degree(edges[0]).tolist() == [2, 1]
    """,
    "torch_geometric.nn.pool.topk_pool.topk": """
        from torch_geometric.nn.pool.topk_pool import topk
        assert topk(x[:, 0], 0.5, edges[0] * 0).tolist() == [2, 1]
    """,
    "Data.keys as a list": """
        keys = Data(x=x).keys
        assert (list(keys), len(keys), keys[0], "x" in keys) == (["x"], 1, "x", True)
        assert keys + ["y"] == ["x", "y"]
    """,
    "Data.__inc__ of PyG 1": """
        class Pair(Data):
            def __inc__(self, key, value):
                return 10 if key == "other" else super().__inc__(key, value)
        one = torch.tensor([1])
        batch = Batch.from_data_list([Pair(x, edges, other=one, sub_batch=one)] * 2)
        assert (batch.other.tolist(), batch.sub_batch.tolist()) == ([1, 11], [1, 1])
        close(batch.edge_index, torch.cat([edges, edges + 3], 1))
    """,
    "Data saved by PyG 1": """
        data = Data.__new__(Data)
        data.__setstate__({"x": x, "y": None, "__num_nodes__": 7})
        assert data.x is x and data.num_nodes == 7 and "y" not in data
    """,
    "MessagePassing.propagate of PyG 1.0": """
        class Layer(pyg.nn.MessagePassing):
            def forward(self, x, edge_index):
                return self.propagate("mean", edge_index, x=x)
        assert Layer()(x, edges).tolist() == [[3], [4], [0]]
    """,
    "MessagePassing.propagate with any arguments": """
        class Layer(pyg.nn.MessagePassing):
            def forward(self, x, edge_index):
                return self.propagate(edge_index, x=x)
        assert Layer().propagate(edges, x=x, unused=1).tolist() == [[0], [1], [3]]
    """,
}


@pytest.mark.parametrize("name", REPAIRS)
def test_a_repair_gives_the_old_result_and_is_named(repaired, name):
    assert repaired(GRAPH, REPAIRS[name]).acted == [name]


def test_keys_compare_as_a_list(repaired):
    outcome = repaired(GRAPH, "assert Data(x=x).keys == ['x'] and Data(x=x).keys == Data(x=x).keys")
    assert outcome.acted == ["Data.keys as a list"]


def test_each_instance_of_a_layer_is_repaired(repaired):
    name = "MessagePassing.propagate of PyG 1.0"
    outcome = repaired(
        GRAPH, REPAIRS[name], "class Child(Layer): pass", "close(Child()(x, edges), Layer()(x, edges))"
    )
    assert outcome.acted == [name]


def test_current_code_needs_no_repair(repaired):
    outcome = repaired(
        GRAPH,
        """
        import copy, pickle
        class Layer(pyg.nn.MessagePassing):
            def forward(self, x, edge_index):
                return self.propagate(edge_index, x=x)
        batch = Batch.from_data_list([copy.deepcopy(pickle.loads(pickle.dumps(Data(x, edges))))] * 2)
        assert Layer()(batch.x, batch.edge_index).tolist() == [[0], [1], [3]] * 2
        assert sorted(batch[0].keys()) == ["edge_index", "x"]
        assert pyg.utils.softmax(torch.ones(3), edges[0], None, 3).tolist() == [0.5, 0.5, 1]
        """,
    )
    assert outcome.acted == []


def test_a_layer_with_heads_that_relies_on_the_old_node_dimension(repaired):
    outcome = repaired("""
        class Heads(pyg.nn.MessagePassing):
            def forward(self, x, edge_index):
                return self.propagate(edge_index, x=x)
        x = torch.rand(4, 2, 3)
        output = Heads()(x, torch.tensor([[3, 2], [0, 0]]))
        assert torch.allclose(output[0], x[2] + x[3]) and not output[1:].any()
    """)
    assert outcome.acted == ["MessagePassing with node_dim=0"]


def test_tu_files_in_their_old_place_and_their_old_reader(repaired, tmp_path):
    (tmp_path / "data/raw").mkdir(parents=True)
    for name, text in {"A": "1, 2\n3, 4", "graph_indicator": "1\n1\n2\n2"}.items():
        (tmp_path / f"data/raw/T_{name}.txt").write_text(text + "\n")
    outcome = repaired("""
        from torch_geometric.io import read_tu_data
        data, slices = read_tu_data("data/raw", "T")
        pyg.datasets.TUDataset.url = "file:///nowhere"
        assert len(pyg.datasets.TUDataset("data", "T")) == len(slices["edge_index"]) - 1 == 2
    """)
    assert len(outcome.acted) == 2


def test_a_fill_value_starts_the_reduction_of_coalesce(repaired):
    outcome = repaired("""
        from torch_sparse import coalesce
        assert coalesce(torch.zeros(2, 2).long(), torch.tensor([3.0, 5]), 1, 1, "min", fill_value=2)[1] == 2
    """)
    assert outcome.acted == ["torch_sparse"]
