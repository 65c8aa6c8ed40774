"""Insights as rows, for the terminal and for CSV files."""

from collections.abc import Sequence
from dataclasses import dataclass

from gnnswap.insights import Insights

Cell = str | int | float | None


@dataclass(frozen=True)
class InsightTable:
    name: str
    title: str
    header: tuple[str, ...]
    rows: Sequence[tuple[Cell, ...]]


def tables_of(insights: Insights, top: int | None = None) -> list[InsightTable]:
    """The parts that are there. With `top`, each long list is cut to its best rows."""
    tables = (
        InsightTable(
            "hops",
            "Rank correlation of embedding norm and label, on held-out graphs",
            ("hop", "spearman"),
            [(hop.hop, hop.spearman) for hop in insights.hops],
        ),
        _nodes(insights, top),
        _features(insights, top),
        _subgraphs(insights, top),
    )
    return [table for table in tables if table.rows]


def _nodes(insights: Insights, top: int | None) -> InsightTable:
    graph = insights.graph
    rows = [
        (index, node.name, node.label, node.importance)
        for index, node in enumerate(graph.nodes if graph else ())
        if node.importance is not None
    ]
    rows.sort(key=lambda row: -row[-1])
    title = f"Most important nodes of graph {graph.id}: {graph.measure}" if graph else ""
    return InsightTable("nodes", title, ("node", "name", "label", "importance"), rows[:top])


def _features(insights: Insights, top: int | None) -> InsightTable:
    groups: dict[tuple[str, str], list[tuple[Cell, ...]]] = {}
    # A feature's own row comes first, and is not one of its `top` values.
    for item in sorted(
        insights.features, key=lambda item: (item.measure, item.value is not None, -item.importance)
    ):
        row = (item.feature, item.value or "", item.importance, item.measure)
        groups.setdefault((item.measure, item.feature), []).append(row)
    rows = [row for rows in groups.values() for row in rows[: top and top + 1]]
    return InsightTable(
        "features", "Features, and their values", ("feature", "value", "importance", "measure"), rows
    )


def _subgraphs(insights: Insights, top: int | None) -> InsightTable:
    rows: list[tuple[Cell, ...]] = []
    for place in insights.subgraphs:
        scored = zip(place.variants, place.scores, strict=True)
        ranked = sorted(scored, key=lambda pair: pair[1], reverse=insights.higher_is_better)
        rows += [(place.place, rank, *pair) for rank, pair in enumerate(ranked[:top], 1)]
    total = sum(len(place.scores) for place in insights.subgraphs)
    title = f"Best of {total:,} subgraphs ({'higher' if insights.higher_is_better else 'lower'} is better)"
    return InsightTable("subgraphs", title, ("place", "rank", "variant", "score"), rows)
