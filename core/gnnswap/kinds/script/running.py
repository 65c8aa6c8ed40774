"""One run of a script, from start to finish, inside its own process."""

import atexit
import gc
import os
import runpy
import sys
import tempfile
import time
import traceback
from dataclasses import asdict, replace
from pathlib import Path

import torch

from gnnswap.errors import GnnswapError, InputError
from gnnswap.kinds.kind import Worker, check_versions
from gnnswap.kinds.script.classes import when_defined
from gnnswap.kinds.script.command import ScriptCommand
from gnnswap.kinds.script.exchange import Exchange
from gnnswap.kinds.script.files import FileWatch
from gnnswap.kinds.script.ledger import Ledger
from gnnswap.kinds.script.seeds import Seeds
from gnnswap.kinds.script.site import swapped_in
from gnnswap.kinds.script.sources import source_hash
from gnnswap.kinds.script.takeover import Takeover
from gnnswap.machine import claim_device
from gnnswap.model.costs import cost_of
from gnnswap.plan.spec import RunSpec
from gnnswap.plugins.registry import Registry
from gnnswap.plugins.sources import library_folders
from gnnswap.progress import progress_writer
from gnnswap.results.record import LOG, Measured, ScriptNotes


def run_script(spec: RunSpec, worker: Worker) -> Measured:
    check_versions(spec)
    if not (spec.directory and spec.directory.is_dir()):
        raise InputError(f"The worker cannot see {spec.directory}. On a cluster, exec needs a shared disk.")
    os.chdir(spec.directory)
    command = ScriptCommand.from_recipe(spec.recipe)
    device = claim_device(worker.device)
    torch.set_num_threads(spec.provenance.threads)
    registry = Registry(spec.files)
    layer = registry.layer(spec.layer)
    registry.check_sources(None, layer, spec.provenance.layer_sources)
    if spec.provenance.plugin_source != source_hash(command.script, command.arguments):
        raise InputError("The source of the script has changed since this run was planned.")

    progress = progress_writer()
    ledger = Ledger(lambda steps: progress(steps, 0))
    exchange = Exchange(command.swap, layer, spec.seed, ledger)
    takeover, seeds, files = Takeover(exchange, ledger), Seeds(spec.seed), FileWatch(worker.settings.cache)
    takeover.count_convs()
    when_defined(command.swap, command.script, takeover.take)
    for part in (ledger, files, seeds):
        part.install()
    start = time.perf_counter()
    failure = _run_as_main(command)
    seconds = time.perf_counter() - start - files.waited_seconds
    if fault := takeover.fault or failure:
        raise fault
    takeover.check(command.swap)

    notes = ScriptNotes(seeds.replaced, exchange.pairing, files.inputs())
    output = (worker.folder / LOG).read_text("utf-8", "replace")
    return Measured(
        metrics={metric.name: metric.read(output) for metric in command.metrics},
        higher_is_better={metric.name: metric.higher_is_better for metric in command.metrics},
        swap=replace(
            ledger.sizes(),
            seam=command.swap,
            replaced=len(ledger.entries),
            edge_features=any(entry.edge_features for entry in ledger.entries),
            symmetrised=layer.info.symmetrises and exchange.saw_one_way_edges,
            attention=layer.info.attention,
        ),
        cost=cost_of(device, seconds),
        training=asdict(notes),
        departures=tuple(ledger.departures),
    )


def _run_as_main(command: ScriptCommand) -> GnnswapError | None:
    """Run the script as `python SCRIPT ARGUMENTS` would. Returns the failure, if there was one."""
    os.environ["TORCHDYNAMO_DISABLE"] = "1"  # `torch.compile` cannot trace a layer that is built in its call
    sys.dont_write_bytecode = True
    sys.argv = [str(command.script), *command.arguments]
    sys.path.insert(0, str(command.script.resolve().parent))
    # A worker skips the interpreter's shutdown, so exit handlers are run and files flushed below.
    atexit._clear()
    try:
        runpy.run_path(str(command.script), run_name="__main__")
    except SystemExit as ending:
        if ending.code not in (None, 0):
            reason = f"status {ending.code}" if isinstance(ending.code, int) else repr(str(ending.code))
            return GnnswapError(f"The script exited with {reason}.")
    except Exception as error:
        traceback.print_exc()
        frames = traceback.extract_tb(error.__traceback__)
        foreign = (*library_folders(), tempfile.gettempdir(), "<")  # PyG generates code in temporary files
        own = [frame for frame in frames if not frame.filename.startswith(foreign)]
        where = f" at {Path(own[-1].filename).name}:{own[-1].lineno}" if own else ""
        cause = f"{type(error).__name__}: {error}"
        if (
            isinstance(error, AttributeError)
            and isinstance(error.obj, torch.nn.Module)
            and swapped_in(error.obj)
        ):
            cause += ". It reaches into a layer that was replaced, and the new layer has other attributes."
        return GnnswapError(f"The script failed{where}: {cause}")
    finally:
        atexit._run_exitfuncs()
        gc.collect()
        for stream in (sys.stdout, sys.stderr):
            if not getattr(stream, "closed", True):
                stream.flush()
    return None
