"""A report as one HTML page that loads nothing and runs no script."""

import base64
from collections import defaultdict
from collections.abc import Sequence

import jinja2

from gnnswap.analysis.summary import Analysis
from gnnswap.report.document import legend, opening, task_sections
from gnnswap.report.figures import Picture
from gnnswap.text import counted, one_line


def to_html(report: Analysis, drawn: Sequence[tuple[Picture, bytes]], skipped: Sequence[str]) -> str:
    """`drawn` holds each figure with its SVG."""
    images = defaultdict(list)
    for picture, svg in drawn:
        images[picture.task].append((picture, base64.b64encode(svg).decode()))
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("gnnswap.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: one_line(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    runs = sum(len(found.task.records) for found in report.tasks)
    return environment.get_template("page.html.j2").render(
        extent=f"{counted(runs, 'run')} in {counted(len(report.tasks), 'task')}",
        opening=opening(report),
        tasks=[task_sections(report, found) for found in report.tasks],
        images=images,
        skipped=skipped,
        legend=legend(report.tasks),
    )
