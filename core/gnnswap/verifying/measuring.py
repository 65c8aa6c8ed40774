"""Taking each kind of check to its verdict."""

import statistics
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gnnswap.errors import GnnswapError, Unavailable
from gnnswap.runs.engine import Outcome
from gnnswap.runs.launcher import Launcher
from gnnswap.settings import Settings
from gnnswap.verifying.checks import Check, Verdict, judge, largest_gap, seed_tolerance


def measure(check: Check, launcher: Launcher, settings: Settings) -> Verdict:
    """A parity check or a measurement. The two sides of a parity check never share a process."""
    assert check.plan and check.tolerance is not None

    def call(function: str, *arguments: Any) -> Any:
        with tempfile.TemporaryDirectory(dir=launcher.folder) as folder:
            return launcher.call(
                f"gnnswap.verifying.worker:{function}", *arguments, settings, log=Path(folder, "log")
            )

    try:
        if check.kind == "measurement":
            return judge(
                check, call("call_reference", check.plan.specs[0], check.name, check.kind), check.tolerance
            )
        gaps, graphs = [], 0
        for spec in check.plan.specs:
            theirs = call("call_reference", spec, check.name, check.kind)
            ours = call("plugin_outputs", spec)
            gaps.append(largest_gap(ours, theirs, check.tolerance))
            graphs += len(ours)
    except Unavailable as error:
        return Verdict(check, "not run", detail=str(error))
    except (GnnswapError, ValueError) as error:
        return Verdict(check, "FAILED", tolerance=check.tolerance, detail=str(error))
    return judge(check, max(gaps), check.tolerance, f"largest gap over {graphs:,} model outputs")


def judge_runs(check: Check, outcomes: Sequence[Outcome]) -> Verdict:
    """A published figure, against the runs of its seeds. Folds are averaged within a seed."""
    by_seed: dict[int, list[float]] = {}
    for outcome in outcomes:
        value = outcome.record["upstream_metrics"].get(check.metric)
        if value is None:
            why = outcome.record["error"] or f"it has no {check.metric}."
            return Verdict(check, "FAILED", detail=f"Seed {outcome.spec.seed}: {why}")
        by_seed.setdefault(outcome.spec.seed, []).append(value)
    values = [statistics.fmean(folds) for folds in by_seed.values()]
    try:
        tolerance = seed_tolerance(values, check.seed_sd)
    except ValueError as error:
        return Verdict(check, "FAILED", detail=str(error))
    detail = f"{check.metric} by seed: {', '.join(f'{value:.4f}' for value in values)}"
    return judge(check, statistics.fmean(values), tolerance, detail)
