"""All that is known of one task, ready to be put into words, tables and figures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from gnnswap.report.marks import Mark, find_marks
from gnnswap.report.results import Pair
from gnnswap.report.scores import Metric, Row, context_rows, layer_rows
from gnnswap.report.tasks import Task
from gnnswap.report.verdicts import Comparison, Lead, Worth, compare_family, find_lead, weigh_context
from gnnswap.report.wording import Precision


@dataclass(frozen=True)
class Findings:
    task: Task
    metric: Metric
    rows: Mapping[str, Row]
    """In order of merit."""
    baseline: Row | None
    versus: Mapping[str, Comparison]
    """Each other layer against the baseline."""
    declared: tuple[Comparison, ...]
    context: tuple[Row, ...]
    lead: Lead | None
    worth: Worth | None
    marks: tuple[Mark, ...]
    precision: Precision

    def context_gap(self, row: Row) -> Comparison | None:
        """A context model against the baseline. It is in no family, so it has no verdict."""
        if self.baseline is None or (test := row.against(self.baseline)) is None:
            return None
        return Comparison(row.name, self.baseline.name, test.difference)


def examine(task: Task, metric: Metric, baseline_name: str, pairs: Sequence[Pair]) -> Findings:
    ranked, context = layer_rows(task, metric), context_rows(task, metric)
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
        context=tuple(context),
        lead=find_lead(ranked, [*versus, *declared], metric),
        worth=weigh_context(ranked, context, metric),
        marks=tuple(find_marks(task, ranked, metric, baseline)),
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
