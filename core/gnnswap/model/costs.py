"""What a trained model costs: its latency, its memory, and the parameters of its swapped layers."""

import resource
import statistics
import sys
import time
from collections.abc import Callable, Mapping

import torch
from torch import nn

from gnnswap.data.batches import batches
from gnnswap.data.graphs import Dataset
from gnnswap.layers.build import count_parameters
from gnnswap.layers.info import Slot
from gnnswap.layers.subgraphs.balls import forget_structures
from gnnswap.machine import processor_name
from gnnswap.model.gpu_turns import gpu_turns
from gnnswap.model.host import Host
from gnnswap.plugins.context import State
from gnnswap.results.record import Cost, SwapSummary
from gnnswap.swap.audit import Audited
from gnnswap.swap.patch import Swap
from gnnswap.swap.sizing import is_matched
from gnnswap.swap.swapped import original_of

_LATENCY_GRAPHS = 64
_REPEATS = 5


def latency_ms_per_graph(host: Host, state: State, model: nn.Module, graphs: Dataset) -> float | None:
    """The median forward pass on one batch. On a CPU it is CPU time, which other runs disturb far less.

    On a GPU it is wall time while the other runs wait, and None if one of them would not.
    """
    host, sample = host.unpatched(), graphs.subset(next(batches(graphs, _LATENCY_GRAPHS)))
    if host.run.device == "cpu":
        return _timed(host, state, model, sample, time.process_time)
    with gpu_turns().alone() as is_alone:
        if is_alone:
            return _timed(host, state, model, sample, _gpu_clock)
    print("The latency is not measured, as another run kept using the GPU.")
    return None


@torch.no_grad()
def _timed(host: Host, state: State, model: nn.Module, sample: Dataset, clock: Callable[[], float]) -> float:
    model.eval()
    times = []
    for _ in range(_REPEATS):
        batch = host.make_batch(state, sample)  # anew each time, as some models write to their input
        forget_structures()  # otherwise only the first pass would pay for extracting subgraphs
        start = clock()
        host.predict(state, model, batch)
        times.append(clock() - start)
    return 1000 * statistics.median(times) / len(sample)


def cost_of(device: str, train_seconds: float, latency_ms: float | None = None) -> Cost:
    """Times mean something only beside the hardware that gave them, so it is recorded too."""
    if device == "cpu":
        return Cost(train_seconds, latency_ms, _peak_resident_mb(), processor_name())
    if device == "cuda":
        allocated = torch.cuda.max_memory_allocated() / 2**20
        return Cost(train_seconds, latency_ms, allocated, torch.cuda.get_device_name())
    return Cost(train_seconds, latency_ms, hardware=device)  # a script's own choice, such as mps


def _peak_resident_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def _gpu_clock() -> float:
    torch.cuda.synchronize()
    return time.perf_counter()


def describe_swap(model: nn.Module, slots: Mapping[str, Slot], swap: Swap, audited: Audited) -> SwapSummary:
    info = swap.layer.info
    takes_edges = swap.seam.original_uses_edge_features if swap.layer.is_upstream else info.uses_edge_features
    layers = [model.get_submodule(name) for name in slots]
    new, old = (sum(map(count_parameters, modules)) for modules in (layers, map(original_of, layers)))
    return SwapSummary(
        seam=swap.seam.target,
        replaced=len(slots),
        layer_parameters=new,
        original_parameters=old,
        params_matched=is_matched(new, old),
        total_parameters=count_parameters(model),
        dead_parameters=audited.dead_parameters,
        edge_features=takes_edges and any(slot.edge_width for slot in slots.values()),
        symmetrised=audited.directed and (info.symmetrises or swap.both_directions),
        attention=info.attention,
    )
