"""What tuning gained: each layer against itself in the task that differs only in not being tuned."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from gnnswap.analysis.scores import Metric, ScoreRow
from gnnswap.analysis.statistics import Estimate


@dataclass(frozen=True)
class DropIn:
    """Both scores are over the seeds that the two have in common, if they have any."""

    row: ScoreRow
    """The layer in the untuned task."""
    score: Estimate | None
    tuned: Estimate | None
    gain: Estimate | None
    """Paired by seed, and positive where tuning helped, whichever way the metric runs."""


def drop_ins(
    tuned: Mapping[str, ScoreRow], untuned: Mapping[str, ScoreRow], metric: Metric
) -> dict[str, DropIn]:
    return {name: _paired(row, untuned[name], metric) for name, row in tuned.items() if name in untuned}


def _paired(tuned: ScoreRow, untuned: ScoreRow, metric: Metric) -> DropIn:
    if (test := tuned.against(untuned)) is None:
        return DropIn(untuned, untuned.score, tuned.score, None)
    shared = [draw for draw in tuned.scores if draw in untuned.scores]
    gain = replace(test.difference, mean=metric.merit(test.difference.mean) or 0.0)
    return DropIn(untuned, untuned.over(shared), tuned.over(shared), gain)
