import pytest
import torch
from scipy.spatial.distance import cdist
from torch import tensor

from gnnswap.compat import neighbours
from gnnswap.errors import GnnswapError

BATCH_X, BATCH_Y = tensor([0] * 7 + [2] * 2), tensor([0, 0, 0, 1, 2])
LINE = tensor([0.0, 1, 3, 7])
ROW, COL = tensor([1, 0, 0, 1]), tensor([2, 1, 3, 0])


def candidates(x, y, batched, metric="euclidean"):
    """For each point of y, the distance and position of each point of x in its example."""
    return [
        [(gap, j) for j, gap in enumerate(gaps) if not batched or BATCH_X[j] == BATCH_Y[i]]
        for i, gaps in enumerate(cdist(y, x, metric))
    ]


@pytest.mark.parametrize("batched", [False, True])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_knn(batched, metric, monkeypatch):
    monkeypatch.setattr(neighbours, "_CHUNK", 2)
    x, y = torch.randn(9, 3), torch.randn(5, 3)
    found = neighbours.knn(x, y, 3, *(BATCH_X, BATCH_Y) * batched, cosine=metric == "cosine")
    near = candidates(x, y, batched, metric)
    assert found.T.tolist() == [[i, j] for i, row in enumerate(near) for _, j in sorted(row)[:3]]


@pytest.mark.parametrize("batched", [False, True])
@pytest.mark.parametrize("most", [2, 32])
def test_radius(batched, most):
    x, y = torch.randn(9, 3) + 1000, torch.randn(5, 3) + 1000
    found = neighbours.radius(x, y, 2.5, *(BATCH_X, BATCH_Y) * batched, max_num_neighbors=most)
    near = [[j for gap, j in row if gap < 2.5] for row in candidates(x, y, batched)]
    assert found.T.tolist() == [[i, j] for i, row in enumerate(near) for j in row[:most]]


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (lambda: neighbours.knn_graph(LINE, 1), [[1, 0, 1, 2], [0, 1, 2, 3]]),
        (lambda: neighbours.knn_graph(LINE, 1, flow="target_to_source"), [[0, 1, 2, 3], [1, 0, 1, 2]]),
        (lambda: neighbours.knn_graph(LINE, 1, loop=True), [[0, 1, 2, 3]] * 2),
        (lambda: neighbours.knn_graph(LINE, 5, tensor([0, 0, 1, 1])), [[1, 0, 3, 2], [0, 1, 2, 3]]),
        (lambda: neighbours.knn_graph(torch.ones(0, 3), 2), [[], []]),
        (lambda: neighbours.radius_graph(LINE, 2), [[1, 0], [0, 1]]),
        (lambda: neighbours.radius_graph(LINE[:2], 2, loop=True), [[0, 1, 0, 1], [0, 0, 1, 1]]),
        (lambda: neighbours.nearest(LINE, tensor([6.0, 1])), [1, 1, 1, 0]),
        (
            lambda: neighbours.nearest(LINE, tensor([6.0, 1]), tensor([0, 0, 1, 1]), tensor([0, 1])),
            [0, 0, 1, 1],
        ),
        (lambda: neighbours.fps(LINE, random_start=False), [0, 3]),
        (lambda: neighbours.fps(src=LINE, ratio=1.0, random_start=False), [0, 3, 2, 1]),
        (lambda: neighbours.fps(LINE, tensor([0, 0, 0, 1]), 0.5, False), [0, 2, 3]),
        (lambda: neighbours.fps(LINE, tensor([0, 0, 1, 1]), tensor([0.5, 1]), False), [0, 2, 3]),
        (lambda: neighbours.random_walk(ROW[:0], COL[:0], tensor([1]), 2), [[1, 1, 1]]),
    ],
)
def test_points_on_a_line(call, expected):
    assert call().tolist() == expected


def test_fps_counts_in_single_precision_and_starts_anywhere():
    assert len(neighbours.fps(torch.randn(100, 2), ratio=0.07)) == 7
    assert {int(neighbours.fps(LINE)[0]) for _ in range(40)} == {0, 1, 2, 3}


def test_walks_take_each_edge_equally_often_and_stay_at_a_dead_end():
    walks, counts = neighbours.random_walk(ROW, COL, tensor([0] * 4000), 2).unique(dim=0, return_counts=True)
    assert walks.tolist() == [[0, 1, 0], [0, 1, 2], [0, 3, 3]]
    assert (counts / 4000).tolist() == pytest.approx([0.25, 0.25, 0.5], abs=0.03)


@pytest.mark.parametrize(
    ("weight", "matchings"),
    [(None, {(0, 0, 2, 2, 4), (0, 1, 1, 3, 4)}), (tensor([5, 1, 5, 5, 1, 5, 9]), {(0, 0, 2, 2, 4)})],
)
def test_graclus_on_a_path_with_a_loop_and_a_lone_node(weight, matchings):
    row, col = tensor([0, 1, 2, 1, 2, 3, 1]), tensor([1, 2, 3, 0, 1, 2, 1])
    assert {tuple(neighbours.graclus_cluster(row, col, weight, 5).tolist()) for _ in range(40)} == matchings


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (
            lambda: neighbours.nearest(LINE, LINE, tensor([0, 0, 1, 1]), tensor([1] * 4)),
            ValueError,
            "none in y",
        ),
        (lambda: neighbours.knn(LINE, LINE, 1, tensor([0, 0, 1, 1])), ValueError, "both"),
        (lambda: neighbours.knn_graph(LINE, 1, tensor([0, 0])), ValueError, "4 points"),
        (lambda: neighbours.knn_graph(LINE, 1, flow="up"), ValueError, "flow"),
        (lambda: neighbours.random_walk(ROW, COL, ROW, 2, p=2), GnnswapError, "unbiased"),
        (lambda: neighbours.members()["__getattr__"]("grid_cluster")(), GnnswapError, "grid_cluster"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize(
    ("name", "call", "expected"),
    [
        ("knn_graph", "pyg.nn.knn_graph(x, k=1)", [[1, 0, 1, 2], [0, 1, 2, 3]]),
        ("radius_graph", "pyg.nn.pool.radius_graph(x, r=1.5)", [[1, 0], [0, 1]]),
        (
            "radius_graph",
            "pyg.transforms.RadiusGraph(1.5)(pyg.data.Data(pos=x)).edge_index",
            [[1, 0], [0, 1]],
        ),
        ("fps", "pyg.nn.fps(x=x, ratio=0.75, random_start=False)", [0, 3, 2]),
        ("graclus", "pyg.nn.graclus(torch.tensor([[1, 2], [2, 1]]), num_nodes=4)", [0, 1, 1, 3]),
    ],
)
def test_through_pyg(repaired, name, call, expected):
    outcome = repaired("x = torch.tensor([[0.0], [1], [3], [7]])", f"assert {call}.tolist() == {expected}")
    assert outcome.acted == [f"torch_geometric.nn.{name}"]
