"""Stored runs are reused, and outputs replaced, only when that is right."""

import errno
import gzip
import itertools
import json
import re
from pathlib import Path

import pytest

import gnnswap
from gnnswap.errors import InputError
from gnnswap.output import write_whole
from support.commands import TOY
from support.graph_files import chain, write
from support.made_up_results import FAILED, record, store

LAYER = """
import sys, pathlib, importlib, gnnswap
sys.path.insert(0, str(pathlib.Path(__file__).parent / "lib"))
{top}

def build(slot):
    {inside}
    return conv.Mine(slot.in_width, slot.out_width)

@gnnswap.hookimpl
def register_layers():
    return [gnnswap.LayerInfo("mine", build)]
"""
CONV = """
from torch_geometric.nn import GraphConv
from . import gain

class Mine(GraphConv):
    def forward(self, x, edge_index, edge_attr, batch):
        return gain.GAIN * super().forward(x, edge_index)
"""


@pytest.fixture
def graphs(tmp_path):
    return write(tmp_path / "g.jsonl", [chain(n, y=n) for n in range(2, 22)])


def with_helpers(folder, top="", inside="pass"):
    (folder / "lib/parts").mkdir(parents=True)
    write(folder / "lib/parts/conv.py", CONV)
    write(folder / "lib/parts/gain.py", "GAIN = 1")
    return write(folder / "mine.py", LAYER.format(top=top, inside=inside))


@pytest.mark.parametrize(
    "imports",
    [
        {"top": "from parts import conv"},
        {"inside": "from parts import conv"},
        {"top": "conv = importlib.import_module('parts.conv')"},
    ],
)
def test_an_edit_of_an_imported_module_gives_another_run(train, cli, graphs, tmp_path, imports):
    command = (
        "--plugin",
        with_helpers(tmp_path, **imports),
        "--layer",
        "mine",
        "--dataset",
        graphs,
        "--epochs",
        1,
        "--out",
        tmp_path / "runs",
    )
    (first,) = train(*command)
    cli("predict", first["path"], graphs)
    write(tmp_path / "lib/parts/gain.py", "GAIN = -1")
    assert "has changed" in cli("predict", first["path"], graphs, status=2).stderr
    (second,) = train(*command)
    assert second["path"] != first["path"] and second["metrics"] != first["metrics"]


def test_a_module_that_cannot_be_found_beforehand_fails_the_run(train, graphs, tmp_path):
    plugin = with_helpers(tmp_path, inside="conv = importlib.import_module('parts.conv')")
    (failed,) = train("--plugin", plugin, "--layer", "mine", "--dataset", graphs, "--epochs", 1, status=1)
    assert "conv.py" in failed["error"]


@pytest.mark.parametrize("name", ["model.pt", "predictions.csv"])
@pytest.mark.parametrize(
    "damage", [lambda b: b[:-50], lambda b: b[: len(b) // 2] + bytes(8) + b[len(b) // 2 + 8 :]]
)
def test_a_damaged_file_is_refused_by_name_and_its_run_repeated(cli, train, graphs, tmp_path, name, damage):
    command = ("--dataset", graphs, "--layer", "gcn", "--epochs", 1, "--out", tmp_path)
    file = Path(train(*command)[0]["path"], name)
    whole = file.read_bytes()
    file.write_bytes(damage(whole))
    assert f"{file} is damaged" in cli("predict", file.parent, graphs, status=2).stderr
    train(*command)
    assert file.read_bytes() == whole


def test_a_write_that_fails_leaves_the_old_file(tmp_path, monkeypatch):
    def full(path, content):
        path.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")

    page = write(tmp_path / "report.html", "old")
    monkeypatch.setattr(Path, "write_bytes", full)
    with pytest.raises(InputError, match=r"report\.html: No space left"):
        write_whole(page, "new")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("report.html", "old")]


def test_a_packed_table_has_no_arguments_or_paths_and_still_joins_its_runs(cli, tmp_path):
    def script(seed, score, arguments="--key s3cret", **changes):
        recipe = {"script": "../../home/ann/train.py", "arguments": arguments}
        inputs = {"inputs": {"/home/ann lee/data.csv": [5, 1]}}
        return record("gen", seed, score, kind="exec", recipe=recipe, training=inputs, **changes)

    failed = record("gat", 0, FAILED, error="OSError: '/home/ann lee/x'", recipe={"config": "/home/ann/c"})
    made = [script(0, 0.5), script(1, FAILED, error="It ends: s3cret"), script(0, 0.6, "--key other"), failed]
    cli("pack", store(tmp_path / "first", made))
    table = (tmp_path / "first/records.csv.gz").read_bytes()
    assert not re.search(rb"s3cret|other|home|ann|lee", gzip.decompress(table))
    cli("pack", tmp_path / "first")
    assert len(gnnswap.load_results(tmp_path / "first")) == 4
    write(store(tmp_path / "second", [script(2, 0.7)]) / "records.csv.gz", table)
    assert sorted(gnnswap.compare(tmp_path / "second")["seeds"]) == [0, 1, 2]


def test_each_value_of_a_repeated_option_counts(cli):
    repeats = (
        "--target",
        "y",
        "--target",
        "cost",
        "--train-size",
        20,
        "--train-size",
        30,
        "--seeds",
        0,
        "--seeds",
        4,
    )
    lines = cli("run", "--plugin", TOY, "--layer", "gcn", "--dry-run", "--json", *repeats).stdout.splitlines()
    runs = [(row["target"], row["train_size"], row["seed"]) for row in map(json.loads, lines)]
    assert runs == list(itertools.product(("y", "cost"), (20, 30), (0, 4)))
    twice = ("--train-target", "y", "--train-target", "cost")
    assert "takes one value" in cli("run", "--plugin", TOY, "--layer", "gcn", *twice, status=2).stderr
