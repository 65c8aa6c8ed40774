"""One of the 36 runs of `experiments.main`, with the upstream's own epoch, evaluation and schedule."""

import copy
import math
from typing import Any

import numpy as np
import torch
from scipy.stats import kendalltau, spearmanr
from torch import nn
from torch.utils.data import DataLoader

from gnnswap import Dataset, Prepared, Run
from gnnswap_flowerformer.config import configure
from gnnswap_flowerformer.data import collater, samples
from gnnswap_flowerformer.speed import SKIP_VALIDATION

_PRECISIONS = (("precision_at_1pct", 0.01), ("precision_at_5pct", 0.05))


def train(run: Run, dataset: Dataset, data: Prepared, model: nn.Module) -> dict[str, Any]:
    from train_utils import train_dict
    from utils import cosine_with_warmup_scheduler

    config = configure(run)
    optim, epochs = config.optim, config.optim.max_epoch
    train_epoch, evaluate = train_dict[f"{run.recipe['cells']}cell"]
    optimiser = torch.optim.AdamW(model.parameters(), lr=optim.base_lr, weight_decay=optim.weight_decay)
    schedule = cosine_with_warmup_scheduler(optimiser, optim.num_warmup_epochs, epochs)
    training, validation = _loaders(run, dataset, data)
    tracked = run.track(training, epochs)
    # As in the upstream, an epoch has to beat a tau of zero to count as the best.
    best: dict[str, Any] = {"epoch": epochs, "tau": 0.0, "weights": None}
    last = run.recipe["checkpoint"] == "last"
    for epoch in run.epochs(epochs, model, optimiser, schedule, best):
        try:
            loss = train_epoch(model, tracked, optimiser, run.device, config)
        except ZeroDivisionError:  # its mean loss, after an epoch in which no batch held two distinct labels
            loss = math.nan
        print(f"Epoch {epoch}: loss {loss:.6g}")
        if math.isnan(loss) and any(weight.isnan().any() for weight in model.parameters()):
            break  # no later epoch can recover, and the core reports the divergence
        if (last and run.uses(SKIP_VALIDATION)) or len(data.split.validation) < 2:
            iter(validation)  # the one random number that the upstream's validation pass draws
        elif (tau := evaluate(model, validation, run.device)["kt"]) > best["tau"] and not last:
            # A copy: the upstream keeps `state_dict()` itself, which follows the live weights.
            best.update(epoch=epoch, tau=float(tau), weights=copy.deepcopy(model.state_dict()))
        schedule.step()
    if best["weights"] is None:
        return {"scored_epoch": best["epoch"]}
    model.load_state_dict(best["weights"])
    return {"scored_epoch": best["epoch"], "validation_kendall_tau": best["tau"]}


def _loaders(run: Run, dataset: Dataset, data: Prepared) -> tuple[DataLoader, DataLoader]:
    """A batch of one graph crashes the upstream's evaluation and its two-cell training, so they get none."""
    size, collate = run.recipe["batch_size"], collater(run)
    labels = dataset.target(run.train_target)
    training, validation = (
        samples(run, data.state, dataset.subset(rows), labels[rows]) if len(rows) else []
        for rows in (data.split.train, data.split.validation)
    )
    lone_last = run.recipe["cells"] == 2 and len(training) % size == 1
    lots = np.array_split(np.arange(len(validation)), max(1, len(validation) // size))
    return (
        DataLoader(training, size, shuffle=True, collate_fn=collate, drop_last=lone_last),  # type: ignore[arg-type]
        DataLoader(validation, batch_sampler=lots, collate_fn=collate),  # type: ignore[arg-type]
    )


def upstream_metrics(labels: np.ndarray, outputs: np.ndarray, higher_is_better: bool) -> dict[str, float]:
    """The upstream's precision always takes the highest labels as the top, so it needs those to be best."""
    from utils import test_xk

    figures = {"kendall_tau": kendalltau(labels, outputs)[0], "spearman": spearmanr(labels, outputs)[0]}
    tops = test_xk(labels, outputs, [ratio for _, ratio in _PRECISIONS]) if higher_is_better else {}
    return figures | {name: tops[ratio][3] for name, ratio in _PRECISIONS if ratio in tops}
