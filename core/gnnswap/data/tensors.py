"""Data set records as PyG objects."""

import numpy as np
import torch
from torch_geometric.data import Batch

from gnnswap.data.graphs import Dataset


def to_batch(graphs: Dataset) -> Batch:
    """All of `graphs` as one batch, with `x`, `edge_index`, `batch`, `ptr` and, if any, `edge_attr`."""
    return Batch(
        x=torch.from_numpy(graphs.node_matrix()),
        edge_index=torch.from_numpy(graphs.edge_index()),
        edge_attr=torch.tensor(graphs.edge_features) if graphs.edge_width else None,
        batch=torch.from_numpy(np.repeat(np.arange(len(graphs)), graphs.node_counts)),
        ptr=torch.tensor(graphs.node_ptr),
    )
