"""The upstream's model, trainer and test figures, put together as its fold scripts do."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import torch
from scipy.stats import spearmanr
from torch import nn
from torch_geometric.data import Batch, Data
from torch_geometric.loader import DataLoader

from gnnswap import Dataset, Prepared, Run
from gnnswap_autobuild.patches import skip_undefined_correlations
from gnnswap_qua2sedimo.denoisers import denoiser_of
from gnnswap_qua2sedimo.folds import unchecked_batch
from gnnswap_qua2sedimo.losses import Criterion

_SCORING_GRAPHS = 8


def build(run: Run) -> nn.Module:
    from ge_utils.model import make_predictor

    return make_predictor(
        gnn_type="GATv2Conv",
        gnn_dim=run.recipe["width"],
        aggr_method=run.recipe["pooling"],
        families=denoiser_of(run.family).flag,
        format="sdm",
        residual=True,
    )


def train(run: Run, dataset: Dataset, data: Prepared, model: nn.Module) -> dict[str, int]:
    from ge_utils.data_loader import graph_regressor_batch_fwd
    from onnx_ir.trainer import train_regressor

    recipe, edge_index = run.recipe, data.state["edges"].T.long().contiguous()
    relevance = torch.tensor(data.payload.relevance, dtype=torch.float32)
    graphs = [
        Data(torch.tensor(dataset[row].features), edge_index, y=relevance[row : row + 1])
        for row in data.split.train
    ]
    loader = run.track(DataLoader(graphs, recipe["batch_size"], shuffle=True), recipe["epochs"])
    optimiser = torch.optim.AdamW(model.parameters(), recipe["lr"], weight_decay=recipe["weight_decay"])
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, recipe["epochs"])
    criterion = Criterion(run, model)
    with skip_undefined_correlations() as counts:
        train_for = partial(train_regressor, graph_regressor_batch_fwd, model, loader, criterion, optimiser)
        for epoch in run.epochs(recipe["epochs"], model, optimiser, schedule, counts):
            train_for(num_epochs=1, scheduler=schedule, completed_epochs=epoch - 1)
    return dict(counts)


def scoring_batches(run: Run, graphs: Dataset) -> Iterator[Batch]:
    for rows in np.split(np.arange(len(graphs)), range(_SCORING_GRAPHS, len(graphs), _SCORING_GRAPHS)):
        yield unchecked_batch(run, graphs.subset(rows))


@torch.no_grad()
def hop_norms(run: Run, model: nn.Module, graphs: Dataset) -> np.ndarray:
    """[hops, graphs]: the L1 norm of each graph's pooled embedding."""
    model.eval()
    norms = [
        torch.stack([hop.norm(1, dim=-1) for hop in model(batch)[1]])
        for batch in scoring_batches(run, graphs)
    ]
    return torch.cat(norms, dim=1).cpu().numpy()


def ranking_figures(relevance: np.ndarray, scores: np.ndarray) -> dict[str, float]:
    """What the upstream prints as NDCG ignores its k of 10, and is NDCG@1."""
    from ge_utils.acenas_loss import ndcg_score

    return {"spearman": spearmanr(relevance, scores).statistic, "ndcg_at_1": ndcg_score(relevance, scores)}


def own_figures(
    run: Run, dataset: Dataset, data: Prepared, model: nn.Module, outputs: np.ndarray
) -> dict[str, float]:
    """Of the prediction and of each hop's norm, against clipped relevance."""
    test = data.split.test
    relevance = data.payload.relevance[test]
    figures = ranking_figures(relevance, outputs[test])
    figures["relevance_mae"] = float(np.abs(outputs[test] - relevance).mean())
    for hop, norms in enumerate(hop_norms(run, model, dataset.subset(test))):
        figures |= {f"hop{hop}_{name}": value for name, value in ranking_figures(relevance, norms).items()}
    return figures
