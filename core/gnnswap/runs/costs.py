"""What a trained model costs to use."""

import resource
import statistics
import sys
import time

import torch
from torch import nn

from gnnswap.data.batches import batches
from gnnswap.data.graphs import Dataset
from gnnswap.layers.subgraphs.balls import forget_structures
from gnnswap.plugins.context import State
from gnnswap.runs.host import Host

_LATENCY_GRAPHS = 64
_REPEATS = 5


@torch.no_grad()
def latency_ms_per_graph(host: Host, state: State, model: nn.Module, graphs: Dataset) -> float:
    """The median forward pass on one batch. On a CPU it is CPU time, which other runs disturb far less."""
    host = host.unpatched()
    sample = graphs.subset(next(batches(graphs, _LATENCY_GRAPHS)))
    clock = time.process_time if host.run.device == "cpu" else _gpu_clock
    model.eval()
    times = []
    for _ in range(_REPEATS):
        batch = host.make_batch(state, sample)  # anew each time, as some models write to their input
        forget_structures()  # or only the first pass would pay for extracting subgraphs
        start = clock()
        host.predict(state, model, batch)
        times.append(clock() - start)
    return 1000 * statistics.median(times) / len(sample)


def peak_memory_mb(device: str) -> float:
    """The process's peak resident memory or, on a GPU, the most that torch allocated there."""
    if device != "cpu":
        return torch.cuda.max_memory_allocated() / 2**20
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def _gpu_clock() -> float:
    torch.cuda.synchronize()
    return time.perf_counter()
