"""The upstream's folds and relevance scale, and graphs as its model takes them."""

import pickle
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch_geometric.data import Batch

from gnnswap import Dataset, Graph, InputError, Prepared, Run, Scaling, Split, State, to_batch, train_count
from gnnswap_qua2sedimo.denoisers import SETTING_FEATURES, denoiser_of, setting_codes

_LAMBDARANK_ACTS = "LambdaRank's gradient reaches the optimiser; the published trainer discards it."


@dataclass(frozen=True)
class Targets:
    """For every graph of the data set."""

    merit: np.ndarray
    """The label, negated if lower is better: the upstream always maximises."""
    relevance: np.ndarray
    """What it trains on: merit from the training set's 20th percentile to its best, clipped to 0-50."""


def prepare(run: Run, dataset: Dataset) -> Prepared:
    from ge_utils.acenas_loss import RelevanceCalculator

    _check_node_count(run, dataset)
    sign = 1 if run.higher_is_better else -1
    merit = sign * dataset.target(run.train_target)
    split = run.settle(_fold(run, merit), dataset)
    scale = RelevanceCalculator.from_data(merit[split.train])
    if scale.lower == scale.upper:
        raise InputError(
            f"Four in five training graphs share the best {run.train_target}, which leaves Qua2SeDiMo's "
            "relevance scale no width. Choose another --target or a larger --train-size."
        )
    first = dataset[0]
    return Prepared(
        split,
        Scaling(float(sign * scale.lower), float(sign * (scale.upper - scale.lower) / scale.scale)),
        state={"edges": torch.tensor(first.edges), "places": torch.tensor(_places(first.features))},
        payload=Targets(merit, scale(merit)),
        departures=(_LAMBDARANK_ACTS,) if lambdarank_acts(run) else (),
    )


def lambdarank_acts(run: Run) -> bool:
    recipe = run.recipe
    return recipe["loss"] != "srcc" and recipe["corr_lambda"] > 0 and not recipe["as_published"]


def collate(run: Run, state: State, graphs: Dataset) -> Batch:
    """The model pools fixed node positions, so it would give any other graph a meaningless score."""
    edges, places = state["edges"].numpy(), state["places"].numpy()
    for graph in graphs:
        if not (np.array_equal(graph.edges, edges) and np.array_equal(_places(graph.features), places)):
            raise InputError(
                f"Graph {graph.id!r} is not the {run.family} graph that this model was trained on: it needs "
                f"the same {len(places):,} nodes and {len(edges):,} edges, in the same order."
            )
        _check_labels(graph)
    return unchecked_batch(run, graphs)


def unchecked_batch(run: Run, graphs: Dataset) -> Batch:
    batch = to_batch(graphs)
    batch.x = torch.tensor(graphs.features)
    return batch.to(run.device)


def _check_labels(graph: Graph) -> None:
    """The model reads only the features, so a label changed on its own would be silently ignored."""
    codes = {label: setting_codes(label) for label in set(graph.labels)}
    wrong = (graph.features[:, :2] != [codes[label] for label in graph.labels]).any(axis=1)
    if wrong.any():
        node = int(wrong.argmax())
        raise InputError(
            f"Graph {graph.id!r}: node {node} is labelled {graph.labels[node]}, so its features must start "
            f"with {codes[graph.labels[node]]}. Change a label and its first four features together."
        )


def _places(features: np.ndarray) -> np.ndarray:
    return features[:, len(SETTING_FEATURES) :]


def _fold(run: Run, merit: np.ndarray) -> Split:
    """The upstream's own splitter, on a cache that holds only each graph's position and merit.

    All folds share one seed. Unless five divides the number of graphs, a few may be in no test fold.
    """
    from ge_utils.data_loader import CACHE_DIR, get_regress_train_test_data

    entries = [{"position": position, "acc": value} for position, value in enumerate(merit.tolist())]
    Path(CACHE_DIR, "positions_sdm_cache.pkl").write_bytes(pickle.dumps(entries))
    parts = get_regress_train_test_data("positions", "sdm", 0.8, run.seed, "acc", run.recipe["fold"])
    pool, test = (np.array([entry["position"] for entry, _ in part]) for part in parts[:2])
    return Split(pool[: train_count(run.recipe["train_size"], len(pool))], test)


def _check_node_count(run: Run, dataset: Dataset) -> None:
    """The U-Net builders accept a config without its shortcut layers, but the pooling cannot."""
    from ge_utils.custom_aggr import SELECTIVE_AGGR

    expected = SELECTIVE_AGGR(None, denoiser_of(run.family).flag).num_nodes
    if (found := dataset.node_counts[0]) != expected:
        raise InputError(f"{run.dataset} has graphs of {found:,} nodes, but {run.family} has {expected:,}.")
