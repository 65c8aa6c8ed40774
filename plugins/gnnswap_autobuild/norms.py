"""Reading a predictor in batches. Its loss teaches embedding norms to rise with the label at every hop."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from scipy.stats import spearmanr
from torch import Tensor

from gnnswap import Dataset, Run, State, to_batch
from gnnswap_autobuild.encoding import encode

BATCH_NODES = 4096


def batches(run: Run, state: State, graphs: Dataset) -> Iterator[Any]:
    step = max(1, BATCH_NODES // int(graphs.node_counts.max()))
    for start in range(0, len(graphs), step):
        lot = graphs.subset(range(start, min(start + step, len(graphs))))
        yield to_batch(encode(state, lot)).to(run.device)


@torch.no_grad()
def predictions(run: Run, state: State, model: Any, graphs: Dataset) -> np.ndarray:
    """In label units."""
    values = torch.cat([model.forward_denorm(batch) for batch in batches(run, state, graphs)]).cpu().double()
    return (values.exp() if state.get("log_labels") else values).numpy()


def embeddings(run: Run, state: State, model: Any, graphs: Dataset) -> Iterator[tuple[Any, list[Tensor]]]:
    """Batches of `graphs`, each with its node embeddings from hop 0 to the last."""
    for batch in batches(run, state, graphs):
        with torch.no_grad():
            hops = model.get_gnn_node_embeds(batch)
        yield batch, hops


def norms(run: Run, rows: Tensor) -> np.ndarray:
    return torch.linalg.norm(rows, ord=run.recipe["norm"], dim=-1).cpu().numpy()


def hop_correlations(run: Run, state: State, model: Any, graphs: Dataset) -> list[float]:
    """Spearman's correlation of each hop's graph norm with the label; NaN where either is constant."""
    lots = [
        [norms(run, model.aggregator(rows, batch.batch)) for rows in hops]
        for batch, hops in embeddings(run, state, model, graphs)
    ]
    labels = graphs.target(run.train_target)
    return [float(spearmanr(labels, values)[0]) for values in np.concatenate(lots, axis=1)]
