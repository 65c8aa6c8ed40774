"""`gnnswap report`"""

import shutil
from pathlib import Path
from typing import TYPE_CHECKING, get_args

import click

from gnnswap.api import analyse_folder
from gnnswap.cli import parameters
from gnnswap.layers.info import UPSTREAM
from gnnswap.output import write_whole
from gnnswap.results.breakdown import By
from gnnswap.terminal import note

if TYPE_CHECKING:
    from gnnswap.analysis.summary import Analysis

_FORMATS = ("table", "json", "csv", "markdown", "latex")
_PIPE_SIZE = (100, 24)
_NARROWEST = 40


@click.command()
@click.argument("folder", metavar="[DIR]", type=click.Path(path_type=Path), default="runs")
@parameters.once("--metric", help="What to compare. [default: kendall_tau, else each task's first metric]")
@parameters.once(
    "--baseline", default=[UPSTREAM], metavar="LAYER", help=f"What to compare with. [default: {UPSTREAM}]"
)
@parameters.once(
    "--by", type=click.Choice(get_args(By)), help="Also break each score down by graph size or by group."
)
@click.option("--format", "form", type=click.Choice(_FORMATS), default="table", show_default=True)
@click.option(
    "--html", type=click.Path(dir_okay=False, path_type=Path), help="Also write one self-contained page."
)
@click.option("--figures", type=parameters.FOLDER, help="Also save each figure there, as PDF and PNG.")
def report(
    folder: Path,
    metric: str | None,
    baseline: str,
    by: By | None,
    form: str,
    html: Path | None,
    figures: Path | None,
) -> None:
    """Compare the runs stored under DIR (by default, runs), and say which differences exceed chance.

    DIR can also be a table from `pack`.
    """
    found = analyse_folder(folder, metric, baseline)
    if by:
        from gnnswap.analysis.summary import broken_down  # imported late, as it needs scipy

        found = broken_down(found, by)
    print_report(found, form)
    if html or figures:
        _illustrate(found, html, figures)


def print_report(found: "Analysis", form: str = "table") -> None:
    from gnnswap.report import export, latex, markdown, terminal  # imported late, as they need scipy

    writers = {
        "json": export.to_json,
        "csv": export.to_csv,
        "markdown": markdown.to_markdown,
        "latex": latex.to_latex,
    }
    text = terminal.to_terminal(found, terminal_width()) if form == "table" else writers[form](found)
    click.echo(text, nl=False)
    for reason in found.skipped:
        note(f"Skipped: {reason}")


def terminal_width() -> int:
    return max(shutil.get_terminal_size(_PIPE_SIZE).columns, _NARROWEST)


def _illustrate(found: "Analysis", html: Path | None, figures: Path | None) -> None:
    from gnnswap.report.figures import pictures
    from gnnswap.report.page import to_html

    problems: list[str] = []
    formats = [*(["svg"] if html else []), *(["pdf", "png"] if figures else [])]
    drawn = []
    for picture in pictures(found, problems):
        for suffix, content in picture.render(formats).items():
            if suffix == "svg":
                drawn.append((picture, content))
            elif figures:
                write_whole(figures / f"{picture.name}.{suffix}", content)
    for problem in problems:
        note(f"Skipped: {problem}")
    if figures:
        note(f"Figures are in {figures}")
    if html:
        write_whole(html, to_html(found, drawn, [*found.skipped, *problems]))
        note(f"The page is {html}")
