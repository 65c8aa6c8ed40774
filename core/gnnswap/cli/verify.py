"""`gnnswap verify`"""

import json
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click

from gnnswap.cli import parameters
from gnnswap.cli.sweep import sweep
from gnnswap.cli.terminal import note, print_table
from gnnswap.options import parse_pairs
from gnnswap.runs.devices import device_slots
from gnnswap.runs.launcher import Launcher
from gnnswap.runs.local import local_runners
from gnnswap.runs.spec import Plan
from gnnswap.runs.store import Store
from gnnswap.settings import Settings
from gnnswap.text import terminal_text
from gnnswap.verifying.checks import Check, Verdict
from gnnswap.verifying.measuring import judge_runs, measure


@click.command()
@parameters.plugins_option
@click.option(
    "--published", is_flag=True, help="Check published figures, on full recipes, instead of parity."
)
@click.option("--check", "only", multiple=True, metavar="NAME", help="Only this check. Repeats.")
@click.option(
    "--set", "pairs", multiple=True, metavar="KEY=VALUE", help="For the plugin, such as speed_off=all."
)
@parameters.device_option
@parameters.jobs_option
@click.option(
    "--out", type=parameters.FOLDER, help="Keep the full runs here, and carry on from those it has."
)
@click.option("--json", "as_json", is_flag=True, help="Print each verdict on one line.")
@parameters.with_settings
def verify(
    plugins: tuple[str, ...],
    published: bool,
    only: tuple[str, ...],
    pairs: tuple[str, ...],
    device: str | None,
    jobs: int | None,
    out: Path | None,
    as_json: bool,
    settings: Settings,
) -> None:
    """Check that `--layer upstream` gives what each upstream's own entry point gives.

    The exit status is 1 if a check failed, or if none of a plugin's checks could run.
    """
    with Launcher() as launcher:
        checks: list[Check] = launcher.call(
            "gnnswap.verifying.worker:plan_checks",
            plugins,
            published,
            only,
            parse_pairs(pairs),
            device,
            settings,
            launcher.folder,
        )
        done = _measure(checks, launcher, jobs, settings)
        done.update(_train(checks, launcher, jobs, Store(out or launcher.folder / "runs"), settings))
    verdicts = [
        done.get(at) or Verdict(check, "not run", detail=check.unavailable) for at, check in enumerate(checks)
    ]
    (_print_json if as_json else _print_table)(verdicts)
    counts = Counter(verdict.result for verdict in verdicts)
    note(f"Checks: {counts['passed']} passed, {counts['FAILED']} failed, {counts['not run']} not run.")
    shown_right = {verdict.check.plugin for verdict in verdicts if verdict.result == "passed"}
    click.get_current_context().exit(int(counts["FAILED"] > 0 or shown_right != {c.plugin for c in checks}))


def _measure(
    checks: Sequence[Check], launcher: Launcher, jobs: int | None, settings: Settings
) -> dict[int, Verdict]:
    quick = {at: check for at, check in enumerate(checks) if check.plan and check.kind != "published"}

    def announce(check: Check) -> Verdict:
        note(f"Checking {check.plugin} {check.name}")
        return measure(check, launcher, settings)

    memory_mb = max((check.plan.memory_mb for check in checks if check.plan), default=1)
    pool = ThreadPoolExecutor(len(device_slots(("cpu",), jobs, 1, 2 * memory_mb)))  # upstreams take more
    try:
        return dict(zip(quick, pool.map(announce, quick.values()), strict=True))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _train(
    checks: Sequence[Check], launcher: Launcher, jobs: int | None, store: Store, settings: Settings
) -> dict[int, Verdict]:
    plans = {at: check.plan for at, check in enumerate(checks) if check.plan and check.kind == "published"}
    if not plans:
        return {}
    specs = tuple({spec.key: spec for plan in plans.values() for spec in plan.specs}.values())
    largest = max(plans.values(), key=lambda plan: plan.memory_mb)
    runners = local_runners(launcher, Plan(specs, (), largest.devices, largest.memory_mb), jobs, settings)
    outcomes = {outcome.spec.key: outcome for outcome in sweep(specs, runners, store, force=False)}
    return {
        at: judge_runs(checks[at], [outcomes[spec.key] for spec in plan.specs]) for at, plan in plans.items()
    }


def _print_json(verdicts: Sequence[Verdict]) -> None:
    for verdict in verdicts:
        fields = {
            name: getattr(verdict.check, name) for name in ("plugin", "name", "kind", "expected", "source")
        }
        fields |= {name: getattr(verdict, name) for name in ("measured", "tolerance", "detail")}
        click.echo(json.dumps({**fields, "verdict": verdict.result}))


def _print_table(verdicts: Sequence[Verdict]) -> None:
    rows = []
    for verdict in verdicts:
        check = verdict.check
        numbers = [
            "" if n is None else f"{n:.4g}" for n in (check.expected, verdict.measured, verdict.tolerance)
        ]
        rows.append([check.plugin, check.name, *numbers, verdict.result, check.source])
    print_table(["plugin", "check", "expected", "measured", "tolerance", "verdict", "source"], rows)
    click.echo()
    for verdict in verdicts:
        if verdict.detail:
            click.echo(terminal_text(f"{verdict.check.plugin} {verdict.check.name}: {verdict.detail}"))
