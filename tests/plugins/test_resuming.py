"""Each host is killed, resumed, stopped by Ctrl-C and resumed again, and ends as if nothing had happened."""

import dataclasses
import signal

import pytest

from support.flowerformer_graphs import genotypes, write_jsonl
from support.resuming import RESTLESS, RESUMED, outcome, signal_the_driver, states, stopping


def options(*pairs):
    return [part for pair in pairs for part in ("--set", pair)]


@pytest.fixture
def survives(train, tmp_path):
    def check(*arguments, killed_after=1):
        command, out = (*arguments, *RESTLESS, "--device", "cpu"), tmp_path / "runs"
        (whole,) = train(*command)
        with stopping("kill", out, killed_after):
            assert "SIGKILL" in train(*command, "--out", out, status=1)[0]["error"]
        assert "Traceback" not in signal_the_driver(signal.SIGINT, command, out)
        (resumed,) = train(*command, "--out", out)
        assert resumed["training"][RESUMED] == [killed_after, killed_after + 1]
        assert outcome(resumed) == outcome(whole)
        assert outcome(whole)["log"] and RESUMED not in whole["training"] and not states(out)
        return resumed

    return check


@pytest.fixture
def cells(tmp_path):
    return write_jsonl(tmp_path / "cells.jsonl", genotypes(60))


@pytest.mark.checkout("flowerformer")
def test_flowerformer_with_its_best_epoch(survives, cells):
    recipe = options("width=8", "layers=1", "warmup_epochs=1", "batch_size=8", "checkpoint=best", "lr=0.01")
    record = survives("--plugin", "flowerformer", "--dataset", cells, "--epochs", 5, *recipe, killed_after=3)
    assert record["training"]["scored_epoch"] < 5


@pytest.mark.checkout("qua2sedimo")
def test_qua2sedimo(survives, launcher, settings, tmp_path):
    own = dataclasses.replace(settings, data=tmp_path / "data", cache=tmp_path / "cache")
    own.data.mkdir()
    launcher.call("support.qua_caches:write_caches", own)
    data = ("--data", own.data, "--dataset", "pixart-alpha", "--train-size", 8)
    survives("--plugin", "qua2sedimo", *data, "--epochs", 4, *options("batch_size=4", "fold=1", "width=8"))


@pytest.mark.checkout("autobuild")
def test_autobuild_with_its_count_of_undefined_correlations(survives, cells):
    data = ("--dataset", cells, "--train-size", 21, *options("batch_size=10"))
    record = survives("--plugin", "autobuild", *data, "--epochs", 4)
    assert record["training"]["undefined_correlations"] >= 4


@pytest.mark.checkout("pinat")
@pytest.mark.data("nb201", "cifar10_valid")
def test_pinat(survives, tmp_path):
    (tmp_path / "few.py").write_text(FEW_CELLS)
    survives("--plugin", tmp_path / "few.py", "--epochs", 4, "--train-size", 20)


FEW_CELLS = """
import dataclasses
import gnnswap, gnnswap_pinat
from gnnswap.data.sets import nb201
from gnnswap_pinat import build_predictor, data, fit, load_data, make_batch, set_up

data._BENCHMARKS = ("few",)

def few(targets, settings):
    return nb201.load(targets, settings).subset(range(100))

@gnnswap.hookimpl
def register_datasets():
    return [gnnswap.DatasetInfo("few", "", few, (gnnswap.Target("cifar10_valid"),), family="nb201")]

@gnnswap.hookimpl
def describe():
    return dataclasses.replace(gnnswap_pinat.describe(), name="few", default_dataset="few", presets={})
"""
