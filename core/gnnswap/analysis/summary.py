"""From records to the analysis of all their tasks."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from gnnswap.analysis.across import Across, rank_across
from gnnswap.analysis.findings import Findings, examine, pairs_in
from gnnswap.analysis.scores import Metric, choose_metric
from gnnswap.analysis.tasks import group_tasks
from gnnswap.errors import unknown
from gnnswap.layers.info import UPSTREAM
from gnnswap.results.comparisons import Pair
from gnnswap.results.record import Record


@dataclass(frozen=True)
class Analysis:
    tasks: tuple[Findings, ...]
    across: tuple[Across, ...]
    """One for each metric that several tasks share."""
    skipped: tuple[str, ...]
    """The files, tasks and declared comparisons that were left out, each with the reason."""


def analyse(
    records: Iterable[Record],
    metric: str | None = None,
    baseline: str = UPSTREAM,
    pairs: Sequence[Pair] = (),
    problems: Sequence[str] = (),
) -> Analysis:
    tasks, skipped = group_tasks(records), list(problems)
    if metric is not None:
        known = {name: None for task in tasks for record in task.records for name in record.metrics}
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
    return Analysis(tuple(found), tuple(across), tuple(skipped))
