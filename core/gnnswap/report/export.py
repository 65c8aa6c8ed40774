"""A report for other programs, at full precision: flat rows, CSV and JSON."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from gnnswap.analysis.across import Across, Ranking
from gnnswap.analysis.breakdown import Breakdown
from gnnswap.analysis.choices import chosen, summary, tuned_runs
from gnnswap.analysis.findings import Findings
from gnnswap.analysis.protocol import describe_recipe, describe_split
from gnnswap.analysis.scores import ScoreRow
from gnnswap.analysis.statistics import Estimate
from gnnswap.analysis.summary import Analysis
from gnnswap.analysis.verdicts import Comparison
from gnnswap.output import to_csv_text
from gnnswap.report.advice import advise, advise_across
from gnnswap.text import one_line

FORMAT = 1
COLUMNS = (
    *("task", "plugin", "dataset", "target", "labels", "metric", "higher_is_better", "role", "layer"),
    *("seeds", "failed", "undefined", "mean", "adjusted_mean", "sd", "low", "high"),
    *("against", "pairs", "difference", "difference_low", "difference_high"),
    *("p", "p_holm", "verdict", "seeds_needed", "best", "tied"),
    *("layer_parameters", "total_parameters", "latency_ms_per_graph", "peak_memory_mb", "train_seconds"),
    *("marks", "needs_more_graphs", "this_data_only", "recipe", "split", "hardware"),
    *("tuning", "chosen", "tuning_seconds", "drop_in_mean", "tuned_mean"),
    *("gain_pairs", "gain", "gain_low", "gain_high"),
    *("graph_size", "tasks", "distinct_tasks", "mean_rank", "wins", "friedman_p"),
)
BREAKDOWN_COLUMNS = (
    *("task", "plugin", "dataset", "target", "labels", "metric", "higher_is_better"),
    *("by", "role", "part", "graphs", "groups", "layer", "seeds", "mean", "marks", "recipe", "split"),
)


def table_of(report: Analysis) -> tuple[tuple[str, ...], Iterator[dict[str, Any]]]:
    """The columns and rows of the CSV file: those of the breakdowns, if the report has any."""
    return (BREAKDOWN_COLUMNS, _breakdown_rows(report)) if report.breakdowns else (COLUMNS, flat_rows(report))


def flat_rows(report: Analysis) -> Iterator[dict[str, Any]]:
    """Each task's layers, context models and declared comparisons, then the rows across tasks."""
    for found in report.tasks:
        shared = {**dict.fromkeys(COLUMNS), **_task(found)}
        for role, entries in _entries(found).items():
            for entry in entries:
                row = {**shared, "role": role, **entry, "marks": _marks(found, entry["layer"])}
                yield {name: row[name] for name in COLUMNS}
    for across in report.across:
        yield from _across_rows(across)


def _across_rows(across: Across) -> Iterator[dict[str, Any]]:
    """They have no `task`, so that grouping by it leaves them out."""
    marks = {
        layer: " ".join(sorted({kind for found in across.tasks for kind in _marks(found, layer).split()}))
        for layer in across.overall.standings
    }

    def row(role: str, ranking: Ranking, layer: str, **values: Any) -> dict[str, Any]:
        return {
            **dict.fromkeys(COLUMNS),
            "metric": across.metric.name,
            "higher_is_better": across.metric.higher_is_better,
            "role": role,
            "layer": layer,
            "marks": marks[layer],
            "graph_size": ranking.graphs,
            "tasks": ranking.tasks,
            "distinct_tasks": ranking.distinct_tasks,
            "friedman_p": across.friedman_p if ranking is across.overall else None,
            **values,
        }

    for ranking in (across.overall, *across.by_size):
        role = "across" if ranking is across.overall else "across_size"
        yield from (row(role, ranking, name, **vars(each)) for name, each in ranking.standings.items())
    for test in across.pairs:
        yield row("across_pair", across.overall, **{**vars(test), "verdict": test.verdict.value})


def _breakdown_rows(report: Analysis) -> Iterator[dict[str, Any]]:
    for found in report.tasks:
        shared = _task(found)
        for entry in _breakdown(report.breakdowns.get(found.task.name)):
            row = {**shared, **entry, "marks": _marks(found, entry["layer"])}
            yield {name: row[name] for name in BREAKDOWN_COLUMNS}


def _breakdown(breakdown: Breakdown | None) -> list[dict[str, Any]]:
    if breakdown is None:
        return []
    return [
        {
            "by": breakdown.by,
            "role": row.role,
            "part": row.name,
            "graphs": row.graphs,
            "groups": row.groups,
            "layer": layer,
            "seeds": row.means[layer].seeds if layer in row.means else 0,
            "mean": row.means[layer].score if layer in row.means else None,
        }
        for row in breakdown.rows
        for layer in breakdown.layers
    ]


def _marks(found: Findings, layer: str) -> str:
    return " ".join(
        dict.fromkeys(each.kind for each in found.caveats if not each.layers or layer in each.layers)
    )


def to_csv(report: Analysis) -> str:
    columns, rows = table_of(report)
    cells = ([one_line(v) if isinstance(v, str) else v for v in row.values()] for row in rows)
    return to_csv_text([columns, *cells])


def to_json(report: Analysis) -> str:
    document = {
        "format": FORMAT,
        "tasks": [_task_in_full(found, report.breakdowns.get(found.task.name)) for found in report.tasks],
        "across": [_across(across) for across in report.across],
        "skipped": report.skipped,
    }
    return json.dumps(document, allow_nan=False) + "\n"


def _task(found: Findings) -> dict[str, Any]:
    return {
        "task": found.task.name,
        **{name: found.task.setting[name] for name in ("plugin", "dataset", "target")},
        "labels": found.task.example.data.labels,
        "metric": found.metric.name,
        "higher_is_better": found.metric.higher_is_better,
        "this_data_only": found.this_data_only,
        "recipe": describe_recipe(found.task),
        "split": describe_split(found.task),
        "hardware": found.task.environment,
        "tuning": found.task.setting.get("tuning"),
    }


def _task_in_full(found: Findings, breakdown: Breakdown | None) -> dict[str, Any]:
    entries = _entries(found)
    return {
        **_task(found),
        "setting": found.task.setting,
        "baseline": found.baseline.name if found.baseline else None,
        "layers": entries["layer"],
        "context": entries["context"],
        "declared": entries["declared"],
        "best": found.lead.best if found.lead else None,
        "tied": found.lead.tied if found.lead else (),
        "layers_against_context": found.contest.verdict.value if found.contest else None,
        "marks": [
            {"kind": caveat.kind, "layers": caveat.layers, "text": caveat.text} for caveat in found.caveats
        ],
        "recommendation": " ".join(advise(found)),
        **({"breakdown": _breakdown(breakdown)} if breakdown else {}),
    }


def _entries(found: Findings) -> dict[str, list[dict[str, Any]]]:
    lead = found.lead
    layers = [
        {
            **_row(row),
            **_comparison(found.versus.get(name)),
            "best": bool(lead and lead.best == name),
            "tied": bool(lead and name in lead.tied),
            **vars(row.costs),
            **_tuning(found, name),
        }
        for name, row in found.rows.items()
    ]
    context = [{**_row(row), **_comparison(found.no_gnn_gap(row)), "verdict": None} for row in found.no_gnn]
    declared = [{"layer": each.layer, **_comparison(each)} for each in found.declared]
    return {"layer": layers, "context": context, "declared": declared}


def _tuning(found: Findings, layer: str) -> dict[str, Any]:
    records, drop_in = found.task.layers[layer], found.drop_ins.get(layer)
    untuned, tuned, gain = (drop_in.score, drop_in.tuned, drop_in.gain) if drop_in else (None, None, None)
    low, high = _interval(gain)
    return {
        "chosen": summary(records) or None,
        "chosen_by_run": [
            {"seed": run.seed, "fold": run.fold, "values": chosen(run)} for run in tuned_runs(records)
        ],
        "drop_in_mean": untuned.mean if untuned else None,
        "tuned_mean": tuned.mean if tuned else None,
        "gain_pairs": gain.n if gain else 0 if drop_in else None,
        "gain": gain.mean if gain else None,
        "gain_low": low,
        "gain_high": high,
    }


def _row(row: ScoreRow) -> dict[str, Any]:
    low, high = _interval(row.score)
    return {
        "layer": row.name,
        "seeds": len(row.scores),
        "failed": len(row.failed),
        "undefined": len(row.undefined),
        "mean": row.score.mean if row.score else None,
        "adjusted_mean": row.adjusted_mean,
        "sd": row.score.sd if row.score else None,
        "low": low,
        "high": high,
        "by_seed": {draw.seed: score for draw, score in row.scores.items()},
    }


def _comparison(comparison: Comparison | None) -> dict[str, Any]:
    difference = comparison.difference if comparison else None
    low, high = _interval(difference)
    return {
        "against": comparison.against if comparison else None,
        "pairs": difference.n if difference else 0 if comparison else None,
        "difference": difference.mean if difference else None,
        "difference_low": low,
        "difference_high": high,
        "p": comparison.p if comparison else None,
        "p_holm": comparison.p_holm if comparison else None,
        "verdict": comparison.verdict.value if comparison else None,
        "seeds_needed": comparison.seeds_needed if comparison else None,
        "needs_more_graphs": comparison.needs_more_graphs if comparison else None,
    }


def _interval(estimate: Estimate | None) -> tuple[float | None, float | None]:
    return (estimate.interval if estimate else None) or (None, None)


def _across(across: Across) -> dict[str, Any]:
    return {
        "metric": across.metric.name,
        "tasks": [found.task.name for found in across.tasks],
        "overall": asdict(across.overall),
        "by_size": [asdict(ranking) for ranking in across.by_size],
        "layers_left_out": across.layers_left_out,
        "tasks_left_out": across.tasks_left_out,
        "distinct_tasks": across.distinct_tasks,
        "friedman_p": across.friedman_p,
        "pairs": [asdict(test) for test in across.pairs],
        "recommendation": " ".join(advise_across(across)),
    }
