"""Prints the command reference: `python docs/cli_page.py > docs/reference/cli.md`."""

import inspect
from collections import Counter
from collections.abc import Iterator

import click

from gnnswap.cli.main import main

_OPENING = """\
# Command line

<!-- Written by docs/cli_page.py. -->

Results go to standard output and progress to standard error. [Data sets](datasets.md#where-files-come-from)
has the environment variables, and `gnnswap list options` what `--set` takes.

| Exit status | Means |
|--:|---|
| 0 | done |
| 1 | a run or a check failed |
| 2 | bad usage or input |
| 130 | interrupted |"""

_SHARED_BY = 5
"""An option that this many commands describe alike is described once."""
Row = tuple[str, str]


def commands(command: click.Command, name: str, parent: click.Context | None) -> Iterator[click.Context]:
    context = click.Context(command, parent, name)
    if not isinstance(command, click.Group):
        yield context
        return
    for child in command.list_commands(context):
        found = command.get_command(context, child)
        assert found
        yield from commands(found, child, context)


def rows_of(context: click.Context) -> list[Row]:
    options = (each for each in context.command.params if isinstance(each, click.Option))
    records = filter(None, (each.get_help_record(context) for each in options))
    return [(f"`{flags}`", " ".join(text.split())) for flags, text in records]


def table(rows: list[Row]) -> str:
    lines = ("| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in rows)
    return "\n".join(["| Option | |", "|---|---|", *lines])


def blocks(context: click.Context, shared: list[Row]) -> Iterator[str]:
    command, rows = context.command, rows_of(context)
    yield f"## {context.command_path}"
    yield f"```text\n{' '.join([context.command_path, *command.collect_usage_pieces(context)])}\n```"
    yield inspect.cleandoc(command.help or "")
    if own := [row for row in rows if row not in shared]:
        yield table(own)
    if flags := [f"`{row[0].strip('`').split()[0]}`" for row in rows if row in shared]:
        yield f"[Shared options](#shared-options): {', '.join(flags)}."
    if command.epilog:
        yield command.epilog


if __name__ == "__main__":
    contexts = list(commands(main, "gnnswap", None))
    counts = Counter(row for context in contexts for row in rows_of(context))
    shared = [row for row, count in counts.items() if count >= _SHARED_BY]
    sections = (block for context in contexts for block in blocks(context, shared))
    print("\n\n".join([_OPENING, "## Shared options", table(shared), *sections]))
