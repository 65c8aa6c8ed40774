"""Prints the command reference: `python docs/cli_page.py > docs/reference/cli.md`."""

import inspect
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


def blocks(command: click.Command, name: str, parent: click.Context | None) -> Iterator[str]:
    context = click.Context(command, parent, name)
    if isinstance(command, click.Group):
        for child in command.list_commands(context):
            found = command.get_command(context, child)
            assert found
            yield from blocks(found, child, context)
        return
    yield f"## {context.command_path}"
    yield f"```text\n{' '.join([context.command_path, *command.collect_usage_pieces(context)])}\n```"
    yield inspect.cleandoc(command.help or "")
    options = [each.get_help_record(context) for each in command.params if isinstance(each, click.Option)]
    rows = [[f"`{flags}`", " ".join(text.split())] for flags, text in filter(None, options)]
    if rows:
        lines = ("| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in rows)
        yield "\n".join(["| Option | |", "|---|---|", *lines])
    if command.epilog:
        yield command.epilog


if __name__ == "__main__":
    print("\n\n".join([_OPENING, *blocks(main, "gnnswap", None)]))
