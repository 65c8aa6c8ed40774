"""One run of a script, from start to finish, inside its own process."""

import atexit
import gc
import os
import runpy
import sys
import tempfile
import time
import traceback
from pathlib import Path

import torch

from gnnswap.errors import GnnswapError, InputError
from gnnswap.plugins.registry import Registry
from gnnswap.runs.costs import peak_memory_mb
from gnnswap.runs.devices import claim
from gnnswap.runs.progress import progress_writer
from gnnswap.runs.record import LOG, make_record, write_record
from gnnswap.runs.spec import RunSpec
from gnnswap.scripts.classes import when_defined
from gnnswap.scripts.exchange import Exchange
from gnnswap.scripts.files import FileWatch, library_folders
from gnnswap.scripts.job import Job
from gnnswap.scripts.ledger import Ledger
from gnnswap.scripts.seeds import Seeds
from gnnswap.scripts.site import swapped_in
from gnnswap.scripts.sources import source_hash
from gnnswap.scripts.takeover import Takeover


def run_and_store(spec: RunSpec, job: Job, device: str, folder: Path) -> None:
    kind = claim(device)
    torch.set_num_threads(job.threads)
    registry = Registry(spec.files)
    layer = registry.layer(spec.layer)
    planned = (spec.provenance["plugin_source"], spec.provenance["layer_sources"])
    if planned != (source_hash(job.script, job.arguments), registry.layer_sources(layer)):
        raise InputError("The source of the script or the layer has changed since this run was planned.")

    progress = progress_writer()
    ledger = Ledger(lambda steps: progress(steps, 0))
    exchange = Exchange(job.swap, layer, spec.seed, ledger)
    takeover, seeds, files = Takeover(exchange, ledger), Seeds(spec.seed), FileWatch(job.write_lock)
    takeover.count_convs()
    when_defined(job.swap, job.script, takeover.take)
    for part in (ledger, files, seeds):
        part.install()
    start = time.perf_counter()
    failure = _run_as_main(job)
    seconds = time.perf_counter() - start - files.waited_seconds
    if fault := takeover.fault or failure:
        raise fault
    takeover.check(job.swap)

    inputs = files.inputs()
    output = (folder / LOG).read_text("utf-8", "replace")
    record = make_record(
        spec,
        metrics={metric.name: metric.read(output) for metric in job.metrics},
        higher_is_better={metric.name: metric.higher_is_better for metric in job.metrics},
        swap={
            "seam": job.swap,
            "replaced": len(ledger.entries),
            **ledger.sizes(),
            "edge_features": any(entry.edge_features for entry in ledger.entries),
            "symmetrised": layer.info.symmetrises and exchange.saw_one_way_edges,
            "attention": layer.info.attention,
        },
        cost={"train_seconds": seconds, "latency_ms_per_graph": None, "peak_memory_mb": peak_memory_mb(kind)},
        training={"seeds": seeds.replaced, "pairing": exchange.pairing, "inputs": inputs},
        departures=list(ledger.departures),
    )
    write_record(record, folder)


def _run_as_main(job: Job) -> GnnswapError | None:
    """As `python SCRIPT ARGUMENTS` would. Gives what went wrong, if anything."""
    os.environ["TORCHDYNAMO_DISABLE"] = "1"  # `torch.compile` cannot trace a layer that is built in its call
    sys.dont_write_bytecode = True
    sys.argv = [str(job.script), *job.arguments]
    sys.path.insert(0, str(job.script.resolve().parent))
    # A worker does not end as an interpreter does, so exit handlers and open files are seen to here.
    atexit._clear()
    try:
        runpy.run_path(str(job.script), run_name="__main__")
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
            cause += ". It reaches into a layer that was replaced, whose insides are now another's."
        return GnnswapError(f"The script failed{where}: {cause}")
    finally:
        atexit._run_exitfuncs()
        gc.collect()
        for stream in (sys.stdout, sys.stderr):
            if not getattr(stream, "closed", True):
                stream.flush()
    return None
