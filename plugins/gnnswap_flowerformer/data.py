"""Graphs as the upstream's lists of PyG `Data`, and as its batches."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import torch
from torch_geometric.data import Data

from gnnswap import Dataset, Prepared, Run, State
from gnnswap_flowerformer.config import warmup_epochs
from gnnswap_flowerformer.refusals import check_validation
from gnnswap_flowerformer.splits import choose_split
from gnnswap_flowerformer.structure import masks_and_closures, split_cells

Sample: TypeAlias = Data | tuple[Data, ...]


def prepare(run: Run, dataset: Dataset) -> Prepared:
    from utils import seed_everything

    split = choose_split(run, dataset)
    check_validation(run.recipe, len(split.validation))  # groups decide its size only now
    training = dataset.subset(split.train)
    features = training.features.astype(float)
    # The input layer mixes all columns before it normalises, so a feature in the hundreds drowns the rest.
    large = (np.abs(features).max(0) > 1) & (not run.recipe["as_published"])
    state = {
        "dim_in": _cells(run, training)[0].node_width,
        "shift": np.where(large, features.mean(0), 0).tolist(),
        "scale": np.where(large & (np.ptp(features, axis=0) > 0), features.std(0), 1).tolist(),
        "closure_loops": bool(np.any(dataset.columns.get("closure_loops", False))),
    }
    departures = []
    if large.any():
        departures.append("Node features beyond [-1, 1] are standardised on the training graphs.")
    if np.any(dataset.columns.get("other_structure", False)):
        departures.append("Edge masks and closures are rebuilt from the edges, and differ from the file's.")
    if (warmup := warmup_epochs(run)) != run.recipe["warmup_epochs"]:
        departures.append(
            f"The warm-up takes {warmup} epochs, as {run.recipe['warmup_epochs']} would fill the run."
        )
    seed_everything(run.seed)  # drawing the split moved numpy's stream, from which the loss picks its pairs
    return Prepared(split, None, state, departures=tuple(departures))


def samples(run: Run, state: State, graphs: Dataset, labels: np.ndarray) -> list[Sample]:
    """A `Data` for each graph, or a pair of them for the two-cell model."""
    cells = [_data_list(state, cell, labels) for cell in _cells(run, graphs)]
    return list(cells[0] if len(cells) == 1 else zip(*cells, strict=True))


def collater(run: Run) -> Callable[[list[Sample]], Any]:
    import utils

    return utils.collate_2cell if run.recipe["cells"] == 2 else utils.collate_fn


def model_arguments(run: Run, state: State, graphs: Dataset) -> tuple[Data, ...]:
    """One batch for each cell. The model overwrites them, so they serve once."""
    collated = collater(run)(samples(run, state, graphs, np.zeros(len(graphs))))
    return tuple(cell.to(run.device) for cell in (collated if run.recipe["cells"] == 2 else [collated]))


def _cells(run: Run, graphs: Dataset) -> tuple[Dataset, ...]:
    return split_cells(graphs) if run.recipe["cells"] == 2 else (graphs,)


def _data_list(state: State, graphs: Dataset, labels: np.ndarray) -> list[Data]:
    x = graphs.node_matrix()
    x[:, len(graphs.vocabulary) :] = (graphs.features - np.array(state["shift"])) / np.array(state["scale"])
    columns = (
        torch.from_numpy(x).split(graphs.node_counts.tolist()),
        torch.tensor(graphs.edges.T, dtype=torch.long).split(graphs.edge_counts.tolist(), dim=1),
        # The loss reads only the labels' order, and single precision would tie close ones.
        torch.tensor(labels, dtype=torch.float64).split(1),
        masks_and_closures(graphs, state["closure_loops"]),
    )
    return [
        Data(
            x=nodes,
            edge_index=edges,
            y=y,
            edge_masks=torch.from_numpy(masks),
            dag_rr_edge_index=torch.from_numpy(closure),
        )
        for nodes, edges, y, (masks, closure) in zip(*columns, strict=True)
    ]
