"""From results to a whole report."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from gnnswap.errors import unknown
from gnnswap.layers.info import UPSTREAM
from gnnswap.report.across import Across, rank_across
from gnnswap.report.findings import Findings, examine, pairs_in
from gnnswap.report.reading import read_comparisons, read_results
from gnnswap.report.results import Pair, Result
from gnnswap.report.scores import Metric, choose_metric
from gnnswap.report.tasks import group_tasks


@dataclass(frozen=True)
class Report:
    tasks: tuple[Findings, ...]
    across: tuple[Across, ...]
    """One for each metric that several tasks share."""
    skipped: tuple[str, ...]
    """Files, tasks and declared comparisons that are not in it, each with the reason."""


def report_on_folder(
    folder: Path, metric: str | None = None, baseline: str = UPSTREAM, pairs: Sequence[Pair] | None = None
) -> Report:
    """Without `pairs`, those that the folder's study declared."""
    problems: list[str] = []
    results = [result for result, _ in read_results(folder, problems)]
    pairs = read_comparisons(folder, problems) if pairs is None else pairs
    return summarise(results, metric, baseline, pairs, problems)


def summarise(
    results: Iterable[Result],
    metric: str | None = None,
    baseline: str = UPSTREAM,
    pairs: Sequence[Pair] = (),
    problems: Sequence[str] = (),
) -> Report:
    tasks, skipped = group_tasks(results), list(problems)
    if metric is not None:
        known = {name: None for task in tasks for result in task.results for name in result.metrics}
        if known and metric not in known:
            raise unknown("metric", metric, known)
    if baseline != UPSTREAM and all(task.find(baseline) is None for task in tasks):
        raise unknown("baseline", baseline, {name: None for task in tasks for name in task.layers})

    found = []
    by_metric: dict[Metric, list[Findings]] = defaultdict(list)
    for task in tasks:
        if (chosen := choose_metric(task, metric)) is None:
            skipped.append(f"{task.name} has no {metric}.")
            continue
        found.append(examine(task, chosen, baseline, pairs))
        if any(row.score for row in found[-1].rows.values()):
            by_metric[chosen].append(found[-1])
    skipped += [
        f"The declared comparison of {layer} with {against}: no task has runs of both."
        for layer, against in pairs
        if not any(pairs_in(task, [(layer, against)]) for task in tasks)
    ]
    across = [ranked for alike in by_metric.values() if (ranked := rank_across(alike))]
    return Report(tuple(found), tuple(across), tuple(skipped))
