"""A report as sections of plain text and tables, which each format then dresses in its own way."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from gnnswap.analysis.across import Across
from gnnswap.analysis.costs import middle
from gnnswap.analysis.findings import Findings
from gnnswap.analysis.protocol import describe_recipe, describe_split
from gnnswap.analysis.scores import ScoreRow
from gnnswap.analysis.summary import Analysis
from gnnswap.analysis.tasks import STAND_IN_LABELS
from gnnswap.analysis.verdicts import Comparison, Verdict
from gnnswap.layers.info import UPSTREAM
from gnnswap.report.advice import advise, advise_across, headline
from gnnswap.report.breakdown import breakdown_section
from gnnswap.report.layout import Column, Section, Table
from gnnswap.report.numbers import figures, p_value, parameter_count, seed_count
from gnnswap.report.tuning import chosen_notes, gain_column, tuning_table
from gnnswap.results.record import ERRORS
from gnnswap.text import counted, listed

_LEGEND = (
    "± is a 95% interval. It allows for the seeds and for which graphs are in the data, unless a result is "
    "said to hold on this data set only. Differences are paired by seed. Verdicts are corrected for the "
    "number of layers in the task (Holm's method), and intervals are not. params is the number of "
    "parameters in the swapped layers, ms is latency per graph and MB is peak memory."
)
_DROP_IN = "share one recipe, so this measures drop-in use, not each layer at its best."
_TUNED = (
    "A tuned layer is at its best among the candidates tried. Values that stayed the host's are left out, "
    "and (2/5) means in two of five runs."
)
_SECONDS = "tuning s is the seconds that one search trained for."
_BRIEF_GAIN = "tuning gain is the paired difference from the same layer untuned, positive if tuning helped."
_GAIN = (
    "drop-in is the same layer untuned. It and tuned are means over the seeds that both have (pairs), and a "
    "positive gain means that tuning helped."
)


def legend(tasks: Sequence[Findings], details: bool = True) -> str:
    tuned = [found for found in tasks if found.task.tuning]
    if not tuned:
        return f"{_LEGEND} All the layers of a task {_DROP_IN}"
    untuned = [f"In a task that is not tuned, all the layers {_DROP_IN}"] if len(tuned) < len(tasks) else []
    gain = [_GAIN if details else _BRIEF_GAIN] if any(found.drop_ins for found in tuned) else []
    return " ".join([_LEGEND, *untuned, _TUNED, *[_SECONDS] * details, *gain])


def sections(report: Analysis, details: bool = True) -> list[Section]:
    """Without `details`, each has one table."""
    tasks = (section for found in report.tasks for section in task_sections(report, found, details))
    return [*opening(report, details), *tasks]


def opening(report: Analysis, details: bool = True) -> list[Section]:
    """What a report of several tasks begins with: the answer for each, and the ranking across them."""
    if len(report.tasks) < 2:
        return []
    answers, rankings = [], []
    for across in report.across:
        section = across_section(across)
        if across.distinct_tasks > 1:  # a ranking over variants of one task only orders their means
            answers.append(" ".join(section.advice))
            section = replace(section, advice=())
        rankings.append(section if details else replace(section, tables=section.tables[:1]))
    answers += [f"{found.task.name}: {headline(found)}" for found in report.tasks]
    return [Section(f"Summary of {len(report.tasks)} tasks", "", (), (), tuple(answers)), *rankings]


def task_sections(report: Analysis, found: Findings, details: bool = True) -> list[Section]:
    """The task's own, and then its breakdown if it has one."""
    breakdown = report.breakdowns.get(found.task.name)
    return [task_section(found, details), *([breakdown_section(found, breakdown)] if breakdown else [])]


def task_section(found: Findings, details: bool = True) -> Section:
    flags: dict[str, list[str]] = {name: [] for name in found.rows}
    notes = []
    for number, caveat in enumerate((caveat for caveat in found.caveats if caveat.layers), start=1):
        notes.append(f"[{number}] {caveat.text}")
        for layer in caveat.layers:
            flags[layer].append(str(number))
    notes += [describe_recipe(found.task), describe_split(found.task)]
    notes += [caveat.text for caveat in found.caveats if not caveat.layers]
    names = [f"{name} [{','.join(numbers)}]" if numbers else name for name, numbers in flags.items()]
    further = []
    if details:
        further = [tuning_table(found), _declared_table(found) if found.declared else None]
    elif found.task.tuning:
        notes += chosen_notes(found)
    tables = (_scores_table(found, names, details), *filter(None, further))
    return Section(found.task.name, _subtitle(found), tables, tuple(notes), tuple(advise(found)))


def across_section(across: Across) -> Section:
    layers = tuple(across.overall.standings)
    columns = [Column("layer", layers, numeric=False)]
    columns.append(_column("mean rank", (f"{s.mean_rank:.2f}" for s in across.overall.standings.values())))
    columns.append(_column("wins", (f"{round(s.wins, 1):g}" for s in across.overall.standings.values())))
    for size in across.by_size:
        standings = [size.standings[name] for name in layers]
        columns.append(_column(size.graphs, (f"{s.mean_rank:.2f} ({round(s.wins, 1):g})" for s in standings)))
    tables = [Table(tuple(columns))]
    if separable := [test for test in across.pairs if test.verdict is Verdict.BETTER]:
        friedman = "" if across.friedman_p is None else f" after Friedman's (p {p_value(across.friedman_p)})"
        pairs = (
            _column("layer", (test.layer for test in separable), numeric=False),
            _column("beats", (test.against for test in separable), numeric=False),
            _column("Holm p", (p_value(test.p_holm) for test in separable)),
        )
        caption = f"{len(separable)} of {counted(len(across.pairs), 'pair')} separable by Wilcoxon's test"
        tables.append(Table(pairs, caption=caption + friedman))
    title = f"Across {across.overall.tasks} tasks"
    return Section(title, str(across.metric), tuple(tables), _across_notes(across), (*advise_across(across),))


def _across_notes(across: Across) -> tuple[str, ...]:
    notes = ["Rank 1 is the best. A win is the best mean in a task, even if its lead may be chance."]
    if across.distinct_tasks < across.overall.tasks:
        notes.append(
            f"These {across.overall.tasks} tasks count as {across.distinct_tasks}. Those with the same "
            "plugin, data set and target are not independent, so their ranks are averaged and they share "
            "one win."
        )
    if tuned := sum(bool(each.task.tuning) for each in across.tasks):
        notes.append(f"This includes {counted(tuned, 'tuned task')}.")
    if across.by_size:
        sizes = listed(f"{counted(size.tasks, 'task')} with {size.graphs}" for size in across.by_size)
        notes.append(f"By mean graph size, cells are mean rank (wins): {sizes}.")
    for labels in STAND_IN_LABELS:
        if count := sum(each.task.example.data.labels == labels for each in across.tasks):
            notes.append(f"This includes {counted(count, 'task')} with {labels} labels.")
    ranked = across.overall.standings
    for kinds, text in (
        (("failed", "undefined"), "Lost seeds, which flatters a mean (with none left, a layer comes last)"),
        (("symmetrised",), "Also saw the reverse edges"),
        (("seam",), "Replaced another part of the model in some task"),
        (("params_unmatched",), "Could not be matched in parameters in some task"),
        (("unpaired",), "Ran on other seeds or folds in some task"),
    ):
        caveats = [caveat for each in across.tasks for caveat in each.caveats if caveat.kind in kinds]
        if layers := [name for name in ranked if any(name in caveat.layers for caveat in caveats)]:
            notes.append(f"{text}: {listed(layers)}.")
    if UPSTREAM in ranked and len({each.task.setting["plugin"] for each in across.tasks}) > 1:
        notes.append(f"{UPSTREAM} is a different layer in each plugin.")
    if across.layers_left_out:
        notes.append(f"Left out, as some tasks lack them: {listed(across.layers_left_out)}.")
    if across.tasks_left_out:
        notes.append(f"Left out, as they lack some of these layers: {'; '.join(across.tasks_left_out)}.")
    return tuple(notes)


def _subtitle(found: Findings) -> str:
    task = found.task
    parts = [str(found.metric)] if task.example.metrics else []
    parts.append(f"{task.example.data.labels} labels")
    train = middle(record.split.train for record in task.records)
    test = middle(record.split.test for record in task.records)
    if train and test:
        parts.append(f"{train:,.0f} trained on, {test:,.0f} scored")
    if task.setting["train_target"] != task.setting["target"]:
        parts.append(f"trained on {task.setting['train_target']}")
        if found.metric.name in ERRORS:
            parts.append("errors are measured against that target")
    if len(folds := {record.fold for record in task.records}) > 1:
        parts.append(f"{len(folds)} folds averaged within a seed")
    return "; ".join(parts)


def _scores_table(found: Findings, names: Sequence[str], in_full: bool) -> Table:
    rows, precision = [*found.rows.values(), *found.no_gnn], found.precision
    versus = [*(found.versus.get(name) for name in found.rows), *map(found.no_gnn_gap, found.no_gnn)]
    verdicts = [
        "baseline" if row is found.baseline else each.verdict.value if each else ""
        for row, each in zip(found.rows.values(), versus, strict=False)
    ]

    def of_rows(title: str, cell: Callable[[ScoreRow], str]) -> Column:
        return _column(title, map(cell, rows))

    gaps = _comparison_columns(found, versus)
    columns = (
        _column("layer", [*names, *(row.name for row in found.no_gnn)], numeric=False),
        of_rows("seeds", lambda row: f"{len(row.scores)}/{row.tried}" if row.lost else str(row.tried)),
        of_rows(found.metric.name, lambda row: precision.with_margin(row.score)),
        replace(gaps["difference"], title=f"vs {found.baseline.name}" if found.baseline else ""),
        _column("verdict", [*verdicts, *("no GNN" for _ in found.no_gnn)], numeric=False),
    )
    costs = (
        of_rows("params", lambda row: parameter_count(row.costs.layer_parameters)),
        of_rows("ms", lambda row: figures(row.costs.latency_ms_per_graph)),
        of_rows("MB", lambda row: figures(row.costs.peak_memory_mb)),
    )
    apart_from = len(found.rows) if found.no_gnn else None
    if not in_full:
        spare = (replace(column, spare=True) for column in costs)
        return Table(_filled([*columns, gain_column(found), *spare]), apart_from=apart_from)
    singles = _column("by seed", (_single_seeds(found, row) for row in rows), numeric=False)
    details = (
        gaps["Holm p"],
        gaps["seeds needed"],
        of_rows("sd", lambda r: precision.plain(r.score.sd) if r.score and r.score.sd is not None else ""),
        *([replace(singles, wraps=True)] if any(row.tried > 1 for row in rows) else []),
    )
    return Table(_filled([*columns, *costs]), _filled(details), apart_from=apart_from)


def _single_seeds(found: Findings, row: ScoreRow) -> str:
    cells = {draw.seed: found.precision.plain(score) for draw, score in row.scores.items()}
    cells |= dict.fromkeys(row.failed, "failed") | dict.fromkeys(row.undefined, "undefined")
    return " ".join(f"{seed}:{cells[seed]}" for seed in sorted(cells))


def _declared_table(found: Findings) -> Table:
    gaps = _comparison_columns(found, found.declared)
    columns = (
        _column("comparison", (f"{each.layer} vs {each.against}" for each in found.declared), numeric=False),
        gaps["difference"],
        _column("verdict", (each.verdict.value for each in found.declared), numeric=False),
        gaps["Holm p"],
        gaps["seeds needed"],
    )
    return Table(_filled(columns), caption="Declared beforehand, and corrected as a family of their own")


def _comparison_columns(found: Findings, comparisons: Sequence[Comparison | None]) -> Mapping[str, Column]:
    cells: dict[str, Callable[[Comparison], str]] = {
        "difference": lambda each: found.precision.with_margin(each.difference, "+"),
        "Holm p": lambda each: p_value(each.p_holm),
        "seeds needed": lambda each: (
            "more graphs" if each.needs_more_graphs else seed_count(each.seeds_needed)
        ),
    }
    return {
        title: _column(title, (cell(each) if each else "" for each in comparisons))
        for title, cell in cells.items()
    }


def _column(title: str, cells: Iterable[str], numeric: bool = True) -> Column:
    return Column(title, tuple(cells), numeric)


def _filled(columns: Sequence[Column]) -> tuple[Column, ...]:
    return tuple(column for column in columns if any(column.cells) or column.title == "layer")
