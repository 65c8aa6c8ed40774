"""Every bundled regressor passes the suite that a stranger's plugin is asked to pass, with every layer."""

import csv
import dataclasses
import random
from pathlib import Path

import pytest

from gnnswap.testing import check_plugin

pytestmark = pytest.mark.usefixtures("warm")
PIPELINES = Path(__file__).parents[2] / "examples" / "graphs" / "pipelines.jsonl"


def test_pyg():
    check_plugin("pyg", dataset=PIPELINES, options={"width": 16, "layers": 2})


@pytest.mark.checkout("pinat")
def test_pinat(tmp_path):
    rng = random.Random(0)
    operations = ("skip_connect", "nor_conv_1x1", "nor_conv_3x3", "avg_pool_3x3")
    cells = ("|{}~0|+|{}~0|{}~1|+|{}~0|{}~1|{}~2|".format(*rng.choices(operations, k=6)) for _ in range(30))
    with (tmp_path / "cells.csv").open("w", newline="") as stream:
        csv.writer(stream).writerows([("arch", "y"), *((cell, rng.uniform(80, 95)) for cell in cells)])
    check_plugin("pinat", dataset=tmp_path / "cells.csv", options={"train_size": 20})


@pytest.mark.checkout("flowerformer")
def test_flowerformer():
    options = {"width": 16, "layers": 1, "warmup_epochs": 1, "train_size": 32}
    check_plugin("flowerformer", dataset=PIPELINES, options=options)


@pytest.mark.checkout("autobuild")
def test_autobuild():
    check_plugin("autobuild", dataset=PIPELINES, options={"num_layers": 2, "batch_size": 32})


@pytest.mark.checkout("qua2sedimo")
def test_qua2sedimo(launcher, settings, tmp_path, monkeypatch):
    launcher.call("support.qua_caches:write_caches", dataclasses.replace(settings, data=tmp_path))
    monkeypatch.setenv("GNNSWAP_DATA", str(tmp_path))
    check_plugin("qua2sedimo", dataset="dit", options={"width": 8, "batch_size": 4})
