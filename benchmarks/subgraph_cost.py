"""What the subgraph layers cost on large graphs: peak memory of a whole run, and growth with the nodes.

The graphs are generated chains with skip edges, of bounded degree. Their labels are random.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyg_runs
import torch
from torch import nn

from gnnswap import Slot
from gnnswap.layers.build import build_layer
from gnnswap.layers.catalog import BUNDLED
from gnnswap.layers.choose import choose_layer
from gnnswap.layers.subgraphs.balls import forget_structures

NODES, BATCH, LIMIT_MB = 1316, 8, 4000
LAYERS = ("ak:base=gin", "akplus:base=gin", "esan:base=gin")
SAMPLED = tuple(f"akplus:base=gin,drop={sampler}" for sampler in ("random", "farthest", "greedy"))
SIZES, WIDTH, REPEATS = (NODES, 4 * NODES, 16 * NODES), 16, 3
# Linear growth has exponent 1 and quadratic 2. Processor caches add a little to the first.
MOST_EXPONENT = 1.3


def chain_with_skips(nodes: int, rng: np.random.Generator) -> np.ndarray:
    """[E, 2]. One node in three also feeds a node 2 to 8 steps on."""
    starts = np.arange(0, nodes - 8, 3)
    skips = np.column_stack([starts, starts + rng.integers(2, 9, len(starts))])
    return np.vstack([np.column_stack([np.arange(nodes - 1), np.arange(1, nodes)]), skips])


def peaks_mb(rng: np.random.Generator) -> dict[str, float]:
    """Of the whole process, with `pyg` at its default size, over four training steps and scoring."""
    graphs = (
        {
            "nodes": [f"op{code}" for code in rng.integers(8, size=NODES)],
            "edges": chain_with_skips(NODES, rng).tolist(),
            "y": rng.random(),
        }
        for _ in range(3 * BATCH)
    )
    with tempfile.TemporaryDirectory() as folder:
        file = pyg_runs.write_graphs(Path(folder, "large.jsonl"), graphs)
        recipe = {"batch_size": BATCH, "train_size": 2 * BATCH, "epochs": 2}
        records = pyg_runs.run(
            Path(folder), ["gin", *LAYERS], recipe, "--dataset", str(file), "--device", "cpu"
        )
    return {record["layer"]: record["cost"]["peak_memory_mb"] for record in records}


def step_cost(layer: nn.Module, nodes: int, rng: np.random.Generator) -> tuple[float, int]:
    """CPU seconds of a training step, extraction included, and the bytes kept for its backward pass."""
    x, edge_index = (
        torch.randn(nodes, WIDTH, requires_grad=True),
        torch.tensor(chain_with_skips(nodes, rng).T),
    )
    seconds, kept = [], []

    def count(tensor: torch.Tensor) -> torch.Tensor:
        kept.append(tensor.nbytes)
        return tensor

    for _ in range(REPEATS):
        forget_structures()
        kept.clear()
        start = time.process_time()
        with torch.autograd.graph.saved_tensors_hooks(count, lambda tensor: tensor):
            output = layer(x, edge_index, None, None)
        output.square().sum().backward()
        seconds.append(time.process_time() - start)
    return min(seconds), sum(kept)


def main() -> int:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    peaks = peaks_mb(rng)
    for name, peak in peaks.items():
        print(f"{name:<32} peak {peak:6,.0f} MB", flush=True)
    exponents = []
    for name in (*LAYERS, *SAMPLED):
        layer = build_layer(choose_layer(name, BUNDLED), Slot(WIDTH, WIDTH))
        costs = [step_cost(layer, nodes, rng) for nodes in SIZES]
        in_time, in_memory = np.polyfit(np.log(SIZES), np.log(costs), 1)[0]
        exponents += [in_time, in_memory]
        print(f"{name:<32} time grows as n^{in_time:.2f}, memory as n^{in_memory:.2f}", flush=True)
    return int(max(peaks.values()) >= LIMIT_MB or max(exponents) > MOST_EXPONENT)


if __name__ == "__main__":
    sys.exit(main())
