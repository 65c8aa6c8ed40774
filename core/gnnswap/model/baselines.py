"""The baselines with no GNN: ridge regression and boosted trees on simple graph features."""

import hashlib
import json

import numpy as np
from filelock import FileLock
from scipy.stats import rankdata
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from gnnswap.data.batches import batches
from gnnswap.data.graphs import Dataset
from gnnswap.data.splits import Split
from gnnswap.data.structure import generations
from gnnswap.data.units import Calibration
from gnnswap.model import metrics
from gnnswap.output import write_whole
from gnnswap.plan.spec import RunSpec
from gnnswap.results.record import Scores

_DEPTHS = 6
_MOST_TRAINING_GRAPHS = 50_000
_CHUNK_NODES = 100_000


def baseline_scores(spec: RunSpec, dataset: Dataset, split: Split) -> dict[str, Scores]:
    """Each baseline's metrics. They are computed once for all the runs of a command that share a split."""
    assert spec.staged_data
    names = repr((spec.staged_data.name, spec.target, spec.train_target, spec.data)).encode()
    key = hashlib.sha256(b"|".join([names, split.train.tobytes(), split.test.tobytes()])).hexdigest()
    path = spec.staged_data.with_name(f"baselines-{key}.json")
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            write_whole(path, json.dumps(_fit_and_score(spec, dataset, split)))
    return json.loads(path.read_text())


def graph_features(graphs: Dataset) -> np.ndarray:
    """Each graph's size, summed edge features, and node features pooled plainly, by degree and by depth."""
    source, target = graphs.edge_index()
    x = graphs.node_matrix()
    depth = np.minimum(generations(graphs), _DEPTHS - 1)
    degrees = [np.bincount(end, minlength=len(x)) for end in (source, target)]
    weights = [np.ones(len(x)), *degrees, *(depth == level for level in range(_DEPTHS))]
    sums = [np.add.reduceat(x * weight[:, None], graphs.node_ptr[:-1]) for weight in weights]
    edge_totals = np.cumsum(np.pad(graphs.edge_features, ((1, 0), (0, 0))), axis=0, dtype=float)
    edge_sums = np.diff(edge_totals[graphs.edge_ptr], axis=0)
    sizes = np.column_stack([graphs.node_counts, graphs.edge_counts])
    return np.hstack([sizes, sums[0] / sizes[:, :1], *sums, edge_sums])


def _fit_and_score(spec: RunSpec, dataset: Dataset, split: Split) -> dict[str, Scores]:
    """Both learn the labels' ranks and are calibrated back, so that a few outliers do not sink them."""
    training, scored = dataset.subset(split.train[:_MOST_TRAINING_GRAPHS]), dataset.subset(split.test)
    features, labels = graph_features(training), training.target(spec.train_target)
    models = {
        "ridge": make_pipeline(StandardScaler(), RidgeCV(np.logspace(-2, 4, 13))),
        "trees": HistGradientBoostingRegressor(
            max_depth=4, min_samples_leaf=5, early_stopping=False, random_state=0
        ),
    }
    outputs = {name: np.empty(len(scored)) for name in models}
    for model in models.values():
        model.fit(features, rankdata(labels))
    for rows in batches(scored, len(scored), _CHUNK_NODES):
        chunk = graph_features(scored.subset(rows))
        for name, model in models.items():
            outputs[name][rows] = model.predict(chunk)
    return {
        name: metrics.score(
            scored.target(spec.target),
            Calibration.fit(model.predict(features), labels).to_labels(outputs[name]),
            spec.data.higher_is_better,
        )
        for name, model in models.items()
    }
