"""The text on a figure. A figure travels without the report's notes, so it carries those that matter."""

import textwrap
from collections.abc import Callable, Iterable, Sequence

from matplotlib.figure import Figure

from gnnswap.analysis.findings import Findings
from gnnswap.analysis.protocol import recipe_changes
from gnnswap.report.marks import MARKS, Mark, lacks_seeds, marks_of
from gnnswap.report.names import layer_title, task_title
from gnnswap.text import one_line

_LONGEST_NAME = 30
_NOTE_LETTERS_PER_INCH = 17
_NOTE_LINE_INCHES = 0.13


def titled_figure(title: str, size: tuple[float, float], notes: Iterable[str] = ()) -> Figure:
    """`size` leaves out the notes, which go underneath."""
    lines = textwrap.wrap("  ".join(notes), int(_NOTE_LETTERS_PER_INCH * size[0]))
    figure = Figure((size[0], size[1] + _NOTE_LINE_INCHES * len(lines)), layout="constrained")
    figure.suptitle(wrapped(title, 60))
    if lines:
        figure.supxlabel("\n".join(lines), x=0.01, ha="left", size=7, color="#444444")
    return figure


def title_of(found: Findings) -> str:
    """With the settings that were changed from the host's recipe."""
    changes = [change.partition(" (not ")[0] for change in recipe_changes(found.task) or ()]
    title = task_title(found)
    name, bracket, labels = title.rpartition(" (") if title.endswith(" labels)") else (title, "", "")
    return ", ".join([name, *(change for change in changes if change not in name)]) + bracket + labels


def marked_name(layer: str, tasks: Sequence[Findings]) -> str:
    return shortened(layer_title(layer, tasks)) + "".join(mark.raised for mark in marks_of(layer, tasks))


def footnotes(
    tasks: Sequence[Findings], marks: Callable[[str, list[Findings]], list[Mark]] = marks_of
) -> list[str]:
    used = {mark for found in tasks for layer in found.rows for mark in marks(layer, [found])}
    return [f"{mark.raised}{mark.text}" for mark in MARKS if mark in used]


def adjustment_note(tasks: Sequence[Findings]) -> list[str]:
    lacking = any(lacks_seeds(found, row) for found in tasks for row in found.rows.values())
    return ["Where a layer lacks some seeds, its mean is adjusted for how hard those are."] * lacking


def shortened(text: str) -> str:
    """Cut in the middle, as layers' options differ at the end."""
    text, half = one_line(text), _LONGEST_NAME // 2
    return text if len(text) <= _LONGEST_NAME else f"{text[: half - 1]}…{text[-half:]}"


def wrapped(text: str, width: int) -> str:
    """The last line is always kept, as it says when labels are not real ones."""
    lines = textwrap.wrap(one_line(text), width, break_on_hyphens=False)
    return "\n".join(lines if len(lines) <= 5 else [*lines[:2], "…", *lines[-2:]])
