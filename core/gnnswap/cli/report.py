"""`gnnswap report`"""

import shutil
from collections.abc import Callable
from functools import partial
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
_OTHER_LETTERS = (
    "Some names have letters that LaTeX's default fonts lack. Compile with XeLaTeX or LuaLaTeX and a font "
    "that has them, or they are printed as codes such as [U+5C64]."
)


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
    "--details", is_flag=True, help="Also show single seeds, p values, and the tuning and declared tables."
)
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
    details: bool,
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
    print_report(found, form, details)
    if html or figures:
        _illustrate(found, html, figures)


def print_report(found: "Analysis", form: str = "table", details: bool = False) -> None:
    from gnnswap.report import export, latex, markdown, terminal, tex  # imported late, as they need scipy

    writers: dict[str, Callable[[Analysis], str]] = {
        "table": partial(terminal.to_terminal, width=terminal_width(), details=details),
        "json": export.to_json,
        "csv": export.to_csv,
        "markdown": markdown.to_markdown,
        "latex": partial(latex.to_latex, details=details),
    }
    click.echo(text := writers[form](found), nl=False)
    if form == "latex" and tex.LETTER in text:
        note(_OTHER_LETTERS)
    for reason in found.skipped:
        note(f"Skipped: {reason}")


def terminal_width() -> int:
    return max(shutil.get_terminal_size(_PIPE_SIZE).columns, _NARROWEST)


def _illustrate(found: "Analysis", html: Path | None, figures: Path | None) -> None:
    from gnnswap.report.figures import pictures
    from gnnswap.report.fonts import Fonts
    from gnnswap.report.page import to_html

    problems: list[str] = []
    formats = [*(["svg"] if html else []), *(["pdf", "png"] if figures else [])]
    drawn, fonts = [], Fonts()
    for picture in pictures(found, problems):
        for suffix, content in picture.render(formats, fonts).items():
            if suffix == "svg":
                drawn.append((picture, content))
            elif figures:
                write_whole(figures / f"{picture.name}.{suffix}", content)
    for problem in problems:
        note(f"Skipped: {problem}")
    if figures and (complaint := fonts.complaint()):  # on the page, the browser finds the fonts
        note(complaint)
    if figures:
        note(f"Figures are in {figures}")
    if html:
        write_whole(html, to_html(found, drawn, [*found.skipped, *problems]))
        note(f"The page is {html}")
