"""One `jacobi` layer as a node classifier on Cora, by the protocol and settings of its authors' code."""

import argparse

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from gnnswap import Settings, Slot
from gnnswap.data.planetoid import read_cora
from gnnswap.layers.build import build_layer
from gnnswap.layers.catalog import BUNDLED
from gnnswap.layers.choose import choose_layer

LAYER = "jacobi:a=2,b=-0.25,gamma=0.5,start=ones,dropout=0.7"
INPUT_DROPOUT, EPOCHS, PATIENCE = 0.5, 1000, 200
RATE_AND_DECAY = {"linear": (0.05, 1e-3), "filter.eta": (0.01, 1e-4), "filter.alpha": (0.01, 5e-5)}
SECOND_HAND = 88.98  # arXiv 2411.17296, Table 1


def split(classes: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Up to an equal share of 60% from each class; then 20% of all the nodes; then the rest."""
    each = round(0.6 * len(classes) / len(classes.unique()))
    order = torch.randperm(len(classes))
    train = torch.cat([order[classes[order] == label][:each] for label in classes.unique()])
    rest = order[~torch.isin(order, train)]
    rest, held = rest[torch.randperm(len(rest))], round(0.2 * len(classes))
    return train, rest[:held], rest[held:]


def accuracy(seed: int, x: Tensor, edge_index: Tensor, classes: Tensor) -> float:
    """On the test nodes, at the epoch with the best validation accuracy."""
    torch.manual_seed(seed)
    train, validation, test = split(classes)
    layer = build_layer(choose_layer(LAYER, BUNDLED), Slot(x.size(1), len(classes.unique())))
    optimiser = torch.optim.Adam(
        {
            "params": [weight for name, weight in layer.named_parameters() if name.startswith(part)],
            "lr": rate,
            "weight_decay": decay,
        }
        for part, (rate, decay) in RATE_AND_DECAY.items()
    )
    best, best_epoch, result = 0.0, 0, 0.0
    for epoch in range(EPOCHS):
        # The features are 1% dense, and dropping a zero changes nothing.
        kept = functional.dropout(x.values(), INPUT_DROPOUT)
        dropped = torch.sparse_coo_tensor(
            x.indices(), kept, x.shape, check_invariants=False, is_coalesced=True
        )
        optimiser.zero_grad()
        functional.cross_entropy(
            layer.train()(dropped, edge_index, None, None)[train], classes[train]
        ).backward()
        optimiser.step()
        with torch.no_grad():
            right = (layer.eval()(x, edge_index, None, None).argmax(dim=1) == classes).float()
        if (score := float(right[validation].mean())) >= best:
            best, best_epoch, result = score, epoch, 100 * float(right[test].mean())
        if epoch - best_epoch > PATIENCE:
            break
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10, choices=range(2, 101), metavar="N")
    seeds = parser.parse_args().seeds
    torch.set_num_threads(1)
    features, edges, classes = map(torch.tensor, read_cora(Settings.from_environment()))
    x = functional.normalize(features, p=1).to_sparse()
    scores = []
    for seed in range(seeds):
        scores.append(accuracy(seed, x, edges.T, classes))
        print(f"seed {seed}: {scores[-1]:.2f}", flush=True)
    print(
        f"accuracy {np.mean(scores):.2f}, sd {np.std(scores, ddof=1):.2f}; second-hand figure {SECOND_HAND}"
    )


if __name__ == "__main__":
    main()
