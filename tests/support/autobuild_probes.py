"""Looks inside stored AutoBuild runs. Each function is for `launcher.call`, as it imports the upstream."""

import contextlib
import dataclasses
from unittest import mock

import numpy as np
import torch

from gnnswap import Dataset, ofa_graph, to_batch
from gnnswap.kinds.catalog import reopen
from gnnswap.model.host import open_host
from gnnswap.model.training import train
from gnnswap.model.training_data import training_data
from gnnswap.results.reading import read_model_record


def parity_gaps(folder, settings):
    """How far the plugin is from the script: as it is, with another learning rate, with edges reversed."""
    from gnnswap_autobuild.checks import train_predictor

    spec = read_model_record(folder).spec
    dataset, host = training_data(spec, settings).dataset, open_host(spec, "cpu", settings)
    theirs = train_predictor(host.run, dataset)

    def gap(graphs=dataset, **changes):
        run = dataclasses.replace(host.run, recipe={**host.run.recipe, **changes})
        trained = train(dataclasses.replace(host, run=run), graphs)
        test = trained.data.split.test
        assert set(graphs.ids[test]) == set(theirs)
        return max(abs(trained.outputs[row] - theirs[graphs.ids[row]]) for row in test)

    with mock.patch("gnnswap_autobuild.encoding.check_chains"):  # it would refuse them before parity could
        reversed_edges = gap(dataclasses.replace(dataset, edges=dataset.edges[:, ::-1]))
    return gap(), gap(lr=2e-4), reversed_edges


def errors_without_patches(folder, settings):
    spec = read_model_record(folder).spec
    dataset, host = training_data(spec, settings).dataset, open_host(spec, "cpu", settings)
    errors = {}
    for patch in ("model.embed_any_dag", "training.skip_undefined_correlations"):
        with mock.patch(f"gnnswap_autobuild.{patch}", lambda *_: contextlib.nullcontext({})):
            try:
                train(host, dataset)
            except (NotImplementedError, ValueError) as error:
                errors[patch] = str(error)
    return errors


def checkpoint_distances(folder, settings):
    """From the stored BatchNorm means: as encoded, with edges reversed, and with one resolution."""
    from gnnswap_autobuild.checks import distance_from_stored_means, random_networks

    run, graphs = open_host(read_model_record(folder).spec, "cpu", settings).run, random_networks(0)
    turned = dataclasses.replace(graphs, edges=graphs.edges[:, ::-1])
    fixed = dataclasses.replace(graphs, features=np.where([0, 0, 1], np.float32(1), graphs.features))
    return [distance_from_stored_means(run, variant) for variant in (graphs, turned, fixed)]


def scores_by_layer(folder, settings, cases):
    """For each (layer, edges): its subgraph insights after a short training, and some scores found otherwise.

    Those come from the upstream's own subgraphs one at a time, and from inside whole networks.
    """
    from gnnswap.plugins.registry import Registry

    spec = read_model_record(folder).spec
    dataset, host = training_data(spec, settings).dataset, open_host(spec, "cpu", settings)
    from gnnswap_autobuild.construction import construct

    found = {}
    for name, edges in cases:
        layer = Registry().layer(name)
        swap = dataclasses.replace(host.swap, layer=layer, both_directions=edges == "both")
        run = dataclasses.replace(host.run, layer=layer)
        trained = train(dataclasses.replace(host, run=run, swap=swap), dataset)
        model, training = trained.predictor.model, dataset.subset(trained.data.split.train)
        insights = construct(run, trained.data, model, training)
        found[name, edges] = insights, _scores_one_by_one(run.family, model) if insights.subgraphs else []
    return found


@torch.no_grad()
def _scores_one_by_one(family, model):
    from iterators import mbv3, pn

    from gnnswap_autobuild.encoding import encode

    version = 3 if family == "ofa-mbv3" else 2
    rows = []
    for subgraph in (mbv3 if version == 3 else pn).gen_sgs(layers=[2, 3, 4], e=[3, 6], k=[5])[::3]:
        unit, hop, config = subgraph["unit"] - 1, subgraph["hops"], subgraph["config"]
        own = config if isinstance(config[0], list) else [config]
        stages = [[f"mbconv{version}_e4_k7"] * 3] * 5 + [[f"mbconv{version}_e3_k3"]] * (version == 2)
        stages[unit : unit + len(own)] = own
        whole = to_batch(encode({"family": family}, Dataset.from_graphs([ofa_graph("", 224, stages)])))
        embeddings = (
            model.get_gnn_node_embeds(subgraph["tg_subgraph"])[hop][-1],
            model.get_gnn_node_embeds(whole)[hop][3 * unit + hop],
        )
        variant = " ".join(block.partition("_")[2] for blocks in own for block in blocks)
        rows.append((unit, variant, *(float(model.dist_shift(e.abs().sum(), unit, hop)) for e in embeddings)))
    return rows


def reloaded_predictions(folder, settings):
    spec, predictor = reopen(folder, "cpu", settings)
    dataset = training_data(spec, settings).dataset
    return dict(zip(dataset.ids.tolist(), predictor.predict(dataset).tolist(), strict=True))
