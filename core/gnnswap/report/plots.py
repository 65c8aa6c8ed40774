"""The drawing of each figure. Shape or text repeats whatever colour says."""

import itertools
import textwrap
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, NullLocator
from matplotlib.transforms import Bbox

from gnnswap.analysis.findings import Findings
from gnnswap.analysis.protocol import recipe_changes
from gnnswap.analysis.scores import ScoreRow
from gnnswap.analysis.statistics import Estimate, pareto_front, ranks
from gnnswap.analysis.verdicts import Verdict
from gnnswap.text import one_line

# Okabe and Ito's palette for colour-blind readers, less the yellow, which is faint on white.
_PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
_BLUE, _VERMILION = _PALETTE[:2]
_INK, _GREY = "#222222", "#767676"
_MARKERS = "osD^vPX"
_DASHES = ("--", ":", "-.")
_NOTES = (
    ("symmetrised", "symmetrised"),
    ("seam", "other seam"),
    ("params_unmatched", "size unmatched"),
    ("failed", "lost seeds"),
    ("undefined", "lost seeds"),
)
_WIDTH = 5.0
_LONGEST_NAME = 30
_MOST_LABELS = 6
"""More points than this get numbers and a key, as names among them could be read for the wrong one."""
_WIDE_RANGE = 8
"""Latencies that span more than this factor get a log axis."""


def heat_map(tasks: Sequence[Findings]) -> Figure:
    """Colour is the rank within a task, as the tasks' scores have no common scale."""
    places = [_places(found) for found in tasks]
    names = {name for found in tasks for name in found.rows}
    layers = sorted(names, key=lambda n: (np.mean([p[n] for p in places if n in p] or [2]), n))
    labels = [_wrapped(_title(found), 30) for found in tasks]
    row_height = 0.12 + 0.16 * max(label.count("\n") + 1 for label in labels)
    size = (3.2 + 0.72 * len(layers), 1.5 + row_height * len(tasks))
    axes = _axes(f"Mean {tasks[0].metric}", size)
    shades = [[place.get(name, np.nan) for name in layers] for place in places]
    mesh = axes.pcolormesh(shades, cmap=colormaps["cividis_r"], vmin=0, vmax=1, edgecolors="white", lw=1)
    for y, (found, place) in enumerate(zip(tasks, places, strict=True)):
        for x, name in enumerate(layers):
            if row := found.rows.get(name):
                text = "no score" if row.adjusted_mean is None else found.precision.plain(row.adjusted_mean)
                colour = "white" if place.get(name, 0) > 0.5 else "black"
                text += _sign(found, name) + ("*" if row.lost else "")
                axes.text(x + 0.5, y + 0.5, text, ha="center", va="center", color=colour, size=8)
    axes.set_xticks(np.arange(len(layers)) + 0.5, [_layer_name(name, tasks) for name in layers])
    for label in axes.get_xticklabels():
        label.set(rotation=30, ha="right", rotation_mode="anchor")
    axes.set_yticks(np.arange(len(tasks)) + 0.5, labels)
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    height = row_height * len(tasks)
    bar = axes.figure.colorbar(mesh, ax=axes, shrink=min(1, 1.5 / height), aspect=min(height, 1.5) / 0.1)
    bar.set_ticks([0, 1], labels=["first", "last"])
    bar.ax.invert_yaxis()
    return _figure(axes)


def intervals(found: Findings) -> Figure:
    """Scores and, beside them, the paired differences on which the verdicts rest."""
    layers = [row for row in found.rows.values() if row.score]
    rows = [*layers, *(row for row in found.no_gnn if row.score)]
    baseline = found.baseline if found.baseline and found.baseline.score and len(rows) > 1 else None
    figure = Figure((_WIDTH + (0.8 if baseline else 0), 1.3 + 0.3 * len(rows)), layout="constrained")
    figure.suptitle(_wrapped(_title(found), 60))
    panels = figure.subplots(1, 2 if baseline else 1, sharey=True, squeeze=False)[0]
    rings = []
    for y, row in enumerate(rows):
        assert row.score
        colour, marker = _look(found, row)
        _interval(panels[0], y, row.score, list(row.scores.values()), colour, marker)
        if (untuned := _drop_in_mean(found, row)) is not None:
            rings = panels[0].plot(
                untuned, y - 0.1, "o", color=_GREY, mfc="none", ms=10, label="drop-in (not tuned)"
            )
        if baseline and row is not baseline and (test := row.against(baseline)):
            gaps = [score - baseline.scores[d] for d, score in row.scores.items() if d in baseline.scores]
            _interval(panels[1], y, test.difference, gaps, colour, marker)
    panels[0].set_yticks(range(len(rows)), [_row_name(found, row) for row in rows])
    panels[0].set(xlabel=one_line(str(found.metric)).replace(" (", "\n("), ylim=(len(rows) - 0.4, -0.6))
    if baseline:
        panels[1].axvline(0, color=_INK, lw=0.8)
        panels[1].set_xlabel(_wrapped(f"paired difference from {_name(baseline.name)}", 24))
    for panel in panels:
        panel.xaxis.set_major_locator(MaxNLocator(3))
        panel.grid(axis="x")
        panel.tick_params(axis="y", length=0)
    if rings:
        figure.legend(handles=rings, loc="outside lower left")
    return figure


def _drop_in_mean(found: Findings, row: ScoreRow) -> float | None:
    """Only if it is over all the row's seeds, so that the distance between the two is the gain."""
    drop_in = found.drop_ins.get(row.name) if found.rows.get(row.name) is row else None
    paired = drop_in and drop_in.gain and drop_in.gain.n == len(row.scores)
    return drop_in.score.mean if paired and drop_in and drop_in.score else None


def latency(found: Findings, rows: Sequence[ScoreRow]) -> Figure:
    """`rows` have a score and a latency."""
    costs = [row.costs.latency_ms_per_graph or 0.0 for row in rows]
    scores = [replace(row.score, mean=row.adjusted_mean or 0.0) for row in rows if row.score]
    front = pareto_front(costs, [found.metric.merit(score.mean) for score in scores])
    crowded = len(rows) > _MOST_LABELS
    size = (_WIDTH + 1.2, max(3.8, 1.2 + 0.19 * len(rows))) if crowded else (_WIDTH, 3.5)
    axes = _axes(_title(found), size)
    path = [costs[i] for i in front], [scores[i].mean for i in front]
    lines = axes.step(*path, where="post", color=_BLUE, lw=1.2, label="Pareto front of the means")
    points = [(cost, score.mean) for cost, score in zip(costs, scores, strict=True)]
    for index, (point, score) in enumerate(zip(points, scores, strict=True)):
        colour, face, ink = (_BLUE, _BLUE, "white") if index in front else (_GREY, "white", _INK)
        axes.errorbar(*point, score.margin, fmt="none", color=colour, elinewidth=0.6, zorder=1)
        axes.plot(*point, "o", color=colour, mfc=face, ms=10.5 if crowded else 6)
        if crowded:
            axes.text(*point, str(index + 1), color=ink, size=6.5, ha="center", va="center_baseline")
    for row, dashes in zip(found.no_gnn, itertools.cycle(_DASHES), strict=False):
        if row.score:
            label = _row_name(found, row)
            lines.append(axes.axhline(row.score.mean, color=_GREY, ls=dashes, lw=1, label=label, zorder=0))
    if max(costs) > _WIDE_RANGE * min(costs):
        axes.set_xscale("log")
        axes.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_formatter=NullFormatter())
        axes.xaxis.set_major_formatter("{x:g}")
    axes.margins(x=0.06 if crowded else 0.2, y=0.08)
    axes.set(xlabel="latency (ms per graph)", ylabel=_wrapped(str(found.metric), 40))
    figure, names = _figure(axes), [_row_name(found, row) for row in rows]
    figure.legend(handles=lines, loc="outside lower center", ncols=3, columnspacing=1)
    if crowded:
        key = "\n".join(f"{number}  {name}" for number, name in enumerate(names, start=1))
        axes.text(1.02, 1, key, transform=axes.transAxes, size=8, va="top", linespacing=1.5)
    else:
        _label_points(axes, names, points)
    return figure


def predictions(found: Findings, run: str, true: np.ndarray, predicted: np.ndarray) -> Figure:
    axes = _axes(_title(found), (_WIDTH, 3.9))
    axes.set_title(_wrapped(run, 60), size=9)
    opacity = float(np.clip(30 / np.sqrt(len(true)), 0.05, 0.8))
    size = 2 if len(true) > 1000 else 4
    axes.plot(true, predicted, "o", ms=size, mew=0, alpha=opacity, color=_BLUE, rasterized=True)
    centre = float(np.median(true))
    axes.axline((centre, centre), slope=1, color=_INK, lw=0.8, ls="--")
    target, labels = _name(found.task.setting["train_target"]), _name(found.task.example.data.labels)
    axes.set(xlabel=f"{target} ({labels} labels)", ylabel="predicted")
    return _figure(axes)


def learning_curves(title: str, tasks: Sequence[tuple[float, Findings]]) -> Figure:
    """`tasks` come with their numbers of training graphs, in rising order."""
    curves: dict[tuple[bool, str], list[tuple[float, Estimate]]] = {}
    for size, found in reversed(tasks):
        for no_gnn, rows in enumerate((found.rows.values(), found.no_gnn)):
            for row in rows:
                if row.score:
                    curves.setdefault((bool(no_gnn), row.name), []).append((size, row.score))
    axes = _axes(title, (_WIDTH + 0.8, max(3.6, 0.9 + 0.2 * len(curves))))
    looks, dashes = zip(itertools.cycle(_PALETTE), itertools.cycle(_MARKERS)), itertools.cycle(_DASHES)
    lines = []
    for (no_gnn, _), points in curves.items():
        colour, marker = (_GREY, "") if no_gnn else next(looks)
        sizes, means = [size for size, _ in points], [score.mean for _, score in points]
        style = next(dashes) if no_gnn else "-"
        lines += axes.plot(sizes, means, color=colour, marker=marker, ls=style, ms=4.5, lw=1.2)
        margins = [score.margin or 0.0 for _, score in points]
        axes.errorbar(sizes, means, margins, fmt="none", ecolor=colour, elinewidth=0.6, alpha=0.6)
    axes.set_xscale("log")
    ticks = sorted({size for size, _ in tasks})
    axes.set_xticks(ticks, [f"{size:,.0f}" for size in ticks])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set(xlabel="training graphs", ylabel=_wrapped(str(tasks[0][1].metric), 40))
    founds = [found for _, found in tasks]
    names = [f"{_name(name)} (no GNN)" if context else _layer_name(name, founds) for context, name in curves]
    axes.figure.legend(lines, names, loc="outside right center")
    return _figure(axes)


def _title(found: Findings) -> str:
    """A figure travels without the report's notes, so its title has the settings that were changed."""
    changes = [change.partition(" (not ")[0] for change in recipe_changes(found.task) or ()]
    name, bracket, labels = (
        found.task.name.rpartition(" (")
        if found.task.name.endswith(" labels)")
        else (found.task.name, "", "")
    )
    return ", ".join([name, *(change for change in changes if change not in name)]) + bracket + labels


def _axes(title: str, size: tuple[float, float]) -> Axes:
    figure = Figure(size, layout="constrained")
    figure.suptitle(_wrapped(title, 60))
    return figure.add_subplot()


def _figure(axes: Axes) -> Figure:
    assert isinstance(axes.figure, Figure)
    return axes.figure


def _interval(axes: Axes, y: int, mean: Estimate, seeds: Sequence[float], colour: str, marker: str) -> None:
    axes.errorbar(mean.mean, y - 0.1, xerr=mean.margin, fmt=marker, color=colour, ms=5.5, elinewidth=1.5)
    axes.plot(seeds, [y + 0.22] * len(seeds), "|", color=colour, ms=4.5, mew=0.9, alpha=0.8)


def _label_points(axes: Axes, names: Sequence[str], points: Sequence[tuple[float, float]]) -> None:
    """Each name goes to the nearest place that is free of the points and of the names before it."""
    _figure(axes).draw_without_rendering()
    pixels = axes.transData.transform(points)
    taken: list[Bbox] = []
    for name, point in zip(names, points, strict=True):
        label = axes.annotate(name, point, (0, 0), textcoords="offset points", size=8, va="center")
        label.set_in_layout(False)
        for rise, side in itertools.product((5, -6, 15, -16, 25, -26), (1, -1)):
            label.set(position=(5 * side, rise), ha="left" if side > 0 else "right")
            box = label.get_window_extent()
            inside = axes.bbox.x0 <= box.x0 and box.x1 <= axes.bbox.x1
            if inside and not box.count_overlaps(taken) and not box.padded(3).count_contains(pixels):
                break
        taken.append(box)
        if abs(rise) > 10:
            line = {"arrowstyle": "-", "color": _GREY, "lw": 0.5, "shrinkA": 0}
            axes.annotate("", point, (5 * side, rise), textcoords="offset points", arrowprops=line)


def _places(found: Findings) -> dict[str, float]:
    """From 0 for the first layer to 1 for the last."""
    means = {name: row.adjusted_mean for name, row in found.rows.items()}
    merits = {name: found.metric.merit(mean) for name, mean in means.items() if mean is not None}
    places = ranks(list(merits.values()))
    return {name: (place - 1) / max(len(merits) - 1, 1) for name, place in zip(merits, places, strict=True)}


def _sign(found: Findings, layer: str) -> str:
    verdict = found.versus[layer].verdict if layer in found.versus else Verdict.NONE
    return {Verdict.BETTER: "▲", Verdict.WORSE: "▼"}.get(verdict, "")


def _look(found: Findings, row: ScoreRow) -> tuple[str, str]:
    if found.rows.get(row.name) is not row:
        return _GREY, "D"
    if row is found.baseline:
        return _INK, "s"
    return {"▲": (_BLUE, "^"), "▼": (_VERMILION, "v")}.get(_sign(found, row.name), (_INK, "o"))


def _row_name(found: Findings, row: ScoreRow) -> str:
    if found.rows.get(row.name) is not row:
        return f"{_name(row.name)} (no GNN)"
    return _layer_name(row.name, [found])


def _layer_name(name: str, tasks: Sequence[Findings]) -> str:
    """A figure travels without the table's notes, so it carries the ones that change its meaning."""
    kinds = {caveat.kind for found in tasks for caveat in found.caveats if name in caveat.layers}
    notes = dict.fromkeys(word for kind, word in _NOTES if kind in kinds)
    return _name(name) + (f" ({', '.join(notes)})" if notes else "")


def _name(text: str) -> str:
    """Cut in the middle, as layers' options differ at the end."""
    text, half = one_line(text), _LONGEST_NAME // 2
    return text if len(text) <= _LONGEST_NAME else f"{text[: half - 1]}…{text[-half:]}"


def _wrapped(text: str, width: int) -> str:
    """The last line is always kept, as it says when labels are not real ones."""
    lines = textwrap.wrap(one_line(text), width)
    return "\n".join(lines if len(lines) <= 5 else [*lines[:2], "…", *lines[-2:]])
