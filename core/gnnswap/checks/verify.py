"""`gnnswap verify`: each of a plugin's references becomes runs, and their outcomes become a check."""

import itertools
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import fmean

from gnnswap.checks.check import Check, largest_gap, seed_tolerance
from gnnswap.errors import Unavailable, unknown
from gnnswap.execute.engine import Engine, Outcome
from gnnswap.kinds.reference import reference_spec
from gnnswap.layers.info import UPSTREAM
from gnnswap.options import Value
from gnnswap.plan.planner import make_plan
from gnnswap.plan.request import PlanContext, Request
from gnnswap.plan.spec import RunSpec, Side
from gnnswap.plugins.plugin import Plugin
from gnnswap.plugins.references import Measurement, Parity, Published, Reference
from gnnswap.plugins.registry import Registry, is_file
from gnnswap.results.record import Record
from gnnswap.results.store import Store


@dataclass(frozen=True)
class _Planned:
    check: Check
    """Still `skipped`. If there are no specs, its detail says why."""
    specs: tuple[RunSpec, ...] = ()
    metric: str = ""
    seed_sd: float | None = None


def verify(
    engine: Engine,
    plugins: Sequence[str],
    published: bool,
    only: Sequence[str],
    overrides: Mapping[str, Value],
    out: Path | None,
) -> list[Check]:
    """With no `plugins`, every plugin that has an upstream is checked. Only full runs are kept in `out`."""
    planned = engine.plan(_plan_checks, plugins, published, only, overrides)
    specs = {spec.key: spec for each in planned for spec in each.specs}.values()
    scratch = engine.temporary_store()
    engine.submit([spec for spec in specs if spec.reference], scratch)
    if full_runs := [spec for spec in specs if not spec.reference]:
        engine.submit(full_runs, Store(out) if out else scratch)
    outcomes = {outcome.spec.key: outcome for outcome in engine.outcomes()}
    return [_judge(each, [outcomes[spec.key] for spec in each.specs]) for each in planned]


def _plan_checks(
    context: PlanContext,
    names: Sequence[str],
    published: bool,
    only: Sequence[str],
    overrides: Mapping[str, Value],
) -> list[_Planned]:
    registry = Registry(name for name in names if is_file(name))
    plugins = registry.select(names)
    if not plugins or "all" in map(str.lower, names):
        plugins = [plugin for plugin in registry.hosts if plugin.info.upstream or plugin.info.references]
    chosen = {
        plugin: [one for one in plugin.info.references if isinstance(one, Parity) != published]
        for plugin in plugins
    }
    known = [reference.name for references in chosen.values() for reference in references]
    for name in only:
        if name not in known:
            raise unknown("check", name, known)
    layer_files = [name for name in names if is_file(name) and not registry.select([name])]
    planned = []
    for plugin, references in chosen.items():
        if not references and not only:
            kind = "published" if published else "parity"
            why = f"The plugin declares no {'published figure' if published else 'parity check'}."
            planned.append(_Planned(Check("-", "skipped", why, plugin.info.name, kind)))
        planned += [
            _plan_check(context, plugin, layer_files, reference, overrides)
            for reference in references
            if not only or reference.name in only
        ]
    return planned


def _plan_check(
    context: PlanContext,
    plugin: Plugin,
    layer_files: Sequence[str],
    reference: Reference,
    overrides: Mapping[str, Value],
) -> _Planned:
    assert isinstance(reference, Parity | Published | Measurement)
    full = isinstance(reference, Published)
    check = Check(
        reference.name,
        "skipped",
        plugin=plugin.info.name,
        kind="published" if full else "parity" if isinstance(reference, Parity) else "measurement",
        source=reference.source,
        expected=0.0 if isinstance(reference, Parity) else reference.expected,
    )
    request = Request(
        plugins=(*layer_files, plugin.origin if is_file(plugin.origin) else plugin.info.name),
        layers=(UPSTREAM,),
        datasets=(reference.dataset,) if reference.dataset else (),
        seeds=reference.seeds,
        target=reference.target,
        overrides={**reference.recipe, "as_published": True, **overrides},
    )
    try:
        specs = make_plan(context if full else replace(context, device="cpu"), [request]).specs
    except Unavailable as error:
        return _Planned(replace(check, detail=str(error)))
    if isinstance(reference, Published):
        return _Planned(check, specs, reference.metric, reference.seed_sd)
    sides: tuple[Side, ...] = ("upstream", "plugin")
    pairs = itertools.product(specs, sides) if isinstance(reference, Parity) else [(specs[0], sides[0])]
    runs = tuple(reference_spec(spec, check.kind, check.name, side) for spec, side in pairs)
    return _Planned(replace(check, tolerance=reference.tolerance), runs)


def _judge(planned: _Planned, outcomes: Sequence[Outcome]) -> Check:
    check, records = planned.check, [outcome.record for outcome in outcomes]
    if not outcomes:
        return check
    for outcome in outcomes:
        if isinstance(outcome.error, Unavailable) and outcome.spec.reference:
            return replace(check, detail=str(outcome.error), tolerance=None)
        if not outcome.record.ok:
            seed = "" if outcome.spec.reference else f"Seed {outcome.spec.seed}: "
            return replace(check, status="failed", detail=f"{seed}{outcome.record.error}")
    try:
        measure = {"parity": _parity, "published": _published, "measurement": _measurement}[check.kind]
        check = measure(planned, records)
    except ValueError as error:
        return replace(check, status="failed", detail=str(error))
    assert check.measured is not None and check.expected is not None and check.tolerance is not None
    return replace(
        check, status="passed" if abs(check.measured - check.expected) <= check.tolerance else "failed"
    )


def _parity(planned: _Planned, records: Sequence[Record]) -> Check:
    """The records alternate between the upstream's side and the plugin's."""
    outputs = [
        {name: math.nan if v is None else v for name, v in r.upstream_metrics.items()} for r in records
    ]
    gap = max(map(partial(largest_gap, tolerance=planned.check.tolerance or 0), outputs[1::2], outputs[::2]))
    detail = f"largest gap over {sum(map(len, outputs[1::2])):,} model outputs"
    return replace(planned.check, measured=gap, detail=detail)


def _measurement(planned: _Planned, records: Sequence[Record]) -> Check:
    if (measured := records[0].upstream_metrics[planned.check.name]) is None:
        raise ValueError("The measured value is not finite.")
    return replace(planned.check, measured=measured)


def _published(planned: _Planned, records: Sequence[Record]) -> Check:
    """Folds are averaged within a seed."""
    by_seed = defaultdict(list)
    for record in records:
        if (value := record.upstream_metrics.get(planned.metric)) is None:
            raise ValueError(f"Seed {record.seed}: it has no {planned.metric}.")
        by_seed[record.seed].append(value)
    values = [fmean(folds) for folds in by_seed.values()]
    detail = f"{planned.metric} by seed: {', '.join(f'{value:.4f}' for value in values)}"
    tolerance = seed_tolerance(values, planned.seed_sd)
    return replace(planned.check, measured=fmean(values), tolerance=tolerance, detail=detail)
