"""Which figures a report has, and their files."""

import io
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import matplotlib.style
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from gnnswap.analysis.costs import middle
from gnnswap.analysis.findings import Findings
from gnnswap.analysis.scores import Metric, mixes_units, usable
from gnnswap.analysis.summary import Analysis
from gnnswap.analysis.tasks import setting_key
from gnnswap.report import plots
from gnnswap.report.fonts import Fonts
from gnnswap.report.heat_map import heat_map
from gnnswap.report.names import task_title
from gnnswap.results.record import PREDICTIONS
from gnnswap.results.store import damaged_file

_TRAIN_SIZE = "recipe.train_size"
_DPI = 200
_NARROW_LAYERS = 5
_STYLE = (
    ("text.parse_math", False),  # a `$` in a name is a dollar sign
    ("font.size", 9),
    ("figure.titlesize", 10),
    ("legend.fontsize", 8),
    ("legend.frameon", False),
    ("axes.spines.top", False),
    ("axes.spines.right", False),
    ("axes.axisbelow", True),
    ("axes.formatter.useoffset", False),
    ("grid.color", "#e4e4e4"),
    ("pdf.fonttype", 42),  # publishers refuse the default, Type 3
    ("svg.fonttype", "none"),
    ("svg.hashsalt", "gnnswap"),
)


@dataclass(frozen=True)
class Picture:
    name: str
    """Its file name, less the suffix."""
    caption: str
    task: str | None
    """`None` if it covers several."""
    draw: Callable[[], Figure]
    wide: bool = False
    """It would be unreadable if shrunk to the width of the others."""

    def render(self, formats: Sequence[str], fonts: Fonts) -> dict[str, bytes]:
        """The same bytes each time, whatever the user's matplotlibrc says."""
        files = {}
        with matplotlib.style.context(["default", dict(_STYLE)]), fonts.drawing(self.draw) as figure:
            for suffix in formats:
                undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(suffix)
                figure.savefig(stream := io.BytesIO(), format=suffix, dpi=_DPI, metadata=undated)
                files[suffix] = stream.getvalue()
        return files


def pictures(report: Analysis, problems: list[str]) -> Iterator[Picture]:
    """Each figure for which there is data. Predictions that cannot be read are added to `problems`."""
    scored = [found for found in report.tasks if any(row.score for row in found.rows.values())]
    by_metric: dict[Metric, list[Findings]] = defaultdict(list)
    for found in scored:
        by_metric[found.metric].append(found)
    for number, tasks in enumerate(by_metric.values(), start=1):
        caption = (
            "Each layer's mean score, adjusted for any seeds that it lacks, and coloured by its gain over "
            "the baseline. ▲ and ▼ mark the layers that are shown to be better and worse than the baseline."
        )
        name = "heatmap" if number == 1 else f"heatmap-{number}"
        wide = len({layer for found in tasks for layer in found.rows}) > _NARROW_LAYERS
        yield Picture(name, caption, None, partial(heat_map, tasks), wide)
    yield from _learning_curves(scored)
    for number, found in enumerate(scored, start=1):
        yield from _of_task(found, _stem(number, found), problems)


def _stem(number: int, found: Findings) -> str:
    names = f"{found.task.setting['plugin']}-{found.task.setting['dataset']}"
    return f"{number}-{re.sub(r'[^A-Za-z0-9]+', '-', names)[:60].strip('-')}"


def _of_task(found: Findings, stem: str, problems: list[str]) -> Iterator[Picture]:
    task = found.task.name
    caption = (
        "Means with uncorrected 95% intervals; the ticks under them are the single seeds. Better and worse "
        "are the verdicts against the baseline, after Holm's correction."
    )
    yield Picture(f"{stem}-intervals", caption, task, partial(plots.intervals, found))
    if timed := [row for row in found.rows.values() if row.score and row.costs.latency_ms_per_graph]:
        caption = (
            "Score against latency, and beside it the same scores with their 95% intervals. The line joins "
            "the Pareto front: no layer has both a better mean and a lower latency than these."
        )
        yield Picture(f"{stem}-latency", caption, task, partial(plots.latency, found, timed))
    yield from _predictions(found, stem, problems)


def _predictions(found: Findings, stem: str, problems: list[str]) -> Iterator[Picture]:
    """Of the median run, as the best one would flatter the layer."""
    row = found.lead.leader if found.lead else next(iter(found.rows.values()))
    scores = [(usable(run.metrics.get(found.metric.name)), run) for run in found.task.layers[row.name]]
    runs = sorted(((found.metric.merit(s), run) for s, run in scores if s is not None), key=lambda p: p[0])
    run = runs[(len(runs) - 1) // 2][1]
    if found.task.setting["kind"] != "regression" or not run.path or not (run.path / PREDICTIONS).exists():
        return
    if mixes_units(run, "mae"):
        return
    if damaged := damaged_file(run):
        problems.append(f"{damaged} is damaged, so its run is not drawn.")
        return
    try:
        table = pd.read_csv(run.path / PREDICTIONS, usecols=lambda name: name != "id", dtype=float)
        true = table["target" if run.target == run.train_target else "train_target"].to_numpy()
        if table.empty or not np.isfinite(table.to_numpy()).all():
            raise ValueError("it must hold two finite numbers for each graph")
    except (OSError, KeyError, ValueError) as error:
        problems.append(f"{run.path / PREDICTIONS} cannot be read: {error}")
        return
    title = f"seed {run.seed}" + ("" if run.fold is None else f", fold {run.fold}")
    which = "the best layer" if found.lead and found.lead.best else "the layer with the leading mean"
    caption = f"Predicted against true for the median run of {which}. On the dashed line the two are equal."
    draw = partial(plots.predictions, found, row.name, title, true, table["prediction"].to_numpy())
    yield Picture(f"{stem}-predictions", caption, found.task.name, draw)


def _learning_curves(tasks: Sequence[Findings]) -> Iterator[Picture]:
    series: dict[str, list[tuple[float, Findings]]] = defaultdict(list)
    for found in tasks:
        if size := middle(record.split.train for record in found.task.records):
            series[setting_key(found.task.setting, without=_TRAIN_SIZE)].append((size, found))
    curves = [sorted(points, key=lambda point: point[0]) for points in series.values() if len(points) > 1]
    for number, points in enumerate(curves, start=1):
        found = points[0][1]
        title = re.sub(r", train_size=[^, ]*", "", task_title(found))
        caption = "Learning curves: the mean score by the number of training graphs, with 95% intervals."
        draw = partial(plots.learning_curves, title, points)
        yield Picture(f"learning-curves-{_stem(number, found)}", caption, None, draw)
