"""What `train_predictor.py` does around the upstream's trainer, loss and test statistics."""

from typing import Any

import numpy as np
import torch
from ge_utils import diff_srcc
from ge_utils.data_loader import graph_regressor_batch_fwd
from ge_utils.metrics import compute_predictor_test_stats
from ge_utils.subgraph_moments import calc_moments_training_data
from onnx_ir.trainer import train_regressor
from torch.utils.data import DataLoader
from torch_geometric.data import Data
from torch_geometric.loader import DataLoader as GraphLoader

from gnnswap import FUSED_ADAM, Dataset, Prepared, Run, to_batch
from gnnswap_autobuild.encoding import config_of, encode, fit_encoding
from gnnswap_autobuild.norms import hop_correlations
from gnnswap_autobuild.patches import skip_undefined_correlations
from gnnswap_autobuild.spaces import SPACES
from gnnswap_autobuild.speed import INDEXED_BATCHES
from gnnswap_autobuild.splitting import split_of


def prepare(run: Run, dataset: Dataset) -> Prepared:
    split = split_of(run, dataset)
    training = dataset.subset(split.train)
    scaling = run.scaling(training.target(run.train_target))
    return Prepared(
        split, scaling, {**fit_encoding(run.family, training, dataset), "log_labels": scaling.log}
    )


def train(run: Run, dataset: Dataset, data: Prepared, model: Any) -> dict[str, int]:
    assert data.scaling
    recipe, training = run.recipe, dataset.subset(data.split.train)
    labels = training.target(run.train_target)
    loader = _loader(run, encode(data.state, training), data.scaling.standardise(labels))
    model.mlp_moments[0], model.mlp_moments[1] = data.scaling.mean, data.scaling.sd
    optimiser = torch.optim.AdamW(
        model.parameters(),
        recipe["lr"],
        weight_decay=recipe["weight_decay"],
        fused=run.uses(FUSED_ADAM) or None,
    )
    loss = diff_srcc.CorrelLoss(torch.nn.MSELoss(), recipe["corr_lambda"], p=recipe["norm"])
    tracked = run.track(loader, recipe["epochs"])
    with skip_undefined_correlations() as counts:
        for epoch in run.epochs(recipe["epochs"], model, optimiser, counts):
            train_regressor(
                graph_regressor_batch_fwd, model, tracked, loss, optimiser, 1, completed_epochs=epoch - 1
            )
    model.eval()
    if space := SPACES.get(run.family):  # only subgraph scores read these moments
        entries = [
            ({"original config": config_of(graph)}, y) for graph, y in zip(training, labels, strict=True)
        ]
        model.assign_new_moment_tsr(calc_moments_training_data(entries, space.name).to(run.device))
        model.generate_moments(loader, ord=recipe["norm"])
    return dict(counts)


def upstream_metrics(
    run: Run, dataset: Dataset, data: Prepared, model: Any, outputs: np.ndarray
) -> dict[str, float]:
    """The upstream takes its errors on standardised labels, so they are named apart from the core's."""
    assert data.scaling
    test = data.split.test
    labels = data.scaling.standardise(dataset.target(run.train_target)[test]).astype(np.float32)
    compute_predictor_test_stats(labels.tolist(), outputs[test].tolist(), predictor=model)
    figures = dict(
        zip(("mae_standardised", "mape_standardised", "spearman"), model.test_metrics.tolist(), strict=True)
    )
    hops = hop_correlations(run, data.state, model, dataset.subset(test))
    return figures | {f"hop{hop}_spearman": value for hop, value in enumerate(hops)}


def _loader(run: Run, encoded: Dataset, labels: np.ndarray) -> DataLoader:
    """The batches of the upstream's loader, in its order."""
    targets = torch.from_numpy(labels).float()
    if not run.uses(INDEXED_BATCHES):
        graphs = [
            Data(torch.tensor(graph.features), torch.tensor(graph.edges.T).long(), y=y).to(run.device)
            for graph, y in zip(encoded, targets.split(1), strict=True)
        ]
        return GraphLoader(graphs, run.recipe["batch_size"], shuffle=True)

    def collate(rows: list[int]) -> Any:
        batch = to_batch(encoded.subset(rows))
        batch.y = targets[rows]
        return batch.to(run.device)

    positions: Any = range(len(encoded))
    return DataLoader(positions, run.recipe["batch_size"], shuffle=True, collate_fn=collate)
