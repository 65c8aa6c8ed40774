"""Each speed patch against the same run without it."""

import dataclasses
import json
import random
from pathlib import Path

import pytest
import torch

from support.commands import TOY, predictions
from support.nb101_files import random_cells, write_tfrecord

PIPELINES = Path(__file__).parents[2] / "examples" / "graphs" / "pipelines.jsonl"


@pytest.fixture(scope="module")
def cells(tmp_path_factory):
    rng, operations = (
        random.Random(0),
        ("none", "skip_connect", "nor_conv_1x1", "nor_conv_3x3", "avg_pool_3x3"),
    )
    archs = ("|{}~0|+|{}~0|{}~1|+|{}~0|{}~1|{}~2|".format(*rng.choices(operations, k=6)) for _ in range(50))
    path = tmp_path_factory.mktemp("cells") / "cells.csv"
    path.write_text("arch,y\n" + "".join(f"{arch},{rng.uniform(80, 95)}\n" for arch in archs))
    return ("--plugin", "pinat", "--dataset", path, "--train-size", 20)


def assert_same_bits(train, command, patches, inexact=""):
    fast = train(*command, "--epochs", 3, "--set", f"speed_off={inexact}")
    plain = train(*command, "--epochs", 3, "--set", "speed_off=all")
    assert (fast[0]["provenance"]["speed_patches"], plain[0]["provenance"]["speed_patches"]) == (patches, [])
    assert predictions(fast) == predictions(plain)


@pytest.mark.checkout("pinat")
def test_pinats_exact_patches(train, cells):
    command = (*cells, "--layer", "upstream", "--layer", "gen", "--layer", "gcn")
    exact = ["items-once", "wirings-once", "batch-once", "keep-memory", "normalise-once"]
    assert_same_bits(train, command, exact, "nodes-last,fused-adam")


@pytest.mark.checkout("pinat")
@pytest.mark.parametrize("bench", ["nb101", "nb201"])
def test_pinats_layer_as_matrix_products(train, cells, launcher, settings, tmp_path, bench):
    if bench == "nb101":
        write_tfrecord(tmp_path, random_cells(50))
        cells = ("--plugin", "pinat", "--dataset", "nb101", "--data", tmp_path, "--train-size", 20)
        settings = dataclasses.replace(settings, data=tmp_path)
    (record,) = train(*cells, "--layer", "upstream", "--epochs", 3, "--set", "lr=0.01")
    for graphs in (10, 50):  # a dense adjacency, and a sparse one
        gaps = launcher.call(
            "support.speed_probes:step_gaps", Path(record["path"]), settings, "nodes-last", graphs
        )
        assert 0 < max(gaps) < 1e-5


@pytest.mark.checkout("flowerformer")
def test_flowerformers_patches(train):
    command = ("--plugin", "flowerformer", "--dataset", PIPELINES, "--layer", "upstream", "--train-size", 32)
    small = ("--set", "width=16", "--set", "layers=1", "--set", "warmup_epochs=1")
    assert_same_bits(train, (*command, *small), ["skip-validation", "keep-memory", "joined-adam"])


@pytest.mark.checkout("autobuild")
def test_autobuilds_patches(train):
    command = (
        "--plugin",
        "autobuild",
        "--dataset",
        PIPELINES,
        "--layer",
        "upstream",
        "--set",
        "batch_size=32",
    )
    patches = ["indexed-batches", "keep-memory", "joined-adam", "normalise-once"]
    assert_same_bits(train, (*command, "--layer", "gcn"), patches)


@pytest.mark.checkout("qua2sedimo")
def test_qua2sedimos_patches(train, launcher, settings, tmp_path):
    launcher.call("support.qua_caches:write_caches", dataclasses.replace(settings, data=tmp_path))
    command = ("--plugin", "qua2sedimo", "--data", tmp_path, "--dataset", "dit", "--layer", "upstream")
    assert_same_bits(
        train,
        (*command, "--set", "width=8", "--set", "batch_size=4"),
        ["one-backward", "keep-memory", "joined-adam"],
    )


FUSED = """
import dataclasses, gnnswap, gnnswap_pyg
from gnnswap_pyg import build_predictor, load_data

@gnnswap.hookimpl
def describe():
    return dataclasses.replace(gnnswap_pyg.describe(), name="fused", speed_patches=(gnnswap.FUSED_ADAM,))
"""


def test_fast_is_recorded_kept_apart_and_within_rounding_for_a_step(cli, train, tmp_path):
    (tmp_path / "fused.py").write_text(FUSED)
    command = (
        "--plugin",
        tmp_path / "fused.py",
        "--dataset",
        PIPELINES,
        "--layer",
        "gcn",
        "--epochs",
        1,
        "--set",
        "batch_size=200",
        "--out",
        tmp_path,
    )
    records = [*train(*command), *train(*command, "--fast")]
    assert [(r["recipe"]["fast"], r["provenance"]["speed_patches"]) for r in records] == [
        (False, []),
        (True, ["fused-adam"]),
    ]
    plain, fused = (torch.load(Path(record["path"], "model.pt"))["weights"] for record in records)
    assert 0 < torch.cat([(plain[name] - fused[name]).flatten() for name in plain]).abs().max() < 1e-6
    assert len(json.loads(cli("report", tmp_path, "--format", "json").stdout)["tasks"]) == 2


WATCHED = """
import contextlib

@contextlib.contextmanager
def watch(run, model):
    model.watched = True
    yield
    del model.watched

@gnnswap.hookimpl
def predict(run, model, batch):
    print(hasattr(model, "watched"), bool(run.speed_patches))
    return model(batch)
"""


def test_patches_are_on_for_scoring_and_off_for_the_audit_and_latency(train, tmp_path):
    source = TOY.read_text().replace(
        'name="toy",', 'name="toy", speed_patches=(gnnswap.SpeedPatch("watch", "", watch),),'
    )
    (tmp_path / "mine.py").write_text(source + WATCHED)
    (record,) = train("--plugin", tmp_path / "mine.py", "--layer", "gcn")
    calls = Path(record["path"], "log.txt").read_text().splitlines()
    before_training = ["False True"] * 3  # one pass to count calls of each layer, and the audit's two
    rounding = ["False True"] * 2  # it is measured on the model as `predict` runs it
    assert calls == before_training + ["True True"] * 2 + rounding + ["False False"] * 5


def test_a_misspelt_patch_is_refused(cli):
    assert (
        "Did you mean fused-adam"
        in cli("run", "--plugin", "pinat", "--layer", "gcn", "--set", "speed_off=fusedadam", status=2).stderr
    )
