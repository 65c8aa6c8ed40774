import io
import itertools

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from gnnswap.explaining.layout import lay_out
from gnnswap.explaining.picture import draw_graph
from gnnswap.insights import NodeImportance, ShownGraph


def chain(nodes):
    return [(node, node + 1) for node in range(nodes - 1)]


@pytest.mark.parametrize(
    ("nodes", "edges"),
    [
        (1, []),
        (3, [(0, 1), (1, 2), (2, 0)]),
        (1316, chain(1316)),
        (900, [(node, 0) for node in range(1, 900)]),
    ],
    ids=["one node", "cycle", "long", "wide"],
)
def test_no_two_nodes_overlap_and_the_page_keeps_its_shape(nodes, edges):
    points = lay_out(nodes, edges, 5, 1).points
    assert pdist(points).min(initial=1) >= 1
    assert np.ptp(points, axis=0).max() <= 3 * np.sqrt(nodes)


def test_a_folded_chain_has_only_short_edges():
    points = lay_out(100, chain(100), 5, 1).points
    assert np.abs(np.diff(points, axis=0)).sum(1).max() <= 1.5


def test_a_small_graph_names_every_node_in_its_colour():
    nodes = [
        NodeImportance("low", "$\\frac{", -1),
        NodeImportance("high", "", 2),
        NodeImportance("none", "", None),
    ]
    figure = draw_graph(ShownGraph("$g^{$", nodes, chain(3), "$_$"), "$^$")
    figure.savefig(io.BytesIO())  # raises if any name is read as mathematics
    low, high, unscored = (text.get_bbox_patch().get_facecolor() for text in figure.axes[0].texts)
    assert sum(low) < sum(high)
    assert len(set(unscored[:3])) == 1


@pytest.mark.parametrize("depths", [(2, 4, 3, 1), (30, 70, 5)], ids=["boxes", "dots"])
def test_a_stage_shares_no_row_with_another_and_is_named(depths):
    stages = [f"stage {number}" for number, depth in enumerate(depths) for _ in range(depth)]
    nodes = [NodeImportance("", "", node, stage) for node, stage in enumerate(stages)]
    axes = draw_graph(ShownGraph("g", nodes, chain(len(nodes)), ""), "").axes[0]
    boxes = [text.get_position() for text in axes.texts[: len(nodes)]]
    points = np.array(axes.collections[-1].get_offsets() if axes.collections else boxes)
    parts = np.split(points, np.cumsum(depths)[:-1])
    assert all(upper[:, 1].max() < lower[:, 1].min() for upper, lower in itertools.pairwise(parts))
    assert [part[0, 0] for part in parts] == [0] * len(depths)
    assert set(stages) <= {text.get_text() for text in axes.texts}


def test_a_large_graph_names_its_extremes():
    nodes = [NodeImportance(f"n{node}.", "", node if node % 2 else None) for node in range(100)]
    text = "".join(text.get_text() for text in draw_graph(ShownGraph("g", nodes, chain(100), ""), "").texts)
    assert [name in text for name in ("n99.", "n1.", "n51.", "n98.")] == [True, True, False, False]
