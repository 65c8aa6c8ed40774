import pytest

SCHEDULER = "torch.optim.lr_scheduler.StepLR(torch.optim.SGD([torch.ones(1)], 1), 2"
METRICS = "from sklearn.metrics import mean_squared_error as error\n"
FOLDS = (
    "from sklearn.model_selection import KFold\nfirst = lambda folds: list(next(folds.split(range(9)))[1])\n"
)
GRAPH = "import networkx as nx\ngraph = nx.Graph([(0, 1), (2, 3)])\n"
REPAIRS = {
    "numpy.float": "assert np.float is float",
    "numpy.NINF": "from numpy import NINF; assert NINF == -np.inf",
    "numpy.product": "assert np.product([2, 3]) == 6",
    "numpy.in1d": "assert np.in1d([[1, 2]], [2]).tolist() == [False, True]",
    "numpy.asscalar": "assert np.asscalar(np.array([3])) == 3",
    "numpy.array of rows that differ in length": "assert np.array([[1, 2], [3]]).tolist() == [[1, 2], [3]]",
    "numpy.asarray of rows that differ in length": """
        assert np.asarray([[[1], [2, 3]], [[4], []]]).shape == (2, 2)
    """,
    "collections.Mapping": "from collections import Mapping; assert isinstance({}, Mapping)",
    "torch._six": "from torch._six import inf, string_classes; assert isinstance('', string_classes)",
    "torch.symeig": "assert torch.symeig(torch.tensor([[2.0, 1], [9, 2]]), True)[0].tolist() == [1, 3]",
    "a mask of bytes": "assert torch.ones(2).masked_fill(torch.tensor([1, 0]).byte(), 5).tolist() == [5, 1]",
    "StepLR(verbose=)": f"assert {SCHEDULER}, verbose=True).step_size == 2",
    "scipy's sparse .A": "import scipy.sparse; assert scipy.sparse.eye(2).A.tolist() == [[1, 0], [0, 1]]",
    "networkx.Graph.node": GRAPH + "assert list(graph.node) == [0, 1, 2, 3]",
    "networkx.to_scipy_sparse_matrix": GRAPH
    + "a = nx.to_scipy_sparse_matrix(graph); assert (a * a)[0, 0] == 1",
    "networkx.to_numpy_matrix": GRAPH + "a = nx.to_numpy_matrix(graph); assert (a * a == np.eye(4)).all()",
    "pandas.DataFrame.append": """
        import pandas as pd
        frame = pd.DataFrame({"a": [1]}).append({"a": 2}, ignore_index=True)
        assert frame.to_dict() == {"a": {0: 1, 1: 2}}
    """,
    "sklearn.metrics.mean_squared_error(squared=)": METRICS + "assert error([0], [3], squared=False) == 3",
    "KFold with its older arguments": FOLDS
    + "assert first(KFold(3, random_state=1)) == [0, 1, 2]\n"
    + "assert first(KFold(3, True, 1)) == first(KFold(3, shuffle=True, random_state=1)) != [0, 1, 2]",
    "OneHotEncoder(sparse=)": """
        from sklearn.preprocessing import OneHotEncoder
        assert OneHotEncoder(sparse=False).fit_transform([[4], [5]]).tolist() == [[1, 0], [0, 1]]
    """,
    "yaml.load with no Loader": """
        import yaml
        assert yaml.load("a: [1]") == {"a": [1]}
        with raises(yaml.YAMLError):
            yaml.load("!!python/object/apply:os.getcwd []")
    """,
    "matplotlib's seaborn styles": """
        import matplotlib.style
        matplotlib.style.use("seaborn-whitegrid")
        assert matplotlib.rcParams["axes.grid"]
    """,
    "numpy's statistics of rows that differ in length": (
        "rows = [[1, np.ones(2)], [3, np.zeros(2)]]\n"
        "assert np.mean(rows, axis=0)[0] == 2 and np.var(rows, axis=0)[1].tolist() == [0.25] * 2"
    ),
    "torch.arange into a parameter, which it freezes": (
        "assert torch.arange(1, 3, out=torch.nn.Parameter(torch.zeros(2))).mul_(2).tolist() == [2, 4]"
    ),
    "random.sample of a set": "import random; assert sorted(random.sample({1, 2}, 2)) == [1, 2]",
    "an attention module with no batch_first": (
        "layer = torch.nn.TransformerEncoderLayer(2, 1); layer.self_attn = torch.nn.Identity()\n"
        "assert len(torch.nn.TransformerEncoder(layer, 2).layers) == 2"
    ),
}


@pytest.mark.parametrize("name", REPAIRS)
def test_a_repair_gives_the_old_result_and_is_named(repaired, name):
    assert repaired(REPAIRS[name]).acted == [name]


def test_a_module_that_has_moved(repaired):
    outcome = repaired("""
        from scipy.sparse.linalg.eigen.arpack import eigsh
        assert np.isclose(eigsh(np.diag([1.0, 2, 5]), 1)[0], 5)
    """)
    assert "scipy.sparse.linalg.eigen.arpack" in outcome.acted


def test_current_code_needs_no_repair_and_keeps_its_errors(repaired):
    outcome = repaired(
        METRICS + FOLDS + GRAPH + SCHEDULER + ")",
        """
        import pandas, yaml
        assert error([0], [3]) == 9 and first(KFold(3)) == [0, 1, 2]
        assert yaml.load("1", yaml.SafeLoader) == 1
        assert torch.ones(1).masked_fill(torch.tensor([True]), 5) == 5
        with raises(AttributeError):
            np.no_such_name
        with raises(ValueError):
            np.array([[1, 2], [3]], dtype=float)
        """,
    )
    assert outcome.acted == []
