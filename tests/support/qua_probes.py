"""Looks inside Qua2SeDiMo runs. Each function is for `launcher.call`, as it imports the upstream."""

import dataclasses
import itertools
from unittest import mock

import numpy as np
import torch
from torch_geometric.data import Data
from torch_geometric.utils import from_networkx

from gnnswap import InputError
from gnnswap.kinds.catalog import reopen
from gnnswap.model.host import open_host
from gnnswap.model.training import build_swapped, train
from gnnswap.model.training_data import training_data
from gnnswap.plugins.registry import Registry
from gnnswap.results.reading import read_model_record
from gnnswap_qua2sedimo import explaining, losses
from gnnswap_qua2sedimo.datasets import open_cache
from gnnswap_qua2sedimo.modules import upstream_modules
from gnnswap_qua2sedimo.parity import fold_script


def _open(folder, settings):
    spec = read_model_record(folder).spec
    return training_data(spec, settings).dataset, open_host(spec, "cpu", settings)


def _changed(host, **recipe):
    return dataclasses.replace(host, run=dataclasses.replace(host.run, recipe={**host.run.recipe, **recipe}))


def parity_gaps(folder, settings):
    dataset, host = _open(folder, settings)
    theirs = fold_script(host.run, dataset)

    def gap(graphs=dataset, **recipe):
        trained = train(_changed(host, **{"as_published": True, **recipe}), graphs)
        test = trained.data.split.test
        assert set(graphs.ids[test]) == set(theirs)
        return max(abs(trained.outputs[row] - theirs[graphs.ids[row]]) for row in test)

    return {
        "as published": gap(),
        "default": gap(as_published=False),
        "learning rate": gap(lr=2e-3),
        "reversed edges": gap(dataclasses.replace(dataset, edges=dataset.edges[:, [1, 0]])),
    }


def loss_facts(folder, settings):
    """Gradients of one step on made-up embeddings, and what the upstream's criteria do unpatched."""
    _, host = _open(folder, settings)
    from ge_utils.diff_srcc import MixedLoss

    def step(criterion_for, targets):
        torch.manual_seed(0)
        model = torch.nn.Embedding(len(targets), 1)
        model.weight.data.uniform_(1, 2)
        passes, embeddings = [], model.weight * 1
        embeddings.register_hook(passes.append)
        loss, _ = criterion_for(model)(embeddings[:, 0] * 0, torch.tensor(targets), [embeddings] * 5)
        model.zero_grad()
        loss.backward(retain_graph=True)
        loss.backward()
        return model.weight.grad[:, 0].numpy(), len(passes)

    def ours(**recipe):
        return lambda model: losses.Criterion(_changed(host, **recipe).run, model)

    ranked, tied = [0.0, 10.0, 50.0, 30.0], [0.0, 0.0]
    facts = {
        (loss, published): step(ours(loss=loss, as_published=published), ranked)
        for loss, published in itertools.product(("srcc", "ndcg", "hybrid"), (False, True))
    }
    return facts | {
        "theirs": step(lambda _: MixedLoss(torch.nn.MSELoss()), ranked),
        "theirs, tied": step(lambda _: MixedLoss(torch.nn.MSELoss()), tied),
        "tied": step(ours(), tied),
        "alone": step(ours(), [5.0]),
        "unweighted": step(ours(corr_lambda=0.0), ranked),
    }


def splits(folder, settings):
    dataset, host = _open(folder, settings)
    prepared = [_changed(host, fold=fold, train_size=1.0).load_data(dataset) for fold in range(5)]
    return dataset.target(host.run.target), prepared


def reloaded(folder, settings):
    """A stored model's predictions by id, and its complaints about other edges and about changed labels."""
    spec, predictor = reopen(folder, "cpu", settings)
    dataset = training_data(spec, settings).dataset
    predictions = dict(zip(dataset.ids.tolist(), predictor.predict(dataset), strict=True))
    complaints = []
    for change in ({"edges": dataset.edges[:, [1, 0]]}, {"codes": np.roll(dataset.codes, 1)}):
        try:
            predictor.predict(dataclasses.replace(dataset, **change))
        except InputError as error:
            complaints.append(str(error))
    return predictions, complaints


def _few_modules(family, skeleton):
    """The embeddings and the second block."""
    modules = upstream_modules(family, skeleton)
    return modules[:4] + modules[8:12]


def _few_unweighted_scores():
    return mock.patch.multiple(
        explaining,
        upstream_modules=_few_modules,
        _hop_weight=lambda *_: 1.0,
        _design=lambda *_: None,
        _weak_hops=lambda _: set(),
    )


@torch.no_grad()
def _whole_graph_norm(model, graph, dataset, module, variant):
    features = graph.features.copy()
    for node, part in zip(module.layers, variant.split(), strict=True):
        donor = next(other for other in dataset if other.labels[node] == part.partition("=")[2])
        features[node] = donor.features[node]
    hops = model.get_gnn_node_embeds(Data(torch.tensor(features), torch.tensor(graph.edges).T.long()))
    return float(model.standardize_embedding(hops[module.hop][module.sink].norm(1), module.hop))


def scores_by_layer(folder, settings, cases):
    """For each (layer, both directions): pairs of a reported score and of one from the whole graph."""
    dataset, host = _open(folder, settings)
    modules = _few_modules("pixart", open_cache(host.run.dataset, settings).skeleton)
    found = {}
    for name, both in cases:
        layer = Registry().layer(name)
        swap = dataclasses.replace(host.swap, layer=layer, both_directions=both)
        swapped = dataclasses.replace(host, run=dataclasses.replace(host.run, layer=layer), swap=swap)
        data = swapped.load_data(dataset)
        model = build_swapped(swapped, dataset, data)[0]
        with _few_unweighted_scores():
            insights = explaining.find_insights(swapped.run, dataset, data, model)
        context = dataset[data.split.train[data.payload.merit[data.split.train].argmax()]]
        found[name, both] = [
            (place.scores[row], _whole_graph_norm(model, context, dataset, module, place.variants[row]))
            for module, place in zip(modules, insights.subgraphs, strict=True)
            for row in (len(place.scores) // 3, -1)
        ]
    return found


def design_and_places(folder, settings):
    """As if every hop had learnt to rank, which takes more training than a test has time for."""
    spec, predictor = reopen(folder, "cpu", settings)
    host, dataset = predictor.host, training_data(spec, settings).dataset
    with mock.patch.object(explaining, "_weak_hops", lambda _: set()):
        insights = explaining.find_insights(host.run, dataset, host.load_data(dataset), predictor.model)
    return insights.design.export, {place.place for place in insights.subgraphs}


def scores_beside_the_upstreams(folder, settings):
    """Ours and its labelling script's for one module; and the insights when scoring would cost too much."""
    spec, predictor = reopen(folder, "cpu", settings)
    host, model, dataset = predictor.host, predictor.model, training_data(spec, settings).dataset
    data = host.load_data(dataset)
    with _few_unweighted_scores():
        insights = explaining.find_insights(host.run, dataset, data, model)
    with mock.patch.multiple(explaining, MOST_SCORED_NODES=1000, _weak_hops=lambda _: set()):
        refused = explaining.find_insights(host.run, dataset, data, model)

    import label_units_sdm_fold as labelling
    from sdm.graph_util import get_all_node_variants
    from sdm.modules_pixart import iterate_pixart_crossattn2

    table = {}
    for entry in open_cache(spec.dataset, settings).entries:
        for key, row in entry["config"].items():
            if ".1.attn2." in key:
                table.setdefault(key, {})[row[0]] = row
    variants = iterate_pixart_crossattn2(get_all_node_variants(table, net="pixart"), 1)
    labelling.train_config = {"norm": 1}
    pairs = [(graph, from_networkx(graph, group_node_attrs=["all"])) for graph in variants]
    ours = next(place for place in insights.subgraphs if place.place == "pixart_blk_1_crossattn2")
    return np.array(ours.scores), np.array(labelling.run_predictor_on_graph(model, pairs)), refused
