"""All that is known of one task, ready to be put into words, tables and figures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from gnnswap.analysis.caveats import Caveat, find_caveats
from gnnswap.analysis.drop_in import DropIn
from gnnswap.analysis.precision import Precision
from gnnswap.analysis.scores import Metric, ScoreRow, layer_rows, no_gnn_rows
from gnnswap.analysis.tasks import Task
from gnnswap.analysis.verdicts import (
    Comparison,
    Lead,
    NoGnnContest,
    compare_family,
    compare_with_no_gnn,
    find_lead,
)
from gnnswap.results.comparisons import Pair


@dataclass(frozen=True)
class Findings:
    task: Task
    metric: Metric
    rows: Mapping[str, ScoreRow]
    """The layers, from best to worst."""
    baseline: ScoreRow | None
    versus: Mapping[str, Comparison]
    """Each other layer against the baseline."""
    declared: tuple[Comparison, ...]
    no_gnn: tuple[ScoreRow, ...]
    """The baselines with no GNN, from best to worst."""
    lead: Lead | None
    contest: NoGnnContest | None
    caveats: tuple[Caveat, ...]
    precision: Precision
    drop_ins: Mapping[str, DropIn] = field(default_factory=dict)
    """For a tuned task: by layer, how it does untuned."""

    @cached_property
    def this_data_only(self) -> bool:
        """Some runs have no blocks, so the verdicts do not extend to other graphs of the same sort."""
        return any(row.score and row.score.this_data_only for row in self.rows.values())

    def no_gnn_gap(self, row: ScoreRow) -> Comparison | None:
        """A model with no GNN against the baseline. It is in no family of tests, so it has no verdict."""
        if self.baseline is None or (test := row.against(self.baseline)) is None:
            return None
        return Comparison(row.name, self.baseline.name, test.difference)


def examine(task: Task, metric: Metric, baseline_name: str, pairs: Sequence[Pair]) -> Findings:
    ranked, no_gnn = layer_rows(task, metric), no_gnn_rows(task, metric)
    rows = {row.name: row for row in ranked}
    baseline = None if (name := task.find(baseline_name)) is None else rows[name]
    versus = compare_family([(row, baseline) for row in ranked if baseline and row is not baseline], metric)
    declared = compare_family([(rows[layer], rows[other]) for layer, other in pairs_in(task, pairs)], metric)
    return Findings(
        task=task,
        metric=metric,
        rows=rows,
        baseline=baseline,
        versus={comparison.layer: comparison for comparison in versus},
        declared=tuple(declared),
        no_gnn=tuple(no_gnn),
        lead=find_lead(ranked, [*versus, *declared], metric),
        contest=compare_with_no_gnn(ranked, no_gnn, metric),
        caveats=tuple(find_caveats(task, ranked, metric, baseline)),
        precision=Precision.of(
            [row.score for row in ranked if row.score],
            [each.difference for each in (*versus, *declared) if each.difference],
        ),
    )


def pairs_in(task: Task, pairs: Sequence[Pair]) -> list[Pair]:
    """The declared pairs that this task ran, each once whichever way round it was written."""
    found: dict[frozenset[str], Pair] = {}
    for pair in pairs:
        layer, against = map(task.find, pair)
        if layer is not None and against is not None and layer != against:
            found.setdefault(frozenset((layer, against)), (layer, against))
    return list(found.values())
