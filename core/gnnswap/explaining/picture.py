"""A graph coloured by importance: labelled boxes if it is small, else dots with the extremes named."""

from string import ascii_lowercase, ascii_uppercase
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, Rectangle
from matplotlib.path import Path

from gnnswap.explaining.layout import Layout, lay_out, lay_out_stages
from gnnswap.insights import ShownGraph
from gnnswap.text import terminal_text

MOST_BOXES = 40
_NAMED = 10
_KEY_INCHES = 3.2
_BOX_INCHES = (1.75, 0.62)
_DOT_INCHES = 0.17
_MARGIN_INCHES = (1.1, 0.75, 0.85)  # at the sides, above and below
_LEAST_INCHES, _MOST_INCHES = 9.0, 24.0
_UNSCORED, _BAND = "#d9d9d9", "#f1f1f1"


def draw_graph(graph: ShownGraph, title: str) -> Figure:
    scores = np.array([np.nan if node.importance is None else node.importance for node in graph.nodes])
    scored = scores[~np.isnan(scores)]
    low, high = (scored.min(), scored.max()) if len(scored) else (0, 1)
    colours = ScalarMappable(Normalize(low, high), colormaps["viridis"].with_extremes(bad=_UNSCORED))
    figure = (_boxes if len(scores) <= MOST_BOXES else _dots)(graph, scores, colours)
    width, height = figure.get_size_inches()
    heading = f"{_plain(title, 110)}\ngraph {_plain(graph.id, 50)}, {len(scores):,} nodes"
    if len(scored) < len(scores):
        heading += "; grey ones have no score"
    figure.text(0.5, 1 - 0.15 / height, heading, ha="center", va="top", fontsize=10, parse_math=False)
    bar = figure.add_axes((0.5 - 2 / width, 0.5 / height, 4 / width, 0.12 / height))
    figure.colorbar(colours, bar, orientation="horizontal")
    bar.set_xlabel(_plain(graph.measure, 100), fontsize=9, parse_math=False)
    bar.tick_params(labelsize=8)
    return figure


def _boxes(graph: ShownGraph, scores: np.ndarray, colours: ScalarMappable) -> Figure:
    points = _layout(graph, 5, _BOX_INCHES[0] / _BOX_INCHES[1]).points
    figure, axes, _ = _canvas(points, _BOX_INCHES, 0)
    boxes = []
    for node, point, fill in zip(graph.nodes, points, colours.to_rgba(scores), strict=True):
        text = axes.text(
            point[0],
            point[1],
            f"{_plain(node.name, 20)}\n{_plain(node.label, 20)}".strip(),
            ha="center",
            va="center",
            fontsize=8.5,
            color="black" if fill[:3] @ (0.3, 0.6, 0.1) > 0.5 else "white",
            bbox={"boxstyle": "round,pad=0.4", "facecolor": fill, "linewidth": 0},
            parse_math=False,
        )
        boxes.append(text.get_bbox_patch())
    stages = _stages(graph)
    _shade_stages(axes, stages, points)
    for source, target in graph.edges:
        if stages and stages[source] != stages[target] and _in_next_row(points, source, target):
            axes.add_patch(_step_down(points[source], points[target]))
            continue
        axes.add_patch(
            FancyArrowPatch(
                tuple(points[source]),
                tuple(points[target]),
                patchA=boxes[source],
                patchB=boxes[target],
                arrowstyle="-|>",
                connectionstyle=f"arc3,rad={_bend(points, source, target)}",
                mutation_scale=11,
                color="#555555",
                clip_on=False,
                zorder=4,  # after the boxes, whose sizes are known only once they are drawn
            )
        )
    return figure


def _stages(graph: ShownGraph) -> list[str]:
    stages = [node.stage for node in graph.nodes]
    return stages if all(stages) else []


def _layout(graph: ShownGraph, least_columns: int, cell_aspect: float) -> Layout:
    if stages := _stages(graph):
        return lay_out_stages(stages, graph.edges, least_columns, cell_aspect)
    return lay_out(len(graph.nodes), graph.edges, least_columns, cell_aspect)


def _shade_stages(axes: Axes, stages: list[str], points: np.ndarray) -> None:
    width = points[:, 0].max() + 1
    for stage in dict.fromkeys(stages):
        heights = points[np.array(stages) == stage, 1]
        corner, height = (-0.5, heights.min() - 0.5), np.ptp(heights) + 1
        axes.add_patch(Rectangle(corner, width, height, color=_BAND, lw=0, zorder=0))
        middle = (-0.5, corner[1] + height / 2)
        style: dict[str, Any] = {"ha": "right", "va": "center", "fontsize": 8.5, "parse_math": False}
        axes.annotate(_plain(stage, 14), middle, (-16, 0), textcoords="offset points", **style)


def _in_next_row(points: np.ndarray, source: int, target: int) -> bool:
    top, bottom = points[source, 1], points[target, 1]
    return top < bottom and not ((top < points[:, 1]) & (points[:, 1] < bottom)).any()


def _step_down(start: np.ndarray, end: np.ndarray) -> FancyArrowPatch:
    """An arrow from one stage to the next, through the gap between them."""
    gap = (start[1] + end[1]) / 2
    corners = [(start[0], start[1] + 0.33), (start[0], gap), (end[0], gap), (end[0], end[1] - 0.33)]
    return FancyArrowPatch(path=Path(corners), arrowstyle="-|>", mutation_scale=11, color="#555555")


def _bend(points: np.ndarray, source: int, target: int) -> float:
    """The slightest arc that keeps an edge clear of the other boxes, or else the one that hits fewest."""
    inches = points * _BOX_INCHES * (1, -1)
    start, end, others = inches[source], inches[target], np.delete(inches, [source, target], axis=0)
    t = np.linspace(0, 1, 40)[:, None]

    def hits(bend: float) -> int:
        control = (start + end) / 2 + bend * (end - start)[::-1] * (1, -1)  # as matplotlib's arc3 has it
        curve = (1 - t) ** 2 * start + 2 * t * (1 - t) * control + t**2 * end
        return int((np.abs(curve[:, None] - others) < np.multiply(_BOX_INCHES, 0.38)).all(2).sum())

    return min((0, 0.08, -0.08, 0.16, -0.16, 0.24, -0.24, 0.32, -0.32), key=hits)


def _dots(graph: ShownGraph, scores: np.ndarray, colours: ScalarMappable) -> Figure:
    layout = _layout(graph, 40, 1)
    points, edges = layout.points, np.array(graph.edges, int).reshape(-1, 2)
    figure, axes, scale = _canvas(points, (_DOT_INCHES, _DOT_INCHES), _KEY_INCHES)
    segments: Any = points[edges]
    far = np.ptp(segments, axis=1).max(1, initial=0) > 8
    axes.add_collection(LineCollection(segments[far], colors="#000000", alpha=0.08, linewidths=0.5))
    axes.add_collection(LineCollection(segments[~far], colors="#999999", linewidths=0.6))
    diameter = 72 * _DOT_INCHES * scale * np.where(np.isnan(scores), 0.35, 0.75)
    axes.scatter(points[:, 0], points[:, 1], diameter**2, colours.to_rgba(scores), linewidths=0, zorder=3)
    _shade_stages(axes, _stages(graph), points)
    for row in np.unique(layout.rows):
        middle = points[layout.rows == row, 1].mean()
        axes.text(
            points[:, 0].max() + 1.2 if row % 2 else -1.2,
            middle,
            "←" if row % 2 else "→",
            ha="center",
            va="center",
        )
    _name_extremes(figure, axes, graph, points, np.argsort(-scores)[: np.count_nonzero(~np.isnan(scores))])
    return figure


def _name_extremes(
    figure: Figure, axes: Axes, graph: ShownGraph, points: np.ndarray, ranked: np.ndarray
) -> None:
    highest, lowest = ranked[:_NAMED], ranked[_NAMED:][::-1][:_NAMED]
    tag = {"boxstyle": "circle,pad=0.12", "facecolor": "white", "linewidth": 0.5}
    lines = []
    for heading, marks, nodes in (("Highest", ascii_uppercase, highest), ("Lowest", ascii_lowercase, lowest)):
        lines.append(heading)
        for mark, index in zip(marks, nodes, strict=False):
            node = graph.nodes[index]
            axes.annotate(
                mark, points[index], (3, 4), textcoords="offset points", fontsize=7, bbox=tag, zorder=5
            )
            lines.append(
                f"  {mark} {node.importance:+9.3g}  {_plain(node.label, 16):16}  {_plain(node.name, 90)}"
            )
    top = axes.get_position().y0 - 0.15 / figure.get_figheight()
    figure.text(0.04, top, "\n".join(lines), va="top", fontsize=8, family="monospace", parse_math=False)


def _canvas(points: np.ndarray, cell: tuple[float, float], key_inches: float) -> tuple[Figure, Axes, float]:
    """A figure on which one unit is `cell` inches, times the scale that keeps it to a page's size."""
    side, above, below = _MARGIN_INCHES
    extent = (points.max(0) + 1) * cell
    scale = min(1.0, _MOST_INCHES / extent.max())
    wide, high = extent * scale
    width, height = max(wide + 2 * side, _LEAST_INCHES), high + above + below + key_inches
    figure = Figure((width, height))
    axes = figure.add_axes(
        ((1 - wide / width) / 2, (below + key_inches) / height, wide / width, high / height)
    )
    axes.set(xlim=(-0.5, points[:, 0].max() + 0.5), ylim=(points[:, 1].max() + 0.5, -0.5))
    axes.set_axis_off()
    return figure, axes, scale


def _plain(text: str, length: int) -> str:
    """One line. A long name keeps both ends, as paths differ in either."""
    text = terminal_text(text).replace("\n", " ")
    return text if len(text) <= length else f"{text[: length // 2]}…{text[1 - length // 2 :]}"
