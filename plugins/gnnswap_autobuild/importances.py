"""Which nodes and which features a trained predictor gives large norms."""

from typing import Any

import numpy as np
import torch

from gnnswap import Dataset, Run, State
from gnnswap.insights import FeatureImportance, NodeImportance, ShownGraph
from gnnswap_autobuild.encoding import encode, resolution_of
from gnnswap_autobuild.norms import embeddings, norms
from gnnswap_autobuild.spaces import EXPANSIONS, KERNELS, ONNX_IR, SPACES

_FE_MLP = "FE-MLP output"
_ROUNDING = 1e-5
_STANDARD_ERRORS = 3


def shown_graph(run: Run, state: State, model: Any, dataset: Dataset, sample: Dataset) -> ShownGraph:
    """The data set's best graph, as the upstream plots it: the same one for every layer and seed."""
    labels = dataset.target(run.train_target)
    best = dataset.subset([int(labels.argmax() if run.higher_is_better else labels.argmin())])
    usual, own = (
        np.concatenate([norms(run, hops[-1]) for _, hops in embeddings(run, state, model, graphs)])
        for graphs in (sample, best)
    )
    scores = (own - usual.mean()) / (usual.std() or 1)
    graph = best[0]
    if run.family in SPACES:
        names = [f"stage {stage + 1:.0f}, block {position + 1:.0f}" for stage, position, _ in graph.features]
        stages = [f"stage {stage + 1:.0f}" for stage in graph.features[:, 0]]
    else:
        stages = [""] * len(scores)
        names = [f"node {node}" for node in range(len(scores))]
    return ShownGraph(
        graph.id,
        list(map(NodeImportance, names, graph.labels or [""] * len(names), scores.tolist(), stages)),
        [(source, target) for source, target in graph.edges.tolist()],
        f"norm at hop {run.recipe['num_layers']}, in standard deviations of the training nodes",
    )


def fe_mlp_importances(
    run: Run, state: State, model: Any, sample: Dataset
) -> tuple[list[FeatureImportance], list[str]]:
    """Each value's FE-MLP output, and each feature's spread between graphs; then the features left out.

    They are read from real nodes. The upstream's own analysis also ranks values that no graph has, and
    feeds its resolution MLP pixels where training fed it scaled values.
    """
    lots = [
        (hops[0], model.aggregator(hops[0], batch.batch))
        for batch, hops in embeddings(run, state, model, sample)
    ]
    nodes, graphs = (torch.cat(parts).cpu().double().numpy() for parts in zip(*lots, strict=True))
    follows = _follows_label(graphs, sample.target(run.train_target))
    found, left_out = [], []
    for column, (feature, values) in enumerate(_feature_values(state, sample).items()):
        distinct, first = np.unique(values, return_index=True)
        if len(distinct) == 1:
            continue  # what never varies is an offset, or under sum pooling a count of nodes
        if follows[column]:
            found.append(FeatureImportance(feature, None, float(graphs[:, column].std()), _FE_MLP))
            found += [
                FeatureImportance(feature, str(value), float(nodes[node, column]), _FE_MLP)
                for value, node in zip(distinct, first, strict=True)
            ]
        else:
            left_out.append(feature)
    return found, left_out


def _follows_label(columns: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Whether the label clearly rises with each column, the others held fixed.

    Their sum can rank graphs well while one of them, still near its random start, runs backwards.
    """
    varies = columns.std(0) > _ROUNDING * np.abs(columns).max(0)
    x, y = (columns - columns.mean(0)) * varies, labels - labels.mean()
    inverse = np.linalg.pinv(x.T @ x)
    slopes = inverse @ x.T @ y
    noise = np.square(y - x @ slopes).sum() / max(1, len(y) - varies.sum() - 1)
    return varies & (slopes > _STANDARD_ERRORS * np.sqrt(noise * np.abs(inverse.diagonal())))


def _feature_values(state: State, graphs: Dataset) -> dict[str, Any]:
    """By FE-MLP column: each node's value where the feature is categorical, else none."""
    rows = encode(state, graphs).features
    if state["family"] in SPACES:
        stage, position, version, expansion, kernel = rows[:, :5].astype(int).T
        return {
            "stage": stage + 1,
            "position": position + 1,
            "block version": version + 2,
            "expansion": np.take(EXPANSIONS, expansion),
            "kernel": np.take(KERNELS, kernel),
            "resolution": list(map(resolution_of, rows[:, 5])),
        }
    labels = np.take(graphs.vocabulary or ("",), graphs.codes)
    if state["family"] == ONNX_IR:
        return {"operation": labels, "shapes": (), "attributes": ()}
    numeric = {f"feature {column}": () for column in range(graphs.features.shape[1])}
    return {"label": labels, "depth": rows[:, 1].astype(int), **numeric}
