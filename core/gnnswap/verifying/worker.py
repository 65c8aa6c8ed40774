"""The parts of a check that need torch, each called in a process of its own."""

import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from gnnswap.errors import InputError, Unavailable, unknown
from gnnswap.layers.info import UPSTREAM
from gnnswap.options import Value
from gnnswap.plugins.plugin import Plugin
from gnnswap.plugins.references import Measurement, Parity, Published, Reference
from gnnswap.plugins.registry import Registry, is_file
from gnnswap.pointers import resolve
from gnnswap.runs.host import open_host
from gnnswap.runs.planning import make_plan
from gnnswap.runs.spec import Request, RunSpec
from gnnswap.runs.staging import read_staged
from gnnswap.runs.training import train
from gnnswap.settings import Settings
from gnnswap.verifying.checks import Check


def plan_checks(
    names: Sequence[str],
    published: bool,
    only: Sequence[str],
    overrides: Mapping[str, Value],
    device: str | None,
    settings: Settings,
    folder: Path,
) -> list[Check]:
    """The checks to make. With no `names`, those of every plugin that has an upstream."""
    files = [name for name in names if is_file(name)]
    registry = Registry(map(Path, files))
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
    checks = []
    for plugin, references in chosen.items():
        if not references and not only:
            why = "The plugin declares no such reference."
            checks.append(
                Check(plugin.info.name, "-", "published" if published else "parity", unavailable=why)
            )
        for reference in references:
            if not only or reference.name in only:
                check = _describe(plugin, reference)
                request = Request(
                    plugins=(
                        *(name for name in files if not registry.select([name])),
                        plugin.origin if is_file(plugin.origin) else plugin.info.name,
                    ),
                    layers=(UPSTREAM,),
                    datasets=(reference.dataset,) if reference.dataset else (),
                    seeds=reference.seeds,
                    target=reference.target,
                    overrides={**reference.recipe, "as_published": True, **overrides},
                )
                try:
                    plan = make_plan(
                        [request], device if check.kind == "published" else "cpu", settings, folder
                    )
                    checks.append(dataclasses.replace(check, plan=plan))
                except Unavailable as error:
                    checks.append(dataclasses.replace(check, unavailable=str(error)))
    return checks


def plugin_outputs(spec: RunSpec, settings: Settings) -> dict[str, float]:
    dataset, _ = read_staged(spec.staged_data)
    trained = train(open_host(spec, "cpu", settings), dataset)
    scored = trained.data.split.test
    return dict(zip(dataset.ids[scored].tolist(), trained.outputs[scored].tolist(), strict=True))


def call_reference(spec: RunSpec, name: str, kind: str, settings: Settings) -> Any:
    """A parity check's outputs by graph id, or a measurement's value."""
    dataset, _ = read_staged(spec.staged_data)
    host = open_host(spec, "cpu", settings)
    for reference in host.plugin.info.references:
        if reference.name == name and kind == "parity" and isinstance(reference, Parity):
            return {
                str(key): float(value)
                for key, value in resolve(reference.entry_point)(host.run, dataset).items()
            }
        if reference.name == name and kind == "measurement" and isinstance(reference, Measurement):
            return float(resolve(reference.measure)(host.run, dataset))
    raise InputError(f"{spec.plugin} has no {kind} reference named {name!r}.")


def _describe(plugin: Plugin, reference: Reference) -> Check:
    names = (plugin.info.name, reference.name)
    if isinstance(reference, Parity):
        return Check(*names, "parity", reference.source, 0.0, reference.tolerance)
    if isinstance(reference, Measurement):
        return Check(*names, "measurement", reference.source, reference.expected, reference.tolerance)
    assert isinstance(reference, Published)
    return Check(
        *names, "published", reference.source, reference.expected, None, reference.metric, reference.seed_sd
    )
