"""The drawing of each figure but the heat map. A marker or a name repeats whatever colour says."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from gnnswap.analysis.findings import Findings
from gnnswap.analysis.scores import ScoreRow
from gnnswap.analysis.statistics import Estimate, pareto_front
from gnnswap.analysis.verdicts import Verdict
from gnnswap.report.lettering import (
    adjustment_note,
    footnotes,
    marked_name,
    shortened,
    title_of,
    titled_figure,
    wrapped,
)
from gnnswap.report.looks import GREY, INK, Look, look_of, look_without_gnn
from gnnswap.report.marks import verdict_of
from gnnswap.report.names import layer_title, metric_with_direction, no_gnn_title
from gnnswap.text import one_line

_WIDTH = 5.0
_VERDICTS = {Verdict.BETTER: "▲ better", Verdict.WORSE: "▼ worse"}
_WIDE_RANGE = 8
"""Latencies that span more than this factor get a log axis."""
_BAR_INCHES = 0.055
"""Between the error bars of a learning curve."""


def intervals(found: Findings) -> Figure:
    """Scores and, beside them, the paired differences on which the verdicts rest."""
    rows = [row for row in (*found.rows.values(), *found.no_gnn) if row.score]
    baseline = found.baseline if found.baseline and found.baseline.score and len(rows) > 1 else None
    size = (_WIDTH + (1.2 if baseline else 0), 1.3 + 0.3 * len(rows))
    figure = titled_figure(title_of(found), size, footnotes([found]))
    panels = figure.subplots(1, 2 if baseline else 1, sharey=True, squeeze=False)[0]
    rings = []
    for y, row in enumerate(rows):
        assert row.score
        look = _look(found, row)
        _interval(panels[0], y, row.score, list(row.scores.values()), look)
        if (untuned := _drop_in_mean(found, row)) is not None:
            rings = panels[0].plot(
                untuned, y - 0.1, "o", color=GREY, mfc="none", ms=11, label="drop-in (not tuned)"
            )
        if baseline and row is not baseline and (test := row.against(baseline)):
            gaps = [score - baseline.scores[d] for d, score in row.scores.items() if d in baseline.scores]
            _interval(panels[1], y, test.difference, gaps, look)
            if _is_layer(found, row) and (verdict := verdict_of(found, row.name)) in _VERDICTS:
                beside = panels[1].get_yaxis_transform()
                panels[1].text(1.03, y, _VERDICTS[verdict], transform=beside, va="center", size=8)
    panels[0].set_yticks(range(len(rows)), [_row_name(found, row) for row in rows])
    panels[0].set(xlabel=_metric(found).replace(" (", "\n("), ylim=(len(rows) - 0.4, -0.6))
    if baseline:
        panels[1].axvline(0, color=INK, lw=0.8)
        name = shortened(layer_title(baseline.name, [found]))
        panels[1].set_xlabel(f"paired difference from\n{name}")
    for panel in panels:
        panel.xaxis.set_major_locator(MaxNLocator(3))
        panel.grid(axis="x")
        panel.tick_params(axis="y", length=0)
    if rings:
        panels[0].legend(handles=rings, loc="lower left", bbox_to_anchor=(0, 1), borderaxespad=0)
    return figure


def _drop_in_mean(found: Findings, row: ScoreRow) -> float | None:
    """Only if it is over all the row's seeds, so that the distance between the two is the gain."""
    drop_in = found.drop_ins.get(row.name) if _is_layer(found, row) else None
    paired = drop_in and drop_in.gain and drop_in.gain.n == len(row.scores)
    return drop_in.score.mean if paired and drop_in and drop_in.score else None


def _interval(axes: Axes, y: int, mean: Estimate, seeds: Sequence[float], look: Look) -> None:
    axes.errorbar(mean.mean, y - 0.1, xerr=mean.margin, fmt="none", color=look.colour, elinewidth=1.5)
    axes.plot(mean.mean, y - 0.1, **look.point(), zorder=3)
    axes.plot(seeds, [y + 0.25] * len(seeds), "|", color=look.colour, ms=4.5, mew=0.9, alpha=0.8)


def latency(found: Findings, rows: Sequence[ScoreRow]) -> Figure:
    """`rows` have a score and a latency.

    The intervals stand side by side in a panel of their own, as layers of equal latency would hide each
    other's. That panel is also the key to the markers.
    """
    rows = sorted(rows, key=lambda row: row.costs.latency_ms_per_graph or 0.0)
    costs = [row.costs.latency_ms_per_graph or 0.0 for row in rows]
    scores = [replace(row.score, mean=row.adjusted_mean or 0.0) for row in rows if row.score]
    names = [_row_name(found, row) for row in rows]
    strip = 0.4 + 0.2 * len(rows)
    size = (4.2 + strip, 3.4 + 0.06 * max(map(len, names)))
    adjusted = [f"{note} Its interval moves with it." for note in adjustment_note([found])]
    figure = titled_figure(title_of(found), size, [*footnotes([found]), *adjusted])
    axes, key = figure.subplots(1, 2, sharey=True, width_ratios=(3.4, strip))
    front = pareto_front(costs, [found.metric.merit(score.mean) for score in scores])
    path = [costs[i] for i in front], [scores[i].mean for i in front]
    lines = axes.step(*path, where="post", color=GREY, lw=1, label="Pareto front of the means")
    for place, (row, cost, score) in enumerate(zip(rows, costs, scores, strict=True)):
        look = look_of(row.name)
        axes.plot(cost, score.mean, **look.point())
        key.errorbar(place, score.mean, score.margin, fmt="none", color=look.colour, elinewidth=1.2)
        key.plot(place, score.mean, **look.point(), zorder=3)
    for row in found.no_gnn:
        if row.adjusted_mean is not None:
            style = {"color": GREY, "ls": look_without_gnn(row.name).dashes, "lw": 1, "zorder": 1}
            lines.append(axes.axhline(row.adjusted_mean, label=_row_name(found, row), **style))
            key.axhline(row.adjusted_mean, **style)
    if max(costs) > _WIDE_RANGE * min(costs):
        axes.set_xscale("log")
        axes.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_formatter=NullFormatter())
        axes.xaxis.set_major_formatter("{x:g}")
    else:
        axes.xaxis.set_major_locator(MaxNLocator(5))
    axes.margins(x=0.08)
    axes.set(xlabel="latency (ms per graph)", ylabel=wrapped(_metric(found), 34))
    axes.legend(handles=lines, loc="upper center", bbox_to_anchor=(0.5, -0.17), ncols=2, columnspacing=1)
    key.set_xticks(range(len(rows)), names, rotation=90, size=8)
    key.set_xlim(-0.7, len(rows) - 0.3)
    key.set_title("95% intervals", size=8)
    key.tick_params(axis="y", length=0)
    for panel in (axes, key):
        panel.grid(axis="y")
    return figure


def predictions(found: Findings, layer: str, run: str, true: np.ndarray, predicted: np.ndarray) -> Figure:
    figure = titled_figure(title_of(found), (_WIDTH, 3.9))
    axes = figure.add_subplot()
    axes.set_title(wrapped(f"{layer_title(layer, [found])}, {run}", 60), size=9)
    opacity = float(np.clip(30 / np.sqrt(len(true)), 0.05, 0.8))
    point = look_of(layer).point(2.5 if len(true) > 1000 else 4.5)
    point["markeredgewidth"] = 0.3
    axes.plot(true, predicted, ls="", alpha=opacity, rasterized=True, **point)
    centre = float(np.median(true))
    axes.axline((centre, centre), slope=1, color=INK, lw=0.8, ls="--")
    target, labels = map(shortened, (found.task.setting["train_target"], found.task.example.data.labels))
    axes.set(xlabel=f"{target} ({labels} labels)", ylabel="predicted")
    return figure


def learning_curves(title: str, tasks: Sequence[tuple[float, Findings]]) -> Figure:
    """`tasks` come with their numbers of training graphs, in rising order."""
    founds, sizes = [found for _, found in tasks], sorted({size for size, _ in tasks})
    curves: dict[tuple[bool, str], list[tuple[float, Estimate]]] = {}
    for size, found in reversed(tasks):
        for row in (*found.rows.values(), *found.no_gnn):
            if row.score:
                curves.setdefault((_is_layer(found, row), row.name), []).append((size, row.score))
    # In inches along the axis: logarithmic, but with room at each size for all the error bars.
    steps = np.diff(np.log(sizes))
    steps = np.maximum(3.2 * steps / (steps.sum() or 1), max(_BAR_INCHES * (len(curves) + 3), 0.5))
    places = dict(zip(sizes, np.cumsum([0, *steps]), strict=True))
    reach = _BAR_INCHES * len(curves) / 2 + 0.15
    notes = ["The points at each size are spread sideways, so that every 95% interval shows."]
    extent = (steps.sum() + 2 * reach + 2.4, max(3.6, 1.1 + 0.2 * len(curves)))
    figure = titled_figure(title, extent, [*notes, *footnotes(founds)])
    axes, lines, names = figure.add_subplot(), [], []
    for index, ((is_layer, name), points) in enumerate(curves.items()):
        look = look_of(name) if is_layer else look_without_gnn(name)
        xs = [places[size] + _BAR_INCHES * (index - (len(curves) - 1) / 2) for size, _ in points]
        means, margins = [score.mean for _, score in points], [score.margin or 0.0 for _, score in points]
        lines += axes.plot(xs, means, ls=look.dashes, lw=1, **look.point(5.5), zorder=3)
        axes.errorbar(xs, means, margins, fmt="none", ecolor=look.colour, elinewidth=1)
        names.append(marked_name(name, founds) if is_layer else shortened(no_gnn_title(name)))
    axes.set_xticks(list(places.values()), [f"{size:,.0f}" for size in sizes])
    axes.set(xlabel="training graphs", ylabel=wrapped(_metric(founds[0]), 40))
    axes.set_xlim(-reach, steps.sum() + reach)
    axes.legend(lines, names, loc="center left", bbox_to_anchor=(1, 0.5))
    return figure


def _is_layer(found: Findings, row: ScoreRow) -> bool:
    """A user's layer can have the name of a baseline with no GNN."""
    return found.rows.get(row.name) is row


def _look(found: Findings, row: ScoreRow) -> Look:
    return look_of(row.name) if _is_layer(found, row) else look_without_gnn(row.name)


def _row_name(found: Findings, row: ScoreRow) -> str:
    return marked_name(row.name, [found]) if _is_layer(found, row) else shortened(no_gnn_title(row.name))


def _metric(found: Findings) -> str:
    return one_line(metric_with_direction(found.metric))
