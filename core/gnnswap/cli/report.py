"""`gnnswap report`"""

import pkgutil
import shutil
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gnnswap.cli import parameters
from gnnswap.cli.terminal import note
from gnnswap.errors import InputError
from gnnswap.layers.info import UPSTREAM

if TYPE_CHECKING:
    from gnnswap.report.summary import Report

# Named, not imported, so that `--help` does not wait for scipy.
_WRITERS = {
    "json": "gnnswap.report.export:to_json",
    "csv": "gnnswap.report.export:to_csv",
    "markdown": "gnnswap.report.markdown:to_markdown",
    "latex": "gnnswap.report.latex:to_latex",
}
_PIPE_SIZE = (100, 24)
_NARROWEST = 40


@click.command()
@click.argument("folder", metavar="[DIR]", type=click.Path(path_type=Path), default="runs")
@click.option("--metric", help="What to compare. [default: kendall_tau, else each task's first metric]")
@click.option(
    "--baseline", default=UPSTREAM, show_default=True, metavar="LAYER", help="What to compare with."
)
@click.option("--format", "form", type=click.Choice(["table", *_WRITERS]), default="table", show_default=True)
@click.option(
    "--html", type=click.Path(dir_okay=False, path_type=Path), help="Also write one self-contained page."
)
@click.option("--figures", type=parameters.FOLDER, help="Also save each figure there, as PDF and PNG.")
def report(
    folder: Path, metric: str | None, baseline: str, form: str, html: Path | None, figures: Path | None
) -> None:
    """Compare the runs stored under DIR (by default, runs), and say which differences exceed seed noise.

    DIR can also be a table from `pack`.
    """
    from gnnswap.report.summary import report_on_folder

    found = report_on_folder(folder, metric, baseline)
    print_report(found, form)
    if html or figures:
        _illustrate(found, html, figures)


def print_report(found: "Report", form: str = "table") -> None:
    from gnnswap.report.terminal import to_terminal

    text = to_terminal(found, terminal_width()) if form == "table" else _write(found, form)
    click.echo(text, nl=False)
    for reason in found.skipped:
        note(f"Skipped: {reason}")


def terminal_width() -> int:
    return max(shutil.get_terminal_size(_PIPE_SIZE).columns, _NARROWEST)


def _write(found: "Report", form: str) -> str:
    return pkgutil.resolve_name(_WRITERS[form])(found)


def _illustrate(found: "Report", html: Path | None, figures: Path | None) -> None:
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
                _save(figures / f"{picture.name}.{suffix}", content)
    for problem in problems:
        note(f"Skipped: {problem}")
    if figures:
        note(f"Figures are in {figures}")
    if html:
        _save(html, to_html(found, drawn, [*found.skipped, *problems]).encode())
        note(f"The page is {html}")


def _save(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Name another place.") from error
