"""The figure of tasks against layers, coloured by each layer's gain over the baseline."""

from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import PercentFormatter

from gnnswap.analysis.findings import Findings
from gnnswap.analysis.verdicts import Verdict
from gnnswap.layers.info import UPSTREAM
from gnnswap.metric_names import METRICS
from gnnswap.report.lettering import adjustment_note, footnotes, shortened, title_of, titled_figure, wrapped
from gnnswap.report.marks import layer_order, marks_when_adjusted, verdict_of
from gnnswap.report.names import layer_title, metric_title, metric_with_direction

_SIGNS = {Verdict.BETTER: "▲", Verdict.WORSE: "▼"}
_ABSOLUTE, _RELATIVE = (0.1, 0.5), (0.2, 1.0)
"""The least and the most gain that the deepest colour can stand for. The least keeps small gains pale."""
_COVERED = 0.9
"""The share of the cells that the scale covers, so that one ruined layer does not wash out the rest."""


def heat_map(tasks: Sequence[Findings]) -> Figure:
    """The tasks share a metric. One with units, such as an error, is coloured by its relative gain."""
    metric, layers = tasks[0].metric, layer_order(tasks)
    relative = not METRICS.get(metric.name)  # those of the core's for which higher is better have no units
    gains = np.array([[_gain(found, name, relative) for name in layers] for found in tasks])
    sizes = np.abs(gains[np.isfinite(gains) & (gains != 0)])
    reach = np.quantile(sizes, _COVERED, method="higher") if len(sizes) else 0
    limit = float(np.clip(reach, *(_RELATIVE if relative else _ABSOLUTE)))

    labels = [wrapped(title_of(found), 32) for found in tasks]
    row_height = 0.14 + 0.15 * max(label.count("\n") + 1 for label in labels)
    height = row_height * len(tasks)
    size = (3.6 + 0.72 * len(layers), 1.3 + max(height, 1.3))
    figure = titled_figure(f"Mean {metric_with_direction(metric)}", size, _notes(tasks, layers, gains))
    axes = figure.add_subplot()
    mesh = axes.pcolormesh(gains, cmap=colormaps["RdBu"], vmin=-limit, vmax=limit, edgecolors="white", lw=1)
    for y, found in enumerate(tasks):
        for x, name in enumerate(layers):
            if name in found.rows:
                ink = "white" if abs(gains[y, x]) > 0.6 * limit else "black"
                axes.text(x + 0.5, y + 0.5, _cell(found, name), ha="center", va="center", color=ink, size=8)
                if np.isnan(gains[y, x]):
                    axes.add_patch(Rectangle((x, y), 1, 1, fill=False, hatch="///", color="#cccccc", lw=0))
    names = [shortened(layer_title(name, tasks)) for name in layers]
    axes.set_xticks(np.arange(len(layers)) + 0.5, names, rotation=30, ha="right", rotation_mode="anchor")
    axes.set_yticks(np.arange(len(tasks)) + 0.5, labels)
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    shrink, ticks = min(1, 2.2 / height), PercentFormatter(1, 0) if relative else None
    bar = figure.colorbar(mesh, ax=axes, shrink=shrink, aspect=16, extend="both", format=ticks, pad=0.02)
    unit = "relative gain" if relative else f"gain in {shortened(metric_title(metric))}"
    bar.set_label(f"{unit}\nover {_baseline(tasks)}", size=8)
    bar.ax.tick_params(labelsize=8)
    return figure


def _gain(found: Findings, layer: str, relative: bool) -> float:
    """The paired difference that the verdict rests on, positive where the layer is better."""
    baseline = found.baseline
    if baseline is None or baseline.score is None or (relative and not baseline.score.mean):
        return np.nan
    if layer == baseline.name:
        return 0.0
    if layer not in found.versus or (difference := found.versus[layer].difference) is None:
        return np.nan
    return found.metric.merit(difference.mean) / (abs(baseline.score.mean) if relative else 1)


def _cell(found: Findings, layer: str) -> str:
    if (mean := found.rows[layer].adjusted_mean) is None:
        return "no score"
    sign = _SIGNS.get(verdict_of(found, layer) or Verdict.NONE, "")
    marks = (mark.raised for mark in marks_when_adjusted(layer, [found]))
    return found.precision.plain(mean) + sign + "".join(marks)


def _baseline(tasks: Sequence[Findings]) -> str:
    name = next((found.baseline.name for found in tasks if found.baseline), None)
    if name == UPSTREAM:
        return "the original layer"
    return shortened(layer_title(name)) if name else "the baseline"


def _notes(tasks: Sequence[Findings], layers: Sequence[str], gains: np.ndarray) -> list[str]:
    notes = [*footnotes(tasks, marks_when_adjusted), *adjustment_note(tasks)]
    if any(each.verdict in _SIGNS for found in tasks for each in found.versus.values()):
        notes.insert(0, f"▲ Better and ▼ worse than {_baseline(tasks)}, after Holm's correction.")
    ran = np.array([[name in found.rows for name in layers] for found in tasks])
    if (ran & np.isnan(gains)).any():
        notes.append("Hatched: no comparison with the baseline.")
    return notes
