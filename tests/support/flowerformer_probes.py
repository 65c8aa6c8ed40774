"""Experiments on the FlowerFormer plugin. They import its upstream, so run them through `launcher`."""

import dataclasses
import functools
import sys
import warnings
from unittest import mock

import numpy as np
import torch

import gnnswap_flowerformer as flowerformer
from gnnswap import Settings, ensure_checkout
from gnnswap.model.host import Host
from gnnswap.model.training import build_swapped, train
from gnnswap.options import resolve_options
from gnnswap.plugins import hookspecs
from gnnswap.plugins.context import Run
from gnnswap.plugins.registry import Registry
from gnnswap.plugins.speed import active_patches
from gnnswap.swap.patch import Swap
from gnnswap_flowerformer import parity, patches, recipe, seams
from gnnswap_flowerformer.config import configure, shipped_config
from support.flowerformer_graphs import chains, dags, genotypes

SMALL = (("width", 16), ("layers", 1), ("epochs", 3), ("warmup_epochs", 1), ("train_size", 1.0))


@functools.cache
def _checkout():
    sys.dont_write_bytecode = True
    source = ensure_checkout(flowerformer.UPSTREAM, Settings.from_environment())
    sys.path.insert(0, str(source))
    return source


@functools.cache
def _registry():
    return Registry()


def host(layer="upstream", family="", seed=0, base=SMALL, dataset=None, **overrides):
    plugin, choice = _registry().host("flowerformer"), _registry().layer(layer)
    preset = plugin.info.presets[family].recipe if family else {}
    values = resolve_options(plugin.options, {**preset, **dict(base), **overrides}, "flowerformer")
    run = Run(
        dataset=dataset or family,
        family=family,
        target="y",
        train_target="y",
        higher_is_better=True,
        layer=choice,
        seed=seed,
        recipe=values,
        device="cpu",
        source=_checkout(),
        settings=Settings.from_environment(),
        progress=lambda done, total: None,
        speed_patches=frozenset(active_patches(plugin.info.speed_patches, values)),
    )
    plugin.call(hookspecs.set_up, run=run)
    return Host(
        plugin, run, Swap(plugin.info.seam_for(values, choice), choice, seed, values["edges"] == "both")
    )


def _failure(function, *arguments):
    try:
        function(*arguments)
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    return None


def imports():
    """What stops `experiments` before each patch, and whether importing it leaves warnings on."""
    _checkout()
    with warnings.catch_warnings(record=True) as shown:
        patches.import_graphgym_quietly()
    found = {"shown": [str(warning.message) for warning in shown]}
    found["bare"] = _failure(patches.import_keeping_warnings)
    patches.stand_in_for_unused_imports()
    found["with stand-ins"] = _failure(patches.import_keeping_warnings)
    patches.alias_two_cell_modules()
    found["with aliases"] = _failure(patches.import_keeping_warnings)
    found["silenced"] = ("ignore", None, Warning, None, 0) in warnings.filters
    return found


def configs():
    """For each shipped config: the settings in which its preset differs, and the upstream's pool."""

    def flat(config, prefix=""):
        for key, value in config.items():
            yield from flat(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]

    found = {}
    for name in recipe.CONFIGS:
        run = host(family=name, base=()).run
        shipped = shipped_config(run, name)
        ours, theirs = dict(flat(configure(run))), dict(flat(shipped))
        differing = {key: theirs[key] for key in theirs if ours[key] != theirs[key]}
        found[name] = differing, sys.modules["experiments"].get_model(shipped, "cpu")[4]
    return found


def splits():
    from gnnswap_flowerformer.splits import choose_split

    dataset = dags(500)
    grouped = dataclasses.replace(dataset, columns={"group": np.arange(500) // 10})

    def of(data=dataset, **settings):
        return choose_split(host(**settings).run, data).train.tolist()

    return {
        "21 on nb201": of(family="nb201", seed=21),
        "21 on a file of cells": of(family="nb201", dataset="cells.csv", seed=21),
        "21 on other data": of(seed=21),
        "2021": of(seed=2021),
        "pinned": of(seed=5, split="1"),
        "grouped and pinned": [of(grouped, seed=seed, split="1") for seed in (5, 6)],
    }


def parity_gaps():
    """The largest gap to `experiments.main`, under each config and with a fault put in."""

    def gap(family, dataset, seen=None, **fault):
        theirs = parity.run_experiments(host(family=family, seed=21).run, dataset)
        trained = train(host(family=family, seed=21, **fault), seen or dataset)
        return max(abs(trained.outputs[row] - theirs[str(row)]) for row in trained.data.split.test)

    # 400 graphs leave the upstream's 40 for validation.
    cells, asr = dags(400, labels=11), dags(400, labels=9)
    turned = cells.edges.copy()
    first = cells.edge_ptr[:-1]
    turned[first] = turned[first, ::-1]
    return {
        "nbgraph": gap("nbgraph", cells),
        "nb201": gap("nb201", dags(400, labels=7)),
        "nbasr": gap("nbasr", asr),
        "nb301": gap("nb301", genotypes(400)),
        "other lr": gap("nbgraph", cells, lr=0.008),
        "reversed edge": gap("nbgraph", cells, dataclasses.replace(cells, edges=turned)),
        "nb101 as shipped": _failure(parity.run_experiments, host(family="nb101").run, dags(400)),
    }


def every_layer(cells, seam):
    """Each layer through the audit and an epoch: its failure, or its seam and slot count."""
    dataset = genotypes(12) if cells == 2 else dags(12)
    found = {}
    for layer in _registry().layers:
        try:
            predictor = train(host(layer.name, cells=cells, seam=seam, epochs=1), dataset).predictor
            found[layer.name] = predictor.host.swap.seam.target, len(predictor.slots), layer.multi_hop
        except Exception as error:
            found[layer.name] = repr(error)
    return found


def _untrained(layer, dataset, **overrides):
    bound = host(layer, **overrides)
    data = bound.load_data(dataset)
    model, _, audited = build_swapped(bound, dataset, data)
    return bound, data, model, audited.dead_parameters


def sweeps():
    def reach(layer, **overrides):
        """Pairs of a 6-node chain that one block's sweeps join, downstream and upstream."""
        bound, data, model, _ = _untrained(layer, chains(), width=32, **overrides)

        def sweep(x):
            (batch,) = bound.make_batch(data.state, chains(1))
            batch = model.encoder(batch)
            batch.x = x * 1
            return model.eval().layers[0].local_model(batch).x.sum(1)

        joined = torch.autograd.functional.jacobian(sweep, torch.randn(6, 32)).abs().sum(-1) > 0
        return int(joined.tril(-1).sum()), int(joined.triu(1).sum())

    def idle_rows_matter():
        conv = _untrained("gen", dags())[2].layers[0].local_model.agg_forward.train()
        h, edges, attributes = torch.randn(9, 16), torch.tensor([[0, 1], [2, 2]]), torch.zeros(2, 16)
        return not torch.equal(conv(h, h, edges, attributes)[2], conv(h[:3], h[:3], edges, attributes)[2])

    def unflipped(layer, h, h_prev, edge_index, edge_attr):
        return layer(h + h_prev, edge_index)

    found = {layer: reach(layer) for layer in ("upstream", "gcn", "sage", "cheb", "mlp")}
    found["whole sage"] = reach("sage", seam="layer")
    found["whole sage, both"] = reach("sage", seam="layer", edges="both")
    found["dead"] = {layer: _untrained(layer, dags())[3] for layer in ("graphconv", "sage")}
    found["idle rows matter"] = idle_rows_matter()
    with mock.patch.object(seams, "sweep_step", unflipped):
        found["unflipped"] = _failure(_untrained, "sage", dags())
    return found


def _record_training(bound, dataset):
    data = bound.load_data(dataset)
    model, slots, _ = build_swapped(bound, dataset, data)
    shared = {
        name: weight.tolist()
        for name, weight in model.state_dict().items()
        if not name.startswith(tuple(slots))
    }
    order = []
    model.register_forward_pre_hook(lambda _, batches: order.append(batches[0].y.tolist()))
    bound.plugin.call(hookspecs.fit, run=bound.run, dataset=dataset, data=data, model=model)
    return shared, order, np.random.random(), torch.rand(1).item()


def fairness():
    """Starting weights outside the slots, batch order, and where each random stream ends."""
    choices = (("upstream", "auto"), ("gat:dropout=0.5", "auto"), ("pna", "auto"), ("sage", "layer"))
    settings = {"batch_size": 8, "pairs_per_graph": 1}
    return [_record_training(host(layer, seam=seam, **settings), dags()) for layer, seam in choices]


def checkpoints():
    """Validation taus as scripted, so that the second of three epochs is the best."""
    dataset = dags()
    last = train(host(lr=0.01), dataset)
    table = sys.modules["train_utils"].train_dict
    train_epoch, evaluate = table["1cell"]

    def best(*taus):
        weights = []

        def scripted(model, loader, device):
            evaluate(model, loader, device)
            weights.append(model.post_mp.state_dict()["layer_post_mp.model.0.model.weight"].tolist())
            return {"kt": taus[len(weights) - 1]}

        with mock.patch.dict(table, {"1cell": (train_epoch, scripted)}):
            trained = train(host(lr=0.01, checkpoint="best"), dataset)
        kept = trained.predictor.model.post_mp.state_dict()["layer_post_mp.model.0.model.weight"].tolist()
        return trained.notes, weights.index(kept) + 1, np.array_equal(trained.outputs, last.outputs)

    return {"last": last.notes, "second": best(0.1, 0.5, 0.3), "never": best(-0.1, np.nan, 0.0)}


def awkward_data():
    """The failure, if any, of a run on each."""
    tied = dataclasses.replace(dags(12), columns={"split": np.repeat(["train", "test"], [3, 9])})
    tied = dataclasses.replace(tied, targets={"y": np.array([1.0, 1, 2, *range(9)])})
    close = dataclasses.replace(dags(), targets={"y": 1e9 + np.arange(60.0) / 100})
    cases = {
        "two cells, last batch of one": (host(cells=2, train_size=5, batch_size=4), genotypes(12)),
        "one cell, last batch of one": (host(train_size=5, batch_size=4), dags(12)),
        "validation batch of one": (host(checkpoint="best", batch_size=5), dags()),
        "an epoch of ties": (host(batch_size=2, epochs=12), tied),
        "chains": (host(), chains()),
    }
    found = {name: _failure(train, *case) for name, case in cases.items()}
    return found, len(set(_record_training(host(batch_size=64), close)[1][0]))


def large_features():
    dataset = dags()
    nodes = len(dataset.codes)
    features = np.column_stack([np.linspace(128, 224, nodes), np.linspace(0, 1, nodes), np.full(nodes, 7)])
    dataset = dataclasses.replace(dataset, features=features.astype(np.float32))
    found = []
    for bound in (host(), host(as_published=True)):
        data = bound.load_data(dataset)
        (batch,) = bound.make_batch(data.state, dataset.subset(data.split.train))
        found.append((batch.x[:, -3:].numpy(), data.departures))
    return found


def write_authors_file(path, dataset, two_cells=False, change=None):
    """A file that the upstream's own reader, loaders and model take, in the authors' format."""
    run = host(family="nb301" if two_cells else "nb101").run
    entries = parity.authors_list(dataset, "y", two_cells)
    for cell in (cell for entry in entries for cell in (entry if two_cells else [entry])):
        del cell.graph_id
        if change == "loops":
            loops = torch.arange(cell.num_nodes).repeat(2, 1)
            cell.dag_rr_edge_index = torch.cat([cell.dag_rr_edge_index, loops], dim=1)
        elif change == "masks":
            cell.edge_masks = cell.edge_masks[:-1]
        elif change == "x":
            cell.x = cell.x / 2
    path.parent.mkdir(parents=True, exist_ok=True)
    torch.save(entries, path)
    config = configure(run)
    config.dag.dim_in = cell.x.shape[1]
    model, _, evaluate, get_data, _ = sys.modules["experiments"].get_model(config, "cpu")
    saved = torch.load(path, weights_only=False)  # written just above
    assert np.isfinite(evaluate(model, get_data(saved, range(len(saved)), 64, 1.0, 10)[2], "cpu")["kt"])


def authors_files(folder):
    """Each data set as loaded, whether a batch of it has self loops, and its departures; or the error."""
    cases = {
        "nb101": ("nb101-flowerformer", dags(), False, None),
        "nbasr": ("nbasr-flowerformer", dags(labels=9), False, None),
        "nb301": ("nb301", genotypes(), True, None),
        "loops": ("nb101-flowerformer", dags(), False, "loops"),
        "masks": ("nb101-flowerformer", dags(), False, "masks"),
        "not one-hot": ("nb101-flowerformer", dags(), False, "x"),
        "no pairs": ("nb301", dags(), False, None),
    }
    found = {}
    for case, (name, dataset, two_cells, change) in cases.items():
        info = _registry().dataset(name)
        write_authors_file(folder / case / info.files[0].path, dataset, two_cells, change)
        settings = dataclasses.replace(Settings.from_environment(), data=folder / case)
        arguments = ([info.targets[0].name], settings)
        if error := _failure(info.load, *arguments):
            found[case] = error
            continue
        loaded, bound = info.load(*arguments), host(cells=1 + two_cells)
        data = bound.load_data(loaded)
        closure = bound.make_batch(data.state, loaded)[0].dag_rr_edge_index
        found[case] = loaded, bool((closure[0] == closure[1]).any()), data.departures
    return found
