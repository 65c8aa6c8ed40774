"""Where a picture puts each node: in columns along the data flow, folded into rows like a snake."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import networkx as nx
import numpy as np

_ASPECT = 1.5
_BETWEEN_STAGES = 1.6


@dataclass(frozen=True, eq=False)
class Layout:
    points: np.ndarray
    """[nodes, 2], with y downwards. No two are closer than 1."""
    rows: np.ndarray
    """The row of the snake that each node is in."""


def lay_out(nodes: int, edges: Sequence[tuple[int, int]], least_columns: int, cell_aspect: float) -> Layout:
    """`cell_aspect` is how many times wider than high a unit will be drawn."""
    graph = nx.DiGraph(list(edges))
    graph.add_nodes_from(range(nodes))
    columns = _columns(graph)
    most_lanes = max(4, math.isqrt(nodes))
    # A very wide generation is cut up, so that it cannot make one row taller than the page.
    columns = [
        column[start : start + most_lanes]
        for column in columns
        for start in range(0, len(column), most_lanes)
    ]
    per_row = least_columns
    while per_row < len(columns) and per_row * cell_aspect < _ASPECT * _height(columns, per_row):
        per_row += 1
    points, rows = np.zeros((nodes, 2)), np.zeros(nodes, int)
    top = 0.0
    for row, start in enumerate(range(0, len(columns), per_row)):
        band = columns[start : start + per_row]
        lanes = max(map(len, band))
        for step, column in enumerate(band):
            column.sort(key=lambda node: _pull(graph, node, points, rows, row))
            points[column, 0] = per_row - 1 - step if row % 2 else step
            points[column, 1] = top + (lanes - len(column)) / 2 + np.arange(len(column))
            rows[column] = row
        top += lanes + 0.5
    return Layout(points, rows)


def lay_out_stages(
    stages: Sequence[str], edges: Sequence[tuple[int, int]], least_columns: int, cell_aspect: float
) -> Layout:
    """`stages` names each node's. Each starts a new row, and runs from left to right under the last."""
    members = defaultdict(list)
    for node, stage in enumerate(stages):
        members[stage].append(node)
    points, rows = np.zeros((len(stages), 2)), np.zeros(len(stages), int)
    top, first_row = 0.0, 0
    for nodes in members.values():
        own = {node: index for index, node in enumerate(nodes)}
        inside = [(own[source], own[target]) for source, target in edges if source in own and target in own]
        part = lay_out(len(nodes), inside, least_columns, cell_aspect)
        points[nodes], rows[nodes] = part.points + np.array([0, top]), part.rows + first_row
        top = points[nodes, 1].max() + _BETWEEN_STAGES
        first_row = 2 * (rows[nodes].max() // 2 + 1)  # an even row runs to the right
    return Layout(points, rows)


def _columns(graph: nx.DiGraph) -> list[list[int]]:
    """Nodes by generation. Those on one cycle share a column."""
    dag = nx.condensation(graph)
    generations = list(nx.topological_generations(dag))
    level = {node: depth for depth, nodes in enumerate(generations) for node in nodes}
    # A side branch moves up to where it is used, or every input would crowd the first column.
    for node in reversed(list(level)):
        if dag.out_degree(node) >= max(1, dag.in_degree(node)):
            level[node] = min(level[successor] for successor in dag.successors(node)) - 1
    columns = defaultdict(list)
    for node, component in sorted(dag.graph["mapping"].items()):
        columns[level[component]].append(node)
    return [columns[depth] for depth in sorted(columns)]


def _height(columns: list[list[int]], per_row: int) -> float:
    return sum(
        max(map(len, columns[start : start + per_row])) + 0.5 for start in range(0, len(columns), per_row)
    )


def _pull(graph: nx.DiGraph, node: int, points: np.ndarray, rows: np.ndarray, row: int) -> float:
    """The mean height of a node's predecessors in its row. Sorting by it keeps edges from crossing."""
    heights = [points[other, 1] for other in graph.predecessors(node) if rows[other] == row]
    return float(np.mean(heights)) if heights else math.inf
