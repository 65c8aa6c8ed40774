"""Writing to a terminal. Every cell is text, never markup."""

from collections.abc import Iterable, Sequence

import click
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from gnnswap.text import terminal_text

_PIPE_WIDTH = 200


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> None:
    console = Console()
    if not console.is_terminal:
        console.width = _PIPE_WIDTH
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for name in header:
        table.add_column(Text(terminal_text(name)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(terminal_text(str(cell))) for cell in row))
    if title:
        console.print(Text(terminal_text(title), style="bold"))
    console.print(table)


def note(message: str) -> None:
    """Print a message on stderr, so that stdout holds only results."""
    click.echo(terminal_text(message), err=True)
