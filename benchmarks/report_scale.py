"""How long `gnnswap report` takes on many results, against a process that only parses their files.

    python benchmarks/report_scale.py [--results 10000]

The results are made up, but as large as real ones: 12 layers and 5 seeds to a task.
"""

import itertools
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import click

from gnnswap.layers.catalog import ALL
from gnnswap.metric_names import METRICS
from gnnswap.plan.spec import DataSummary, Provenance, RunSpec
from gnnswap.results.breakdown import Cell, Parts
from gnnswap.results.record import (
    Blocks,
    Cost,
    Measured,
    SplitSummary,
    SwapSummary,
    make_record,
    write_record,
)
from gnnswap.results.store import Store

LIMIT_SECONDS = 5.0
PARSE_ONLY = """
import json, os, pathlib, sys
records = [
    json.loads(pathlib.Path(folder, "result.json").read_bytes())
    for folder, _, files in os.walk(sys.argv[1]) if files
]
"""


def write_results(folder: Path, count: int) -> None:
    noise, store = random.Random(0), Store(folder)
    recipe = {f"option_{number}": number for number in range(13)}
    provenance = Provenance(
        results_version=1,
        versions={"torch": "2", "torch_geometric": "2"},
        device="cpu",
        threads=1,
        plugin_results_version=1,
        upstream_commit="0" * 40,
        plugin_source=None,
        data_checksum="0" * 64,
        layer_sources=(),
    )

    def scores(mean: float) -> dict[str, float]:
        return {name: noise.gauss(mean, 0.01) for name in METRICS}

    def shifts() -> dict[str, list[float]]:
        return {name: [round(noise.gauss(0, 1e-3), 7) for _ in range(20)] for name in METRICS}

    def parts(count: int, within: dict[str, Cell]) -> Parts:
        values = {name: [noise.gauss(0.7, 0.01) for _ in range(count)] for name in METRICS}
        return Parts.of([f"part {at}" for at in range(count)], 0, [200 // count] * count, values, within)

    breakdown = {
        "size": parts(5, {}),
        "group": parts(20, dict.fromkeys(METRICS, Cell(200, 0.7, 20))),
    }
    runs = itertools.product(range(count), range(5), enumerate(ALL))
    for task, seed, (place, layer) in itertools.islice(runs, count):
        data = DataSummary(
            mean_nodes=5.0 + task, labels="computed", higher_is_better=True, train_higher_is_better=True
        )
        spec = RunSpec(
            plugin="pyg",
            dataset=f"set{task}",
            target="y",
            train_target="y",
            layer=layer,
            layer_options={},
            seed=seed,
            recipe=recipe,
            data=data,
            provenance=provenance,
        )
        measured = Measured(
            metrics=scores(0.7 + 0.004 * place),
            higher_is_better=dict(METRICS),
            swap=SwapSummary(seam="host.Conv", replaced=4, layer_parameters=9000, total_parameters=30000),
            cost=Cost(9.0, noise.random(), 400.0),
            split=SplitSummary(800, 0, 200, 0.0),
            context={"ridge": scores(0.6), "trees": scores(0.65)},
            blocks=Blocks(tuple(range(20)), 20, shifts(), {"ridge": shifts(), "trees": shifts()}),
            breakdown=breakdown,
        )
        store.path(spec).mkdir(parents=True)
        write_record(make_record(spec, measured), store.path(spec))


def seconds(arguments: Sequence[str]) -> tuple[float, float]:
    """CPU and wall time of a new Python process, start-up included."""

    def cpu() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    cpu_before, before = cpu(), time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)
    return cpu() - cpu_before, time.perf_counter() - before


@click.command(help=__doc__)
@click.option("--results", type=click.IntRange(1), default=10_000, show_default=True)
def main(results: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_results(Path(folder), results)
        times = {"parsing alone": seconds(["-c", PARSE_ONLY, folder])}
        for form in ("table", "json"):
            times[f"report --format {form}"] = seconds(["-m", "gnnswap", "report", folder, "--format", form])
    for name, (cpu, wall) in times.items():
        click.echo(f"{name:22} {cpu:5.2f} s CPU  {wall:5.2f} s wall  {cpu / times['parsing alone'][0]:4.1f}x")
    if results <= 10_000 and max(cpu for cpu, _ in times.values()) > LIMIT_SECONDS:
        raise click.ClickException(f"The report took more than {LIMIT_SECONDS:g} s of CPU time.")


if __name__ == "__main__":
    main()
