import pytest

from gnnswap.data.graphs import Dataset, Graph
from gnnswap.data.sets import nb101, nb201
from gnnswap.data.user.cells import SPACES

POOL = ["input", "maxpool3x3", "output"]
NONE = ["input", *["none"] * 6, "output"]
SKIPS = [(node, node + 2) for node in range(5)]


@pytest.mark.parametrize(
    ("family", "labels", "edges", "holds"),
    [
        ("nb201", NONE, nb201.EDGES[::-1], True),
        ("nb201", NONE, nb201.EDGES[1:], False),
        ("nb201", [*NONE[:6], "input", "output"], nb201.EDGES, False),
        ("nb101", POOL, [(0, 1), (1, 2), (0, 2)], True),
        ("nb101", POOL, [(0, 1), (0, 2)], False),
        ("nb101", POOL, [(0, 1), (1, 2), (1, 1)], False),
        ("nb101", POOL[::-1], [(0, 1), (1, 2)], False),
        ("nb101", ["input", *POOL[1:2] * 6, "output"], [(n, n + 1) for n in range(7)], False),
        ("nb101", ["input", *POOL[1:2] * 5, "output"], [(n, n + 1) for n in range(6)] + SKIPS, False),
    ],
)
def test_only_real_cells_belong(family, labels, edges, holds):
    assert SPACES[family].holds(Dataset.from_graphs([Graph("g", edges, labels)])[0]) is holds


@pytest.mark.data("nb101-sample")
def test_the_benchmarks_own_cells_belong(settings):
    assert all(map(SPACES["nb101"].holds, nb101.load_sample(["test_accuracy"], settings)))
