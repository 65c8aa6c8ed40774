"""Setting up one process of a run: the script's own, or one that it starts."""

import atexit
import os
import pickle
import signal
import sys
import threading
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

import torch

from gnnswap.compat.everything import install_repairs
from gnnswap.errors import GnnswapError, HopelessScript
from gnnswap.kinds.script.classes import when_defined
from gnnswap.kinds.script.detection import Detector
from gnnswap.kinds.script.entry import RepositoryRoot
from gnnswap.kinds.script.exchange import Exchange
from gnnswap.kinds.script.job import Job
from gnnswap.kinds.script.journal import Journal
from gnnswap.kinds.script.ledger import Ledger
from gnnswap.kinds.script.logged import append_logged
from gnnswap.kinds.script.observing import Observer
from gnnswap.kinds.script.overlay import Overlay
from gnnswap.kinds.script.redirect import Redirect
from gnnswap.kinds.script.seeds import Seeds
from gnnswap.kinds.script.shared import SharedData
from gnnswap.kinds.script.shell import Shell
from gnnswap.kinds.script.takeover import Takeover
from gnnswap.kinds.script.watching import WorldWatch
from gnnswap.model.costs import cost_of
from gnnswap.model.gpu_turns import gpu_turns
from gnnswap.plugins.registry import Registry
from gnnswap.progress import progress_writer
from gnnswap.results.record import LOGGED, Cost, SwapSummary

_HOOK = """import os, sys, traceback
if sys.prefix == {prefix!r} and "resource_tracker" not in " ".join(sys.orig_argv):
    try:
        from gnnswap.kinds.script.process import enter_child
        enter_child({job!r})
    except BaseException:
        traceback.print_exc()
        os._exit(1)
"""


@dataclass(frozen=True)
class Report:
    """What became of the layers in one process."""

    fault: str | None = None
    """It fails the run."""
    lack: str | None = None
    """Nothing was trained here. It fails the run unless another process trained something."""
    hopeless: bool = False
    pairing: str = ""
    swap: SwapSummary = field(default_factory=SwapSummary)
    departures: tuple[str, ...] = ()
    device: str = "cpu"
    """Where the layers ran. Any other device counts before the CPU."""
    device_cost: Cost | None = None
    """Off the CPU: the hardware and the memory, which only the process that used them can tell."""


class Process:
    def __init__(self, job: Job, journal: Journal) -> None:
        self._job, self._journal, self._progress = job, journal, progress_writer()
        self._layer = Registry(job.plugins).layer(job.layer)
        self._seeds, self._ledger = Seeds(job.seed, journal, job.first_process), Ledger(self._after_step)
        self._exchange = Exchange(job.swap or "", self._layer, job.seed, self._ledger)
        self._takeover = Takeover(self._exchange, self._ledger, journal, job.run)
        self._watch = WorldWatch(journal, job.environment, job.hashed)
        self._redirect = Redirect(Overlay(job.own, job.shared, self._watch))
        self._shared = SharedData(*job.shared, self._redirect, journal, self._seeds.has_drawn)
        self._shell = Shell(self._redirect, lambda text: journal.add("notes", text), job.startup)
        self._stepped_in, self._has_model = 0, False
        self._is_child = os.getpid() != job.first_process

    def install(self) -> None:
        job, journal = self._job, self._journal
        torch.set_num_threads(job.threads)
        # `torch.compile` cannot trace a layer that is built in its call, and no window may wait for a click.
        os.environ.update(TORCHDYNAMO_DISABLE="1", MPLBACKEND="Agg")
        sys.dont_write_bytecode = True
        repairs = install_repairs(self._log, self._is_trusted)
        repairs.on_note = lambda repair: journal.add("repairs", repair)
        sys.meta_path.append(RepositoryRoot(job.command.script, repairs))
        self._takeover.count_convs()
        if job.swap:
            when_defined(job.swap, job.command.script, self._takeover.take)
            self._ledger.install()
            Observer(job.own.root, job.own.home).install(repairs)
        else:
            Detector(journal, job.first_process).install()
        self._seeds.install()
        self._watch.install()
        for part in (self._shared, self._shell, self._redirect):
            part.install(repairs)
        repairs.wrap(torch.nn.Module, "__init__", self._build_module)
        repairs.wrap(torch, "save", self._save)
        repairs.wrap(torch, "load", self._load)
        repairs.wrap(BaseProcess, "_bootstrap", self._run_child)

    def reach_children(self) -> None:
        """Have each new interpreter that the script starts set itself up in the same way."""
        folder = self._job.startup
        folder.mkdir()
        (folder / "job").write_bytes(pickle.dumps(self._job))
        (folder / "sitecustomize.py").write_text(_HOOK.format(prefix=sys.prefix, job=str(folder / "job")))
        self._shell.keep_startup(os.environ)
        os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])

    def start_as_child(self) -> None:
        self._seeds.start_child(sys.orig_argv[1:])
        atexit.register(self._report_if_involved)

    def finish(self) -> None:
        """Call once the script has ended. The file functions are the real ones from here on."""
        self._redirect.stop()
        self._shared.take_back_removed()
        self._redirect.overlay.tidy()
        self.report()

    def report(self) -> None:
        if self._job.swap:
            report = self._report(self._job.swap)
            if device := min(self._exchange.devices - {"cpu"}, default=None):
                report = replace(report, device=device, device_cost=cost_of(device, 0))
            self._journal.add("reports", str(os.getpid()), asdict(report))

    def _report(self, swap: str) -> Report:
        ledger, exchange, info = self._ledger, self._exchange, self._layer.info
        try:
            if self._takeover.fault:
                raise self._takeover.fault
            ledger.check_faults()
        except GnnswapError as error:
            return Report(fault=str(error))
        try:
            self._takeover.check(swap)
        except GnnswapError as error:
            return Report(lack=str(error), hopeless=isinstance(error, HopelessScript))
        summary = replace(
            ledger.sizes(),
            seam=swap,
            replaced=len(ledger.entries),
            edge_features=any(entry.edge_features for entry in ledger.entries),
            symmetrised=info.symmetrises and exchange.saw_one_way_edges,
            attention=info.attention,
        )
        return Report(pairing=exchange.pairing, swap=summary, departures=tuple(ledger.departures))

    def _after_step(self, steps: int) -> None:
        self._progress(steps, 0)
        if self._stepped_in != os.getpid():
            self._stepped_in = os.getpid()
            self._journal.add("reports", str(os.getpid()), None)  # so that one which dies is missed
            if (
                os.getpid() != self._job.first_process
                and threading.current_thread() is threading.main_thread()
            ):
                signal.signal(signal.SIGTERM, self._end_early)  # which is how a pool ends its workers

    def _end_early(self, *signal: object) -> None:
        self.report()
        os._exit(0)

    def _run_child(self, real: Any, child: Any, *args: Any, **kwargs: Any) -> Any:
        if self._is_child:
            self._seeds.start_child(child._identity)
        try:
            return real(child, *args, **kwargs)
        finally:
            self._report_if_involved()

    def _report_if_involved(self) -> None:
        if self._stepped_in == os.getpid() or self._takeover.fault:
            self.report()

    def _build_module(self, real: Any, module: Any, *args: Any, **kwargs: Any) -> None:
        """Whatever is written once there is a model could be a checkpoint."""
        if not self._has_model:
            self._has_model = True
            if not self._is_child:
                self._shared.give_caches()
        real(module, *args, **kwargs)

    def _log(self, values: Mapping[str, Any]) -> None:
        append_logged(self._job.own.root / LOGGED, values)

    def _is_trusted(self, file: Any) -> bool:
        """What the script gave to `torch.save` holds nothing but its own objects."""
        path = self._redirect.path_of(file)
        is_own = path in self._journal.read("saved") and self._redirect.place(path, "r") != path
        return self._job.trust_pickles or is_own

    def _load(self, real: Any, f: Any, *args: Any, **kwargs: Any) -> Any:
        loaded = real(f, *args, **kwargs)
        path = self._redirect.path_of(f)
        if path and self._redirect.place(path, "r") == path:
            self._takeover.mark_foreign(loaded)
        return loaded

    def _save(self, real: Any, obj: Any, f: Any, *args: Any, **kwargs: Any) -> None:
        real(obj, f, *args, **kwargs)
        if path := self._redirect.path_of(f):
            self._journal.add("saved", path)


def enter_child(job_file: str) -> None:
    """Runs at the start of each new interpreter."""
    job = pickle.loads(Path(job_file).read_bytes())
    if job.has_gpu:
        gpu_turns()
    process = Process(job, Journal(job.scratch))
    process.install()
    process.start_as_child()
