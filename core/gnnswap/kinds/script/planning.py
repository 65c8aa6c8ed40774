"""From an `exec` command to run specs. Call it in a worker: class names need torch."""

import itertools
from collections.abc import Sequence
from dataclasses import fields, replace

from gnnswap.errors import InputError
from gnnswap.kinds.script.candidates import CandidateSpec, filled
from gnnswap.kinds.script.command import ScriptCommand
from gnnswap.kinds.script.sources import read_sources
from gnnswap.plan.planner import choose_layers
from gnnswap.plan.request import PlanContext
from gnnswap.plan.spec import RESULTS_VERSIONS, DataSummary, Provenance, RunSpec, ScriptOptions
from gnnswap.plan.tuning import Tuning
from gnnswap.plugins.registry import Registry, is_file
from gnnswap.results.record import SCRIPT_TASK

SCRIPT_RESULTS_VERSION = 2
"""Raise it when a change to this package makes the same command give other numbers."""


def plan_script(
    context: PlanContext,
    command: ScriptCommand,
    swap: str,
    options: ScriptOptions,
    layers: Sequence[str],
    seeds: Sequence[int],
    plugins: Sequence[str],
    threads: int,
) -> list[RunSpec]:
    from gnnswap.kinds.script.classes import check_name

    if not all(map(is_file, plugins)):
        raise InputError("With exec, --plugin takes only a FILE.py that registers layers.")
    registry, machine = Registry(plugins), context.machine(RunSpec.memory_mb)
    check_name(swap, command)
    sources = read_sources(command)
    provenance = Provenance(
        results_version=RESULTS_VERSIONS["script"],
        versions=machine.versions,
        device=machine.device,
        threads=threads,
        plugin_results_version=SCRIPT_RESULTS_VERSION,
        upstream_commit=None,
        plugin_source=sources.hash,
        data_checksum=None,
        layer_sources=(),
    )
    recipe = {**command.to_recipe(), "swap": swap, **sources.variables}
    return [
        RunSpec(
            kind="script",
            task_type=SCRIPT_TASK,
            plugin=SCRIPT_TASK,
            dataset=command.name,
            target="",
            train_target="",
            layer=str(layer),
            layer_options=dict(layer.options),
            seed=seed,
            recipe=recipe,
            data=DataSummary(labels="unstated", higher_is_better=True, train_higher_is_better=True),
            provenance=replace(provenance, layer_sources=registry.layer_sources(layer)),
            files=tuple(map(str, registry.files)),
            modules=registry.modules,
            script=options,
        )
        for seed, layer in itertools.product(seeds, choose_layers(layers, registry))
    ]


def plan_candidates(
    context: PlanContext, command: ScriptCommand, tuning: Tuning, specs: Sequence[RunSpec]
) -> list[tuple[RunSpec, list[CandidateSpec]]]:
    """Each of `specs` as a tuned run, with its candidates. They read the validation score and no other."""
    calls = [filled(command, tuning, candidate.values) for candidate in tuning.candidates]
    sources = [*map(read_sources, calls)]

    def candidates(spec: RunSpec) -> list[CandidateSpec]:
        assert spec.script
        options = replace(spec.script, metrics=(f"{tuning.metric}:{tuning.reading}",))
        untuned = CandidateSpec(**{each.name: getattr(spec, each.name) for each in fields(spec)})
        return [
            replace(
                untuned,
                values=candidate.values,
                recipe={**call.to_recipe(), "swap": spec.recipe["swap"], **source.variables},
                provenance=replace(spec.provenance, plugin_source=source.hash),
                script=options,
            )
            for candidate, call, source in zip(tuning.candidates, calls, sources, strict=True)
        ]

    return [(replace(spec, tuning=tuning), candidates(spec)) for spec in specs]


def detect_swap(context: PlanContext, command: ScriptCommand, trust_pickles: bool) -> tuple[str, list[str]]:
    from gnnswap.kinds.script.running import find_swap

    return find_swap(context, command, trust_pickles)
