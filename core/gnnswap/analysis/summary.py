"""From records to the analysis of all their tasks."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import get_args

from gnnswap.analysis.across import Across, rank_across
from gnnswap.analysis.breakdown import Breakdown, break_down
from gnnswap.analysis.choices import own_tuning
from gnnswap.analysis.drop_in import drop_ins
from gnnswap.analysis.findings import Findings, examine, pairs_in
from gnnswap.analysis.scores import Metric, choose_metric
from gnnswap.analysis.tasks import Task, group_tasks, untuned_key
from gnnswap.errors import InputError, unknown
from gnnswap.layers.info import UPSTREAM
from gnnswap.results.breakdown import By
from gnnswap.results.comparisons import Pair
from gnnswap.results.record import LATER_METRICS, Record
from gnnswap.text import counted, listed

_RUN_AGAIN = "To add it, repeat the command with --force."


@dataclass(frozen=True)
class Analysis:
    tasks: tuple[Findings, ...]
    across: tuple[Across, ...]
    """One for each metric that several tasks share."""
    skipped: tuple[str, ...]
    """The files, tasks and declared comparisons that were left out, each with the reason."""
    breakdowns: Mapping[str, Breakdown] = field(default_factory=dict)
    """By the name of the task. Empty unless they were asked for."""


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
            raise _missing_metric(metric, known, tasks)
    if baseline != UPSTREAM and all(task.find(baseline) is None for task in tasks):
        raise unknown("baseline", baseline, {name: None for task in tasks for name in task.layers})

    found = []
    for task in tasks:
        if (chosen := choose_metric(task, metric)) is None:
            skipped.append(f"{task.name} has no {metric}.")
            continue
        if older := [record for record in task.records if _predates(record, chosen)]:
            layers = listed(dict.fromkeys(record.layer for record in older))
            skipped.append(
                f"{task.name}: {counted(len(older), 'run')} of {layers}, stored before gnnswap measured "
                f"{chosen.name}. {_RUN_AGAIN}"
            )
            task = _with_metric(task, chosen)
        found.append(examine(task, chosen, baseline, pairs))
    found = _with_drop_ins(found)
    by_metric: dict[Metric, list[Findings]] = defaultdict(list)
    for each in found:
        if any(row.score for row in each.rows.values()):
            by_metric[each.metric].append(each)
    skipped += [
        f"The declared comparison of {layer} with {against}: no task has runs of both."
        for layer, against in pairs
        if not any(pairs_in(task, [(layer, against)]) for task in tasks)
    ]
    across = [ranked for alike in by_metric.values() if (ranked := rank_across(alike))]
    return Analysis(tuple(found), tuple(across), tuple(skipped))


def broken_down(analysis: Analysis, by: By) -> Analysis:
    """The analysis with each task's scores by graph size or by group. At least one task must have them."""
    if by not in get_args(By):
        raise unknown("breakdown", str(by), get_args(By))
    breakdowns, skipped = {}, []
    for found in analysis.tasks:
        try:
            breakdowns[found.task.name] = break_down(found, by)
        except InputError as error:
            skipped.append(f"{found.task.name} has no breakdown by {by}: {error}")
    if not breakdowns:
        raise InputError("\n".join([*analysis.skipped, *skipped]))
    return replace(analysis, breakdowns=breakdowns, skipped=(*analysis.skipped, *skipped))


def _with_drop_ins(tasks: list[Findings]) -> list[Findings]:
    """A tuned script has none: no record says which arguments are its own."""
    if not any(each.task.tuning for each in tasks):
        return tasks
    untuned = {(untuned_key(each.task.setting), each.metric): each for each in tasks if not each.task.tuning}

    def paired(found: Findings) -> Findings:
        other = untuned.get((untuned_key(found.task.setting), found.metric))
        if other is None or other is found or found.task.example.kind == "script":
            return found
        rows = {name: row for name, row in found.rows.items() if own_tuning(found.task.layers[name][0])}
        return replace(found, drop_ins=drop_ins(rows, other.rows, found.metric))

    return [*map(paired, tasks)]


def _predates(record: Record, metric: Metric) -> bool:
    """The core gives each run that it scores every metric it has, so only an older run can lack one."""
    return record.ok and record.task_type == "regression" and metric.name not in record.metrics


def _with_metric(task: Task, metric: Metric) -> Task:
    """Without the runs that predate the metric. They would count as lost seeds, and rank a layer last."""
    layers = {}
    for name, records in task.layers.items():
        kept = tuple(record for record in records if not _predates(record, metric))
        if len(kept) == len(records) or any(record.ok for record in kept):
            layers[name] = kept
    return replace(task, layers=layers)


def _missing_metric(metric: str, known: Iterable[str], tasks: Sequence[Task]) -> InputError:
    if metric in LATER_METRICS and any(task.example.task_type == "regression" for task in tasks):
        return InputError(f"These runs were stored before gnnswap measured {metric}. {_RUN_AGAIN}")
    return unknown("metric", metric, known)
