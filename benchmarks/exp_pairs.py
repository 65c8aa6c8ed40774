"""EXP (Abboud et al., 2021): 600 pairs of graphs that 1-WL cannot tell apart, one of each pair satisfiable.

A fifth of the pairs are held out, both graphs together.
"""

import argparse
import io
import sys
from statistics import mean
from types import SimpleNamespace

import torch
from torch import Tensor, nn
from torch_geometric.data import Batch, Data
from torch_geometric.loader import DataLoader
from torch_geometric.nn import global_add_pool

import gnnswap
from gnnswap import DataFile, Settings, Slot
from gnnswap.layers.build import build_layer
from gnnswap.layers.catalog import BUNDLED
from gnnswap.layers.choose import choose_layer

EXP = DataFile(
    "exp/GRAPHSAT.pkl",
    "https://raw.githubusercontent.com/LingxiaoShawn/GNNAsKernel/479dee1ab4172a02a4d236c30bdf54f3691f308f"
    "/data/EXP/raw/GRAPHSAT.pkl",
    "82f25cfab85e8bf51d518271afc12f45340f8a297d68994259c5b8bb9618ef17",
)
BOUNDS = {"gin": (45, 55), "akplus:base=gin": (95, 100), "esan:base=gin": (95, 100)}
LAYERS, WIDTH, EPOCHS, BATCH, RATE = 2, 32, 5, 16, 3e-3


class Classifier(nn.Module):
    def __init__(self, layer: str) -> None:
        super().__init__()
        self.embed = nn.Embedding(2, WIDTH)
        choice = choose_layer(layer, BUNDLED)
        self.layers = nn.ModuleList(build_layer(choice, Slot(WIDTH, WIDTH)) for _ in range(LAYERS))
        self.norms = nn.ModuleList(nn.BatchNorm1d(WIDTH) for _ in range(LAYERS))
        self.head = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, 1))

    def forward(self, graphs: Batch) -> Tensor:
        x = self.embed(graphs.x)
        for layer, norm in zip(self.layers, self.norms, strict=True):
            x = x + norm(layer(x, graphs.edge_index, None, graphs.batch)).relu()
        return self.head(global_add_pool(x, graphs.batch)).flatten()


def read_pairs() -> list[list[Data]]:
    """The file is a pickled list of PyG 1 records, whose tensors each hold a torch file of their own."""
    stand_ins = {
        "torch_geometric.data.data.Data": SimpleNamespace,
        "torch._utils._rebuild_tensor_v2": torch._utils._rebuild_tensor_v2,
        "torch.storage._load_from_bytes": lambda content: torch.load(io.BytesIO(content), weights_only=True),
    }
    records = gnnswap.read_pickle(gnnswap.obtain(EXP, Settings.from_environment()), stand_ins)
    graphs = [Data(item.x.flatten().long(), item.edge_index, y=item.y.float()) for item in records]
    return [graphs[start : start + 2] for start in range(0, len(graphs), 2)]


def accuracy(layer: str, seed: int, pairs: list[list[Data]]) -> float:
    """In percent, on the held-out pairs, after the last epoch."""
    torch.manual_seed(seed)
    graphs = [graph for position in torch.randperm(len(pairs)) for graph in pairs[position]]
    held = 2 * (len(pairs) // 5)
    loader, model = DataLoader(graphs[held:], BATCH, shuffle=True), Classifier(layer)
    optimiser = torch.optim.Adam(model.parameters(), RATE)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, EPOCHS * len(loader))
    for _ in range(EPOCHS):
        for batch in loader:
            optimiser.zero_grad()
            nn.functional.binary_cross_entropy_with_logits(model(batch), batch.y).backward()
            optimiser.step()
            schedule.step()
    test = Batch.from_data_list(graphs[:held])
    with torch.no_grad():
        return 100 * float(((model.eval()(test) > 0) == test.y.bool()).float().mean())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3, choices=range(1, 101), metavar="N")
    seeds = range(parser.parse_args().seeds)
    torch.set_num_threads(1)
    pairs, misses = read_pairs(), 0
    for layer, (low, high) in BOUNDS.items():
        scores = [accuracy(layer, seed, pairs) for seed in seeds]
        listed = ", ".join(f"{score:.1f}" for score in scores)
        print(f"{layer:<16} {mean(scores):5.1f}%   by seed: {listed}", flush=True)
        misses += not low <= mean(scores) <= high
    return int(misses > 0)


if __name__ == "__main__":
    sys.exit(main())
