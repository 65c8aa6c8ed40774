from types import SimpleNamespace

import numpy as np
import pytest
import torch

import gnnswap
from gnnswap.data.sets.networks import network
from gnnswap_linkpred.task import prepare


def communities(typed):
    """Six communities, which the features give away. With types, links join the first type to the others."""
    rng = np.random.default_rng(0)
    community = np.arange(300) % 6
    types = np.repeat([0, 1, 2], [180, 60, 60]) if typed else np.zeros(300, int)
    linked = (community[:, None] == community) & (rng.random((300, 300)) < 0.25)
    if typed:
        linked &= (types[:, None] == 0) & (types > 0)
    features = np.eye(6)[community] * (types == 0)[:, None]
    return network(features, np.argwhere(linked), [f"type{t}" for t in types] if typed else ())


DATASETS = f"""
import runpy, gnnswap
communities = runpy.run_path({__file__!r})["communities"]

@gnnswap.hookimpl
def register_datasets():
    for name, typed in (("plain", False), ("typed", True)):
        load = lambda targets, settings, typed=typed: communities(typed)
        yield gnnswap.DatasetInfo(name, "", load, (gnnswap.Target("links"),), family="network")
"""


def unordered(pairs):
    return {frozenset(pair) for pair in pairs.tolist()}


@pytest.mark.parametrize("typed", [False, True])
@pytest.mark.parametrize("setting", ["transductive", "inductive"])
def test_no_link_leaks(typed, setting):
    run = SimpleNamespace(seed=0, device="cpu", recipe={"setting": setting, "train_size": 0.5})
    task = prepare(run, communities(typed)).payload
    trained, validation, test = map(unordered, (task.whole.links, task.validation.links, task.test.links))
    assert not (trained & validation or trained & test or validation & test)
    assert unordered(task.training.links) == trained
    assert not unordered(task.test.non_links) & (trained | validation | test)
    assert torch.equal(task.whole.types[task.test.non_links], task.whole.types[task.test.links])
    new_ends = (torch.cat([task.test.links, task.test.non_links]) >= len(task.training.x)).sum(1)
    assert set(new_ends.tolist()) == {0 if setting == "transductive" else 1 if typed else 2}
    assert int(task.training.links.max()) < len(task.training.x)


def test_borrowed_features_come_from_training_links_only():
    run = SimpleNamespace(seed=0, device="cpu", recipe={"setting": "transductive", "train_size": 0.05})
    view = prepare(run, communities(True)).payload.whole
    has_features = view.x.to_dense().any(1) & (view.types > 0)
    assert set(has_features.nonzero()[:, 0].tolist()) == set(view.links[:, 1].tolist())
    assert has_features.sum() < 120


@pytest.mark.parametrize("setting", ["transductive", "inductive"])
def test_teacher_and_students_learn_with_any_layer(train, tmp_path, setting):
    (tmp_path / "networks.py").write_text(DATASETS)
    records = train(
        *(
            "--plugin",
            "linkpred",
            "--plugin",
            tmp_path / "networks.py",
            "--dataset",
            "plain",
            "--dataset",
            "typed",
        ),
        *(("--layer", "upstream") if setting == "inductive" else ("--layer", "pna", "--train-size", 0.5)),
        *("--epochs", 60),
        *("--set", f"setting={setting}", "--set", "width=16", "--set", "lr=0.02"),
    )
    assert [(r["kind"], r["swap"]["replaced"]) for r in records] == [("link_prediction", n) for n in (1, 4)]
    assert all(min(record["metrics"].values()) > 0.7 for record in records)


@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        pytest.param("chameleon", [2277], marks=pytest.mark.data("chameleon")),
        pytest.param("cora", [2708], marks=pytest.mark.data("cora")),
        pytest.param("imdb", [4278, 2081, 5257], marks=pytest.mark.data("imdb")),
    ],
)
def test_the_networks_have_their_known_sizes(name, sizes):
    assert np.bincount(gnnswap.load_dataset(name).codes).tolist() == sizes
