"""`gnnswap explain`"""

import functools
import json
from pathlib import Path

import click

from gnnswap.cli import parameters
from gnnswap.errors import GnnswapError
from gnnswap.execute.launcher import Launcher
from gnnswap.explaining.agreement import Rankings, compare, pair_table, summary_table, task_key
from gnnswap.explaining.files import folder_for, summary_of, write_explanation, write_table
from gnnswap.explaining.finding import can_explain, find_runs, insights_of
from gnnswap.explaining.tables import Cell, InsightTable, tables_of
from gnnswap.insights import Insights
from gnnswap.plan.spec import RunSpec
from gnnswap.report.fonts import Fonts
from gnnswap.settings import Settings
from gnnswap.terminal import note, print_table
from gnnswap.text import terminal_text

_MOST_PLACES = 12


@click.command()
@click.argument(
    "paths", metavar="RUN...", nargs=-1, required=True, type=click.Path(True, False, path_type=Path)
)
@click.option(
    "--out", type=parameters.FOLDER, default="explanations", show_default=True, help="Where files go."
)
@click.option("--top", type=click.IntRange(1), default=5, show_default=True, help="Rows shown of each list.")
@click.option("--device", default="cpu", show_default=True, help="cpu, cuda or cuda:N.")
@click.option(
    "--json", "as_json", is_flag=True, help="Print each run's insights.json on one line, plus its path."
)
@parameters.with_settings
def explain(
    paths: tuple[Path, ...], out: Path, top: int, device: str, as_json: bool, settings: Settings
) -> None:
    """Show what stored models have learnt: which nodes, features and subgraphs matter, and the best design.

    RUN is a result folder, or any folder above some. Given several runs of one task, it also shows how far
    their layers agree.
    """
    tasks: dict[str, list[Rankings]] = {}
    failures, fonts = 0, Fonts()
    with Launcher() as launcher:
        ask = functools.cache(lambda plugin, files: launcher.call(can_explain, plugin, files))
        runs = find_runs(paths, lambda spec: ask(spec.plugin, spec.files), note)
        folders = {run: folder_for(spec, out) for run, spec in runs.items()}
        for run, spec in runs.items():
            try:
                log = launcher.folder / "log"  # for what the upstream prints
                insights = launcher.call(insights_of, run, device, settings, log=log)
            except GnnswapError as error:
                if len(runs) == 1:
                    raise
                failures += 1
                note(f"Error: {spec}: {error}")
                continue
            write_explanation(spec, insights, folders[run], fonts)
            tasks.setdefault(task_key(spec), []).append(Rankings.of(spec, insights))
            if as_json:
                click.echo(json.dumps({**summary_of(spec, insights), "path": str(folders[run])}))
            else:
                _print_run(spec, insights, folders[run], top if len(runs) == 1 else None)
    for findings in tasks.values():
        if pairs := compare(findings):
            path = write_table(pair_table(pairs), folder_for(pairs[0].first, out).parents[1])
            if not as_json:
                _print(summary_table(pairs))
            note(f"Every pair of runs: {path}")
    if complaint := fonts.complaint():
        note(complaint)
    if len(tasks) > 1:
        note(f"These are {len(tasks)} tasks: only runs with one data set, target and recipe are compared.")
    if failures:
        raise GnnswapError(f"{failures} of {len(runs)} runs could not be explained.")


def _print_run(spec: RunSpec, insights: Insights, folder: Path, top: int | None) -> None:
    """In full for a run on its own, and in a few lines for one of several (`top` is `None`)."""
    lines = [f"{spec}: trained on {spec.train_target} ({spec.data.labels} labels)"]
    if top:
        _echo([lines.pop(), ""])
        for table in tables_of(insights, top):
            # With many places, the design below says the same in less room.
            if table.name != "subgraphs" or len(insights.subgraphs) <= _MOST_PLACES:
                _print(table)
        if insights.design:
            choices = list(insights.design.choices.items())
            cut = (
                f", the first {_MOST_PLACES} of {len(choices)} places" if len(choices) > _MOST_PLACES else ""
            )
            _print(InsightTable("design", f"Best design{cut}", ("place", "choice"), choices[:_MOST_PLACES]))
    elif insights.hops:
        lines.append(f"  Spearman by hop: {' '.join(_shown(hop.spearman) for hop in insights.hops)}")
    indent = "" if top else "  "
    if insights.design and insights.design.predicted is not None:
        lines.append(
            f"{indent}The model predicts {insights.design.predicted:.5g} for the design; nothing measured it."
        )
    lines += [f"{indent}No {refusal.part}: {refusal.reason}" for refusal in insights.refused]
    _echo([*lines, *(indent + text for text in insights.notes), f"{indent}Files: {folder}", ""])


def _print(table: InsightTable) -> None:
    print_table(table.header, ([_shown(cell) for cell in row] for row in table.rows), table.title)
    click.echo()


def _echo(lines: list[str]) -> None:
    click.echo(terminal_text("\n".join(lines)))


def _shown(cell: Cell) -> str:
    if isinstance(cell, float):
        return f"{cell:.3f}" if 0.01 <= abs(cell) < 1e5 else f"{cell:z.3g}"
    return "-" if cell is None else str(cell)
