"""Running on this machine."""

from functools import partial
from pathlib import Path

from gnnswap.runs.devices import device_slots
from gnnswap.runs.engine import Runner
from gnnswap.runs.launcher import Launcher
from gnnswap.runs.progress import Progress
from gnnswap.runs.record import LOG
from gnnswap.runs.spec import Plan, RunSpec
from gnnswap.settings import Settings


def local_runners(launcher: Launcher, plan: Plan, jobs: int | None, settings: Settings) -> list[Runner]:
    threads = max(spec.provenance["threads"] for spec in plan.specs)
    slots = device_slots(plan.devices, jobs, threads, plan.memory_mb)[: len(plan.specs)]
    return [partial(run_here, launcher, device, settings) for device in slots]


def run_here(
    launcher: Launcher, device: str, settings: Settings, spec: RunSpec, folder: Path, progress: Progress
) -> None:
    function = "gnnswap.runs.training:train_and_store"
    launcher.call(function, spec, device, settings, folder, log=folder / LOG, on_progress=progress)
