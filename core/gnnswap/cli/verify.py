"""`gnnswap verify`"""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import click

from gnnswap.checks.check import Check
from gnnswap.cli import parameters
from gnnswap.execute.engine import Engine
from gnnswap.options import parse_pairs
from gnnswap.terminal import note, print_table
from gnnswap.text import terminal_text

_VERDICTS = {"passed": "passed", "failed": "FAILED", "skipped": "not run"}


@click.command()
@parameters.plugins_option
@click.option(
    "--published", is_flag=True, help="Check published figures, on full recipes, instead of parity."
)
@click.option("--check", "only", multiple=True, metavar="NAME", help="Only this check. Repeats.")
@click.option(
    "--set", "pairs", multiple=True, metavar="KEY=VALUE", help="For the plugin, such as speed_off=all."
)
@click.option(
    "--out", type=parameters.FOLDER, help="Keep the full runs here, and carry on from those it has."
)
@click.option("--json", "as_json", is_flag=True, help="Print each verdict on one line.")
@parameters.with_settings
@parameters.with_engine()
def verify(
    plugins: tuple[str, ...],
    published: bool,
    only: tuple[str, ...],
    pairs: tuple[str, ...],
    out: Path | None,
    as_json: bool,
    engine: Engine,
) -> None:
    """Check that `--layer upstream` gives what each upstream's own entry point gives.

    The exit status is 1 if a check failed, or if none of a plugin's checks could run.
    """
    with engine:
        from gnnswap.checks.verify import verify  # imported while the engine's server starts

        checks = verify(engine, plugins, published, only, parse_pairs(pairs), out)
    (_print_json if as_json else _print_table)(checks)
    counts = Counter(check.status for check in checks)
    note(f"Checks: {counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} not run.")
    unproven = {check.plugin for check in checks} - {c.plugin for c in checks if c.status == "passed"}
    click.get_current_context().exit(1 if counts["failed"] or unproven else 0)


def _print_json(checks: Sequence[Check]) -> None:
    for check in checks:
        fields = asdict(check)
        verdict = _VERDICTS[fields.pop("status")]
        click.echo(json.dumps({**fields, "verdict": verdict}))


def _print_table(checks: Sequence[Check]) -> None:
    rows = []
    for check in checks:
        numbers = ["" if n is None else f"{n:.4g}" for n in (check.expected, check.measured, check.tolerance)]
        rows.append([check.plugin, check.name, *numbers, _VERDICTS[check.status], check.source])
    print_table(["plugin", "check", "expected", "measured", "tolerance", "verdict", "source"], rows)
    click.echo()
    for check in checks:
        if check.detail:
            click.echo(terminal_text(f"{check.plugin} {check.name}: {check.detail}"))
