"""What each layer of a task costs, in figures that can be compared."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import median

from gnnswap.analysis.choices import chosen, own_tuning, tuned_runs
from gnnswap.analysis.statistics import adjusted_means
from gnnswap.analysis.tasks import Task, environment_of
from gnnswap.results.record import Record


@dataclass(frozen=True)
class Costs:
    """Times are the fastest run's, as a busy machine only ever adds to them. The rest are medians.

    Where a layer's runs chose different values, the fastest is merely the smallest, so times are medians too.
    """

    layer_parameters: int | None = None
    total_parameters: int | None = None
    latency_ms_per_graph: float | None = None
    peak_memory_mb: float | None = None
    train_seconds: float | None = None
    tuning_seconds: float | None = None
    """The training of all the candidates of one search."""


def layer_costs(task: Task) -> dict[str, Costs]:
    alike = {
        name: [record for record in records if record.ok and environment_of(record) == task.environment]
        for name, records in task.layers.items()
    }
    tuned = map(tuned_runs, task.layers.values())
    mixed = any(chosen(record) != chosen(runs[0]) for runs in tuned for record in runs)
    time: Callable[[Iterable[float]], float] = median if mixed else min
    timed = [
        _comparable(alike, lambda record: record.cost.latency_ms_per_graph, time),
        _comparable(alike, lambda record: record.cost.peak_memory_mb, median),
        _comparable(alike, lambda record: record.cost.train_seconds, time),
        _comparable(alike, _tuning_seconds, median),
    ]
    costs = {}
    for name, records in task.layers.items():
        layer = middle(record.swap.layer_parameters for record in records)
        total = middle(record.swap.total_parameters for record in records)
        counts = (None if layer is None else round(layer)), (None if total is None else round(total))
        costs[name] = Costs(*counts, *(figures.get(name) for figures in timed))
    return costs


def middle(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return median(known) if known else None


def _tuning_seconds(record: Record) -> float | None:
    tuning = own_tuning(record)
    return tuning.seconds if tuning and tuning.seconds and 0 < tuning.seconds < math.inf else None


def _comparable(
    layers: Mapping[str, Sequence[Record]],
    read: Callable[[Record], float | None],
    summary: Callable[[Iterable[float]], float],
) -> dict[str, float]:
    """Every layer's cost over the same seeds: a machine's speed drifts, and a seed's runs go together."""
    rows = {
        name: row
        for name, records in layers.items()
        if (row := {(record.seed, record.fold): value for record in records if (value := read(record))})
    }
    if shared := rows and set.intersection(*map(set, rows.values())):
        return {name: summary(row[seed] for seed in shared) for name, row in rows.items()}
    # No seed is common to all, so fit each cost as the product of a layer's factor and a seed's.
    logs = [{seed: math.log(value) for seed, value in row.items()} for row in rows.values()]
    return dict(zip(rows, map(math.exp, adjusted_means(logs)), strict=True))
