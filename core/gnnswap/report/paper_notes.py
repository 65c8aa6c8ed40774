"""The caption of the table for a paper, and the notes under it, as LaTeX."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from gnnswap.analysis.findings import Findings
from gnnswap.analysis.protocol import describe_recipe, describe_split, recipe_changes
from gnnswap.analysis.verdicts import Verdict
from gnnswap.layers.info import UPSTREAM
from gnnswap.report.marks import MARKS, lacks_seeds, marks_when_adjusted
from gnnswap.report.names import layer_title, metric_with_direction, original_of, task_title
from gnnswap.report.tex import escaped
from gnnswap.text import listed

_ABOUT_THE_WORK = ("file", "environments", "repeats", "chains", "layer_source", "at_edge")
"""Caveats that are for whoever ran the study. They are in the comments of the LaTeX source."""


def caption(tasks: Sequence[Findings], alone: bool, intervals: bool, continued: bool) -> str:
    first, same = tasks[0], len({found.metric for found in tasks}) == 1
    what = metric_with_direction(first.metric) if same else "score (↑ higher is better, ↓ lower)"
    where = f"on {task_title(first)}" if alone else "by layer and task"
    interval = ", ± its 95% interval" if intervals else ""
    parts = [escaped(f"{'Continued. ' * continued}Mean {what} {where}, over seeds{interval}.")]
    if any(len(found.rows) > 1 for found in tasks):
        parts.append("Bold: the best mean among the layers" + _if_no_gnn(tasks))
    if any(found.lead and found.lead.best for found in tasks):
        parts.append("Underlined: significantly better than every other layer.")
    verdicts = {
        each.verdict for found in tasks for each in found.versus.values() if found.rows[each.layer].score
    }
    if verdicts - {Verdict.NONE}:
        name = next(found.baseline.name for found in tasks if found.baseline)
        baseline = "the original layer" if name == UPSTREAM else escaped(layer_title(name))
        parts.append(
            rf"$\blacktriangle$/$\blacktriangledown$: significantly better/worse than {baseline} "
            r"(paired by seed, Holm-corrected within each task, 5\%)."
        )
    if Verdict.NONE in verdicts:
        parts.append(r"$\circ$: the runs are too few or too alike for a test.")
    return " ".join(parts)


def _if_no_gnn(tasks: Sequence[Findings]) -> str:
    return (
        ", and a model with no GNN that is at least as good." if any(found.no_gnn for found in tasks) else "."
    )


def table_notes(tasks: Mapping[int, Findings], alone: bool) -> Iterator[str]:
    """`tasks` are by the number of their column. What several of them share is said once."""
    yield " ".join(_key(list(tasks.values())))
    if not alone:
        names = (f"({number})~{escaped(task_title(found))}" for number, found in tasks.items())
        yield f"Tasks: {'; '.join(names)}."
    where: dict[str, list[int]] = defaultdict(list)
    for number, found in tasks.items():
        for text in dict.fromkeys(_facts(found, list(tasks.values()))):
            where[text].append(number)
    together: dict[tuple[int, ...], list[str]] = defaultdict(list)
    for text, numbers in where.items():
        together[tuple(numbers)].append(escaped(text))
    yield " ".join(together.pop(tuple(tasks), []))
    yield " ".join(f"({_spans(numbers)})~{' '.join(texts)}" for numbers, texts in sorted(together.items()))


def _key(tasks: Sequence[Findings]) -> Iterator[str]:
    layers = {name for found in tasks for name in found.rows}
    used = {mark for name in layers for mark in marks_when_adjusted(name, tasks)}
    yield from (rf"$^\mathrm{{{mark.letter}}}${escaped(mark.text)}" for mark in MARKS if mark in used)
    if any(lacks_seeds(found, row) for found in tasks for row in found.rows.values()):
        yield (
            "Italics: the layer lacks some of the task's seeds, and its mean is adjusted for how hard those "
            "are (a least-squares fit of layer + seed)."
        )
    if any(layers - found.rows.keys() for found in tasks):
        yield "A dash means not run."
    if any(not row.score and not row.failed for f in tasks for row in (*f.rows.values(), *f.no_gnn)):
        yield "undef.: the metric was undefined on every seed."


def _facts(found: Findings, tasks: Sequence[Findings]) -> Iterator[str]:
    task = found.task
    unnamed = UPSTREAM in found.rows and layer_title(UPSTREAM, tasks) == layer_title(UPSTREAM)
    if unnamed and (original := original_of(found)):
        yield f"The original layer is {original}."
    if found.baseline is None and len(found.rows) > 1:
        yield "The baseline was not run, so no layer is tested against it."
    if found.this_data_only:
        yield "Intervals and tests hold on this data set only."
    if not task.tuning and len(found.rows) > 1:
        yield "The layers are drop-in: all share one training recipe."
    if task.tuning or task.example.kind == "script" or recipe_changes(task) is not None:
        yield describe_recipe(task)
    yield describe_split(task)
    if task.setting["train_target"] != task.setting["target"]:
        yield f"The models were trained on {task.setting['train_target']}."
    marked = {kind for mark in MARKS for kind in mark.kinds}
    for caveat in found.caveats:
        if caveat.kind not in _ABOUT_THE_WORK and not (caveat.layers and caveat.kind in marked):
            whose = listed(layer_title(name, [found]) for name in caveat.layers) if caveat.layers else ""
            yield f"{whose}: {caveat.text}" if whose else caveat.text


def _spans(numbers: Sequence[int]) -> str:
    """Such as `1--4, 7`."""
    groups = itertools.groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])
    runs = ([number for _, number in group] for _, group in groups)
    return ", ".join(f"{run[0]}--{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
