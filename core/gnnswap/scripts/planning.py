"""From a job to run specs. This runs in a child process, as class names need torch."""

import itertools
import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from gnnswap.errors import InputError
from gnnswap.plugins.registry import Registry, is_file
from gnnswap.runs.devices import find_devices
from gnnswap.runs.planning import choose_layers, software
from gnnswap.runs.spec import DataSummary, Plan, RunSpec
from gnnswap.scripts.classes import check_name
from gnnswap.scripts.job import Job
from gnnswap.scripts.sources import source_hash

KIND = "exec"
RESULTS_VERSION = 1
"""Raise it when a change to this package makes the same job give other numbers."""
_MEMORY_MB = 1000


def make_plan(
    job: Job, layers: Sequence[str], seeds: Sequence[int], plugins: Sequence[str], device: str | None
) -> Plan:
    if not all(map(is_file, plugins)):
        raise InputError("With exec, --plugin takes only a FILE.py that registers layers.")
    registry = Registry(map(Path, plugins))
    check_name(job.swap, job.script)
    devices = find_devices(device, _MEMORY_MB)
    provenance = {
        **software(devices[0].partition(":")[0], job.threads),
        "plugin_results_version": RESULTS_VERSION,
        "upstream_commit": None,
        "plugin_source": source_hash(job.script, job.arguments),
        "data_checksum": None,
    }
    recipe = {
        "script": os.path.relpath(job.script),
        "arguments": shlex.join(job.arguments),
        "swap": job.swap,
        **{
            f"metric_{metric.name}": f"{'max' if metric.higher_is_better else 'min'} {metric.pattern}"
            for metric in job.metrics
        },
    }
    target, higher = (job.metrics[0].name, job.metrics[0].higher_is_better) if job.metrics else ("", True)
    specs = [
        RunSpec(
            kind=KIND,
            plugin=KIND,
            dataset=job.script.stem,
            target=target,
            train_target=target,
            layer=str(layer),
            layer_options=layer.options,
            seed=seed,
            recipe=recipe,
            data=DataSummary("", 0, 0, 0, False, "unstated", higher, higher),
            provenance={**provenance, "layer_sources": registry.layer_sources(layer)},
            files=tuple(registry.files),
        )
        for seed, layer in itertools.product(seeds, choose_layers(layers, registry))
    ]
    return Plan(tuple(specs), (), devices, _MEMORY_MB)
