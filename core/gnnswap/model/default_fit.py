"""The training loop of a plugin that has no `fit` hook."""

from collections.abc import Callable

import numpy as np
import torch
from scipy.stats import rankdata
from torch import Tensor, nn

from gnnswap.data.graphs import Dataset
from gnnswap.data.units import Scaling
from gnnswap.errors import GnnswapError
from gnnswap.model.host import Host
from gnnswap.plugins.context import Prepared, Run
from gnnswap.plugins.speed import FUSED_ADAM


def default_fit(host: Host, dataset: Dataset, data: Prepared, model: nn.Module) -> None:
    """AdamW with cosine decay on the MSE of the scaled labels or, with no scaling, of their ranks."""
    run, graphs = host.run, dataset.subset(data.split.train)
    goal = training_goal(run, graphs, data.scaling)
    optimiser = torch.optim.AdamW(
        model.parameters(),
        run.recipe["lr"],
        weight_decay=run.recipe["weight_decay"],
        fused=run.uses(FUSED_ADAM),
    )

    def loss(rows: np.ndarray) -> Tensor:
        return nn.functional.mse_loss(host.forward(data.state, model, graphs.subset(rows)), goal[rows])

    model.train()
    minimise(run, optimiser, loss, len(graphs), fewest=2)  # batch norm needs two rows


def training_goal(run: Run, graphs: Dataset, scaling: Scaling | None) -> Tensor:
    labels = graphs.target(run.train_target)
    labels = labels if scaling else rankdata(labels)
    return torch.tensor(
        (scaling or Scaling.of(labels)).standardise(labels), dtype=torch.float32, device=run.device
    )


def minimise(
    run: Run, optimiser: torch.optim.Optimizer, loss: Callable[[np.ndarray], Tensor], graphs: int, fewest: int
) -> None:
    """Train on shuffled batches of positions. A last batch of under `fewest` joins the one before it."""
    epochs, size = run.recipe["epochs"], run.recipe["batch_size"]
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, epochs)
    order = np.random.default_rng([run.seed, 1])
    for epoch in range(1, epochs + 1):
        total = 0.0
        for rows in np.split(order.permutation(graphs), range(size, graphs + 1 - fewest, size)):
            value = loss(rows)
            optimiser.zero_grad()
            value.backward()
            optimiser.step()
            total += value.item() * len(rows)
        if not np.isfinite(total):
            raise GnnswapError(f"Training diverged: the loss is {total} in epoch {epoch}. Try a lower lr.")
        schedule.step()
        print(f"epoch {epoch}: loss {total / graphs:.5f}")
        run.progress(epoch, epochs)
