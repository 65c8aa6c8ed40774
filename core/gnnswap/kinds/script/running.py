"""One run of a script, from start to finish, in a worker."""

import os
import tempfile
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import msgspec

from gnnswap.errors import GnnswapError, HopelessScript, InputError
from gnnswap.kinds.kind import Worker, check_versions
from gnnswap.kinds.script.candidates import CandidateSpec
from gnnswap.kinds.script.command import ScriptCommand
from gnnswap.kinds.script.detection import Seen
from gnnswap.kinds.script.entry import entry_point, run_to_the_end
from gnnswap.kinds.script.failure import describe_failure, is_machines_fault
from gnnswap.kinds.script.found import TRACEBACK
from gnnswap.kinds.script.job import Job
from gnnswap.kinds.script.journal import Journal
from gnnswap.kinds.script.overlay import Mirror
from gnnswap.kinds.script.process import Process, Report
from gnnswap.kinds.script.scoring import HOPELESS
from gnnswap.kinds.script.shared import WORLD, adopt, shared_mirrors
from gnnswap.kinds.script.sources import Sources, read_sources
from gnnswap.machine import claim_device
from gnnswap.model.costs import cost_of
from gnnswap.plan.request import PlanContext
from gnnswap.plan.spec import RunSpec
from gnnswap.plugins.registry import Registry
from gnnswap.results.record import LOG, Measured, ScriptNotes
from gnnswap.settings import Settings

_LOST = "A process of the script was killed while it trained."


@dataclass(frozen=True)
class _Ended:
    journal: Journal
    failure: str | None
    seconds: float
    machines_fault: bool


def run_script(spec: RunSpec, worker: Worker) -> Measured:
    """What is measured has no metrics yet: the driver reads those from the run's files.

    A candidate that fails by its own fault is measured too, and `undefined_because` says why.
    """
    check_versions(spec)
    if not (spec.script and spec.script.directory.is_dir()):
        raise InputError(
            "The worker cannot see the script's directory. On a cluster, exec needs a shared disk."
        )
    os.chdir(spec.script.directory)
    command, device = ScriptCommand.from_recipe(spec.recipe), claim_device(worker.device)
    registry = Registry(spec.files)
    registry.check_sources(None, registry.layer(spec.layer), spec.provenance.layer_sources)
    sources = read_sources(command)
    if spec.provenance.plugin_source != sources.hash:
        raise InputError("The source of the script has changed since this run was planned.")
    planned = {pair for pair in spec.recipe.items() if pair[0].startswith("$")}
    if differing := sources.variables.items() ^ planned:
        raise InputError(f"The script reads {min(differing)[0]}, which has another value on this worker.")
    job = _job(command, sources, worker.folder, worker.settings, spec.script.trust_pickles)
    threads = spec.provenance.threads
    ended = _run(
        replace(
            job,
            swap=spec.recipe["swap"],
            layer=spec.layer,
            plugins=spec.files,
            seed=spec.seed,
            threads=threads,
            has_gpu=device != "cpu",
        )
    )
    journal, is_candidate = ended.journal, isinstance(spec, CandidateSpec)
    # The script chooses its own device, which need not be the one that it was offered.
    used = next((report for report in _reports(ended) if report.device_cost), Report())
    cost = replace(used.device_cost or cost_of("cpu", 0), train_seconds=ended.seconds)
    notes = ScriptNotes(
        seeds=journal.read("seeds"),
        pairing=None,
        crash=None,
        repairs=tuple(journal.read("repairs")),
        found_swap=spec.script.found_swap,
        device=used.device,
        **{topic: journal.read(topic) for topic in WORLD},
    )
    if is_candidate and (ended.machines_fault or not all(journal.read("reports").values())):
        raise GnnswapError(ended.failure or _LOST)
    try:
        trained = _trained(ended)
    except GnnswapError as error:
        if not is_candidate:
            raise
        training = asdict(notes) | {HOPELESS: isinstance(error, HopelessScript)}
        return Measured(undefined_because=str(error), cost=cost, training=training)
    notes = replace(notes, pairing="".join(sorted(report.pairing for report in trained)), crash=ended.failure)
    departures = (text for report in trained for text in report.departures)
    return Measured(
        swap=replace(trained[0].swap, replaced=sum(report.swap.replaced or 0 for report in trained)),
        cost=cost,
        training=asdict(notes),
        departures=tuple(dict.fromkeys([*departures, *journal.read("notes")])),
    )


def find_swap(context: PlanContext, command: ScriptCommand, trust_pickles: bool) -> tuple[str, list[str]]:
    """The one class of layer that the script calls, and the others that stay. It runs the script a step."""
    folder = Path(tempfile.mkdtemp())
    with (folder / LOG).open("wb") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    ended = _run(_job(command, read_sources(command), folder, context.settings, trust_pickles))
    seen = ended.journal.read("layers")
    layers = [path for path, found in seen.items() if found is True] or [p for p in seen if seen[p] is False]
    if len(layers) == 1:
        return layers[0], [path for path in seen if path != layers[0]]
    if layers:
        options = "".join(f"\n  --swap {path}" for path in layers)
        raise InputError(f"The script calls several classes of layer. Choose one:{options}")
    if ended.failure and not seen:
        lines = (folder / LOG).read_text("utf-8", "replace").partition(TRACEBACK)[0].strip().splitlines()
        output = "".join(f"\n  {line[:200]}" for line in lines[-5:])
        raise GnnswapError(ended.failure.strip() + (output and f"\nIts output ends:{output}"))
    reasons = "".join(f"\n  {reason}" for reason in seen.values())
    raise InputError(
        f"The script calls no layer that can be swapped.{reasons}"
        if seen
        else "No module of the script is called with node features and edges, and passes messages. "
        "If it calls its layer's `forward` directly, name the class with --swap. If the model passes "
        "messages in its own methods, move that code into a module of its own."
    )


def _job(
    command: ScriptCommand, sources: Sources, folder: Path, settings: Settings, trust_pickles: bool
) -> Job:
    home = str(Path.cwd())
    key = (command.to_recipe(), sources.hash, sources.variables)
    shared = shared_mirrors(settings.cache, home, key)
    return Job(
        command=command,
        swap=None,
        trust_pickles=trust_pickles,
        hashed=sources.files,
        own=Mirror(folder, home),
        shared=shared,
    )


def _run(job: Job) -> _Ended:
    journal = Journal(job.scratch)
    adopt(job.shared[1], journal)
    process, start = Process(job, journal), entry_point(job.command)
    process.reach_children()
    process.install()
    began = time.perf_counter()
    error = run_to_the_end(start)
    seconds = time.perf_counter() - began
    process.finish()
    if error is None or isinstance(error, Seen):
        return _Ended(journal, None, seconds, False)
    return _Ended(journal, describe_failure(error, job.command), seconds, is_machines_fault(error))


def _trained(ended: _Ended) -> list[Report]:
    """The reports of the processes that trained a layer. There is one at least, or the run fails."""
    reports = list(_reports(ended))
    if fault := next((report.fault for report in reports if report.fault), None):
        raise GnnswapError(fault)
    if trained := [report for report in reports if not report.lack]:
        return trained
    # Up to its first layer, a script does the same in every run.
    error = HopelessScript if all(report.hopeless for report in reports) else GnnswapError
    raise error(ended.failure or min(reports, key=lambda report: report.hopeless).lack)


def _reports(ended: _Ended) -> Iterator[Report]:
    for report in ended.journal.read("reports").values():
        lost = Report(fault=ended.failure or _LOST)
        yield msgspec.convert(report, Report) if report else lost
