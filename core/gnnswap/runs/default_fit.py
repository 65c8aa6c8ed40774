"""The training loop of a plugin that has no `fit` hook."""

import numpy as np
import torch
from scipy.stats import rankdata
from torch import nn

from gnnswap.data.graphs import Dataset
from gnnswap.errors import GnnswapError
from gnnswap.plugins.context import Prepared
from gnnswap.plugins.speed import FUSED_ADAM
from gnnswap.runs.host import Host
from gnnswap.units import Scaling


def default_fit(host: Host, dataset: Dataset, data: Prepared, model: nn.Module) -> None:
    """AdamW with cosine decay on the MSE of the scaled labels or, with no scaling, of their ranks."""
    run, recipe = host.run, host.run.recipe
    graphs = dataset.subset(data.split.train)
    labels = graphs.target(run.train_target)
    if data.scaling is None:
        labels = rankdata(labels)
    wanted = (data.scaling or Scaling.of(labels)).standardise(labels)
    goal = torch.tensor(wanted, dtype=torch.float32, device=run.device)
    optimiser = torch.optim.AdamW(
        model.parameters(), lr=recipe["lr"], weight_decay=recipe["weight_decay"], fused=run.uses(FUSED_ADAM)
    )
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, recipe["epochs"])
    order = np.random.default_rng([run.seed, 1])
    # A last graph on its own joins the batch before it, as batch norm cannot take a single row.
    cuts = range(recipe["batch_size"], len(graphs) - 1, recipe["batch_size"])
    model.train()
    for epoch in range(1, recipe["epochs"] + 1):
        total = 0.0
        for rows in np.split(order.permutation(len(graphs)), cuts):
            loss = nn.functional.mse_loss(host.forward(data.state, model, graphs.subset(rows)), goal[rows])
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            total += loss.item() * len(rows)
        if not np.isfinite(total):
            raise GnnswapError(f"Training diverged: the loss is {total} in epoch {epoch}. Try a lower lr.")
        schedule.step()
        print(f"epoch {epoch}: loss {total / len(graphs):.5f}")
        run.progress(epoch, recipe["epochs"])
