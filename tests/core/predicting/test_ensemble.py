"""An ensemble's folder."""

import errno
import json
import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import gnnswap
from gnnswap.errors import InputError
from gnnswap.predicting import ensemble
from gnnswap.predicting.ensemble import check_replaceable, write_ensemble
from gnnswap.results.record import read_record
from support.graph_files import write
from support.predictions import PIPELINES, TINY, held_out, table

LAYER = """
import sys, pathlib, gnnswap
sys.path.insert(0, str(pathlib.Path(__file__).parents[1] / "lib"))
from own_conv import Mine

@gnnswap.hookimpl
def register_layers():
    return [gnnswap.LayerInfo("mine", lambda slot: Mine(slot.in_width, slot.out_width))]
"""
CONV = """
from torch_geometric.nn import GraphConv

class Mine(GraphConv):
    def forward(self, x, edge_index, edge_attr, batch):
        return super().forward(x, edge_index)
"""


def content(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.fixture
def best(runs, tmp_path):
    write_ensemble(runs, tmp_path / "best")
    return tmp_path / "best"


def test_its_scores_are_those_of_the_mean(runs, tmp_path):
    tables = [held_out(run.path) for run in runs]
    errors = pd.concat([each["prediction"] for each in tables], axis=1).mean(axis=1) - tables[0]["target"]
    assert write_ensemble(runs, tmp_path / "all")["mae"] == pytest.approx(errors.abs().mean())
    assert write_ensemble(runs[:1], tmp_path / "one") == pytest.approx(runs[0].metrics)


def test_it_predicts_as_its_runs_do_and_is_in_no_report(cli, runs, best):
    expected = cli("predict", runs[0].path.parent, PIPELINES).stdout
    assert cli("predict", best, PIPELINES).stdout == cli("predict", best.parent, PIPELINES).stdout == expected
    with pytest.raises(InputError, match="no results"):
        gnnswap.load_results(best.parent)


def test_it_holds_the_users_code_and_needs_nothing_from_where_it_was_made(cli, train, tmp_path):
    for name in ("home/layers", "home/lib"):
        (tmp_path / name).mkdir(parents=True)
    home = tmp_path / "home"
    write(home / "lib/own_conv.py", CONV)
    plugin, data = write(home / "layers/mine.py", LAYER), shutil.copy(PIPELINES, home)
    records = train("--plugin", plugin, "--layer", "mine", "--dataset", data, *TINY, "--out", home)
    write_ensemble([read_record(Path(record["path"])) for record in records], home / "best")
    cli("refit", home)
    before = {name: table(cli("predict", home / name, PIPELINES)) for name in ("best", "refit")}
    for name in before:
        shutil.move(home / name, tmp_path / name)
    shutil.rmtree(home)
    assert all(table(cli("predict", tmp_path / name, PIPELINES)).equals(before[name]) for name in before)


def test_an_ensemble_of_the_same_task_is_replaced(runs, best):
    write_ensemble(runs[:1], best)
    assert sorted(entry.name for entry in best.iterdir()) == ["ensemble.json", runs[0].path.name]


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()])
@pytest.mark.parametrize("step", ["copy", "rename"])
def test_a_failure_leaves_the_earlier_ensemble_as_it_was(runs, best, monkeypatch, failure, step):
    before, rename = content(best), Path.rename

    def fail(path, target):
        if step == "copy" or path.name == "new":
            raise failure
        return rename(path, target)

    monkeypatch.setattr(*((ensemble, "_copy") if step == "copy" else (Path, "rename")), fail)
    with pytest.raises((InputError, KeyboardInterrupt)):
        write_ensemble(runs[:1], best)
    assert content(best) == before and not list(best.parent.glob(".work/ensemble-*"))


def test_nothing_else_is_replaced(runs, best):
    run = runs[0]
    check_replaceable(best, replace(run, dataset="renamed.jsonl"))
    others = {
        "the target": replace(run, target="z"),
        "the content": replace(run, provenance=replace(run.provenance, data_checksum="0")),
        "scored on held-out graphs": replace(run, kind="refit"),
    }
    for cause, other in others.items():
        with pytest.raises(InputError, match=cause):
            check_replaceable(best, other)
    notes = write(best / "notes.txt", "mine")
    for folder, cause in {best: "notes.txt", notes: "Not a directory", run.path: "not an ensemble"}.items():
        with pytest.raises(InputError, match=cause):
            write_ensemble(runs, folder)
    assert notes.read_text() == "mine"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 2}, "newer than this gnnswap"),
        ({"members": []}, "lists no members"),
        ({"members": ["../elsewhere"]}, "not inside its folder"),
        ({"members": ["seed7-000000000000"]}, "lacks its model"),
        ({"held_out": {}}, "is damaged"),
    ],
)
def test_a_damaged_ensemble_is_refused(cli, best, change, message):
    file = best / "ensemble.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    assert message in cli("predict", best, PIPELINES, status=2).stderr
