"""The `gnnswap` command: its subcommands, and how errors reach the user."""

import gc
import pkgutil
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from gnnswap.errors import GnnswapError, log_bug, unknown
from gnnswap.text import terminal_text

# Summaries stand here so that `--help` imports no command.
COMMANDS = {
    "run": ("gnnswap.cli.run:run", "Train layers inside plugins, and compare them."),
    "select": (
        "gnnswap.cli.select:select",
        "Find the best layer and recipe for your data, and keep a model.",
    ),
    "report": ("gnnswap.cli.report:report", "Compare stored runs: tables, verdicts and figures."),
    "pack": ("gnnswap.cli.pack:pack", "Gather stored runs into one small table, to publish."),
    "verify": ("gnnswap.cli.verify:verify", "Check plugins against their upstreams' numbers."),
    "predict": ("gnnswap.cli.predict:predict", "Score new graphs with stored models."),
    "refit": ("gnnswap.cli.refit:refit", "Train stored models again on all the labelled graphs, to deploy."),
    "explain": ("gnnswap.cli.explain:explain", "Show what a stored model has learnt."),
    "distill": ("gnnswap.cli.distill:distill", "Turn a stored model into one that passes no messages."),
    "exec": ("gnnswap.cli.script:exec_script", "Swap a layer in any PyG script, with no plugin."),
    "plugin": ("gnnswap.cli.plugin:plugin", "Scan a repository, start a plugin, or check one."),
    "list": ("gnnswap.cli.listing:listing", "Show the plugins, layers, data sets, options or speed patches."),
    "fetch": ("gnnswap.cli.fetch:fetch", "Fetch checkouts and data ahead of a run."),
}


class _Stopped(KeyboardInterrupt):
    """Its argument is the signal's number."""


@contextmanager
def _stopping_like_ctrl_c() -> Iterator[None]:
    """Make SIGTERM, which schedulers send, end the workers and remove temporary files too."""

    def stop(number: int, frame: object) -> None:
        signal.signal(number, signal.SIG_IGN)  # a second one must not cut the clean-up short
        raise _Stopped(number)

    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in COMMANDS:
            raise click.UsageError(str(unknown("command", cmd_name, COMMANDS)), ctx)
        return pkgutil.resolve_name(COMMANDS[cmd_name][0])

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with _stopping_like_ctrl_c():
                return super().invoke(ctx)
        except GnnswapError as error:
            click.echo(f"Error: {terminal_text(str(error))}", err=True)
            ctx.exit(error.exit_status)
        except (click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError):
            raise
        except Exception as error:
            click.echo(f"Error: {terminal_text(str(log_bug(error)))}", err=True)
            ctx.exit(GnnswapError.exit_status)
        except KeyboardInterrupt as stop:
            click.echo("\nInterrupted. Finished runs are kept, and the same command carries on.", err=True)
            ctx.exit(128 + (stop.args[0] if isinstance(stop, _Stopped) else signal.SIGINT))


@click.group("gnnswap", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="gnnswap")
def main() -> None:
    """Find out which message-passing layer is best for your graph regressor."""
    gc.set_threshold(200_000)  # records hold many lists and no cycles, and searching them slows a report
