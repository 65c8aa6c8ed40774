"""What a trained predictor says about quantisation: the `explain` hook."""

import dataclasses
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import torch
from scipy.stats import spearmanr
from torch import nn

from gnnswap import Dataset, Graph, Prepared, Run
from gnnswap.insights import (
    Design,
    FeatureImportance,
    HopCorrelation,
    Insights,
    NodeImportance,
    Refusal,
    ShownGraph,
    SubgraphScores,
)
from gnnswap_qua2sedimo.datasets import open_cache
from gnnswap_qua2sedimo.denoisers import SETTING_FEATURES
from gnnswap_qua2sedimo.modules import Module, upstream_modules
from gnnswap_qua2sedimo.scores import Choices, Scale, Variants, layer_choices
from gnnswap_qua2sedimo.skeleton import Skeleton
from gnnswap_qua2sedimo.training import hop_norms, ranking_figures, scoring_batches
from gnnswap_qua2sedimo.windows import Scorer

MOST_SCORED_NODES = 20_000_000
"""Over all the variants of all the modules: a few minutes on one core."""
_PROBES = 4
_FEATURES_NOTE = (
    "A feature's importance is the mean change of the prediction, in label units, when each held-out "
    "config takes that feature from another."
)
_NODES_NOTE = "The nodes' importances are read at hop 0, which did not learn to rank, so distrust them."
_WEIGHTED_BY = {"srcc": ("spearman",), "ndcg": ("ndcg_at_1",), "hybrid": ("spearman", "ndcg_at_1")}


@dataclasses.dataclass(frozen=True)
class _Search:
    subgraphs: list[SubgraphScores]
    picks: dict[int, int]
    """For each weight node, a position among its choices."""
    choices: dict[str, str]
    refused: tuple[Refusal, ...] = ()


@torch.no_grad()
def find_insights(run: Run, dataset: Dataset, data: Prepared, model: Any) -> Insights:
    model.eval()
    skeleton, test = open_cache(run.dataset, run.settings).skeleton, data.split.test
    norms = hop_norms(run, model, dataset.subset(test))
    correlations = [float(spearmanr(data.payload.merit[test], row).statistic) for row in norms]
    hops = [
        HopCorrelation(hop, value if np.isfinite(value) else None) for hop, value in enumerate(correlations)
    ]
    model.generate_moments(scoring_batches(run, dataset.subset(data.split.train)))
    scale = Scale(model, tuple(_hop_weight(run, data.payload.relevance[test], row) for row in norms))
    choices = layer_choices(dataset, skeleton, model, scale)
    best_first = data.split.train[np.argsort(-data.payload.merit[data.split.train], kind="stable")]
    modules, weak = upstream_modules(run.family, skeleton), _weak_hops(hops)
    found = Insights(
        hops=hops,
        graph=_shown(run, dataset[0], skeleton, choices),
        features=list(_feature_importances(run, data, model, dataset.subset(test))),
        notes=[_FEATURES_NOTE, *([_NODES_NOTE] if 0 in weak else [])],
    )
    if used := sorted(weak & {0, *(module.hop for module in modules)}):  # hop 0 settles ties
        reason = (
            f"The norms at hop {', '.join(map(str, used))} did not learn to rank held-out configs. "
            "Modules are scored there, so their ranking would mean little. Train for longer."
        )
        refused = [Refusal("subgraphs", reason), Refusal("design", "It is built from subgraph scores.")]
        return dataclasses.replace(found, refused=refused)
    search = _search(run, dataset.subset(best_first[:_PROBES]), skeleton, modules, choices, scale)
    return dataclasses.replace(
        found,
        subgraphs=search.subgraphs,
        design=_design(run, data, model, dataset[0], skeleton, choices, search),
        refused=search.refused,
        notes=[*found.notes, *_design_notes(skeleton, str(dataset.ids[best_first[0]]))],
    )


def _weak_hops(hops: list[HopCorrelation]) -> set[int]:
    return {hop.hop for hop in hops if (hop.spearman or 0) <= 0}


def _hop_weight(run: Run, relevance: np.ndarray, norms: np.ndarray) -> float:
    figures = ranking_figures(relevance, norms)
    return float(np.nan_to_num(np.prod([figures[name] for name in _WEIGHTED_BY[run.recipe["loss"]]])))


def _search(
    run: Run,
    probes: Dataset,
    skeleton: Skeleton,
    modules: list[Module],
    choices: Mapping[int, Choices],
    scale: Scale,
) -> _Search:
    """Each module's best variant, with the rest of the graph as in the first of `probes`."""
    scorer = Scorer(scale.model, skeleton.edges, np.stack([graph.features for graph in probes]))
    work = [
        (Variants(module, tuple(choices[node] for node in module.layers)), scorer.window(module))
        for module in modules
    ]
    if (nodes := sum(len(variants) * len(window.nodes) for variants, window in work)) > MOST_SCORED_NODES:
        picks = {node: int(layer.scores.argmax()) for node, layer in choices.items()}
        reason = (
            f"Under {run.layer} a module's score depends on distant nodes, so right scores would take "
            f"{nodes:,} node evaluations; the limit is {MOST_SCORED_NODES:,}. "
            "The design is built layer by layer."
        )
        named = {skeleton.names[node]: choices[node].settings[pick] for node, pick in picks.items()}
        return _Search([], picks, named, (Refusal("subgraphs", reason),))
    search = _Search([], {}, {})
    for done, (variants, window) in enumerate(work, 1):
        module = variants.module
        scores = scale(scorer.norms(module, window, probes[0].features, variants.features()), module.hop)
        top, picks = variants.best(scores)
        search.subgraphs.append(variants.named(skeleton, scores))
        search.picks.update(picks)
        search.choices[module.name] = search.subgraphs[-1].variants[top]
        run.progress(done, len(work))
    return search


def _design(
    run: Run,
    data: Prepared,
    model: nn.Module,
    graph: Graph,
    skeleton: Skeleton,
    choices: Mapping[int, Choices],
    search: _Search,
) -> Design:
    features, config = graph.features.copy(), {}
    for node, layer in choices.items():
        features[node] = layer.features[search.picks[node]]
        config[skeleton.names[node]] = layer.settings[search.picks[node]]
    built = Dataset.from_graphs([Graph("design", graph.edges, features=features)])
    return Design(search.choices, config, float(_predict(run, data, model, built)[0]))


def _shown(run: Run, graph: Graph, skeleton: Skeleton, choices: Mapping[int, Choices]) -> ShownGraph:
    sign = 1 if run.higher_is_better else -1
    scores = {
        node: sign * float(layer.scores[layer.settings.index(graph.labels[node])])
        for node, layer in choices.items()
    }
    nodes = [
        NodeImportance(name, graph.labels[node], scores.get(node)) for node, name in enumerate(skeleton.names)
    ]
    edges = [(source, target) for source, target in graph.edges.tolist()]
    return ShownGraph(graph.id, nodes, edges, "hop-0 score, against the layer's other settings")


def _feature_importances(
    run: Run, data: Prepared, model: nn.Module, graphs: Dataset
) -> Iterator[FeatureImportance]:
    """By permutation, as the upstream's own (FE-MLP) need another model, which two denoisers lack."""
    before = _predict(run, data, model, graphs)
    for column, name in enumerate(SETTING_FEATURES):
        features = graphs.features.copy()
        features[:, column] = np.roll(features[:, column], graphs.node_counts[0])
        after = _predict(run, data, model, dataclasses.replace(graphs, features=features))
        yield FeatureImportance(
            name, None, float(np.abs(after - before).mean()), "prediction shift when permuted"
        )


def _predict(run: Run, data: Prepared, model: nn.Module, graphs: Dataset) -> np.ndarray:
    assert data.scaling
    outputs = torch.cat([model(batch)[0] for batch in scoring_batches(run, graphs)])
    return data.scaling.to_labels(outputs.cpu().double().numpy())


def _design_notes(skeleton: Skeleton, context: str) -> Iterator[str]:
    yield (
        "Scores compare the variants of one module, from one fold's model. Where they depend on the rest of "
        f"the graph, that is quantised as in config {context}, the best of the training set."
    )
    if skeleton.unread:
        yield f"The upstream's graph ignores {len(skeleton.unread)} layers, so the design omits them."
