import json
import shutil

import pytest

import gnnswap
from support.commands import TOY

STUDY = """
plugins = ["toy.py"]
layers = ["upstream", "GEN"]
seeds = "0-1"
comparisons = [["GENConv", "upstream"]]

[set]
epochs = 1

[[task]]
train_sizes = [20, 0.5]

[[task]]
layers = ["mlp"]
seeds = [3]
set = { edges = "both" }
"""


@pytest.fixture
def study(tmp_path):
    shutil.copy(TOY, tmp_path)
    path = tmp_path / "study.toml"
    path.write_text(STUDY, encoding="utf-8-sig")
    return path


def test_tasks_inherit_and_a_dry_run_tells_what_is_done(cli, train, study, tmp_path):
    out = ("--out", tmp_path / "runs")
    train(
        "--plugin",
        tmp_path / "toy.py",
        "--layer",
        "mlp",
        "--seeds",
        3,
        "--epochs",
        1,
        "--set",
        "edges=both",
        *out,
    )
    rows = map(json.loads, cli("run", "--study", study, "--dry-run", "--json", *out).stdout.splitlines())
    expected = [
        (size, seed, layer, "to run")
        for size in (20, 0.5)
        for seed in (0, 1)
        for layer in ("upstream", "gen")
    ]
    assert [(r["train_size"], r["seed"], r["layer"], r["status"]) for r in rows] == [
        *expected,
        (30, 3, "mlp", "done"),
    ]


def test_from_python_a_study_gives_a_frame_and_keeps_its_comparisons(warm, tmp_path):
    study = {"plugins": [str(TOY)], "layers": ["upstream", "GCN"], "comparisons": [["GCN", "upstream"]]}
    results = gnnswap.run_study(study, tmp_path)
    assert sorted(results["layer"]) == ["gcn", "upstream"]
    assert json.loads((tmp_path / "comparisons.json").read_text()) == [["gcn", "upstream"]]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('seeds = "0-1"', "seeds = 0-1", "line 4"),
        ("seeds = [3]", "seed = [3]", "task 2: Unknown key 'seed'. Did you mean seeds"),
        ("seeds = [3]", "seeds = [-3]", "task 2, key seeds"),
        ("[20, 0.5]", "[20, 1.5]", "task 1, key train_sizes"),
        ('["mlp"]', '["mpl"]', "task 2: Unknown layer 'mpl'"),
        ('["mlp"]', "[1]", "task 2, key layers: it takes a list of names"),
        ("epochs = 1", "epochs = [1, 2]", "key set"),
        ("edges =", "edge =", "task 2: Unknown option 'edge'"),
        ('"GENConv"', '"gat"', "key comparisons: gat against upstream"),
        ('layers = ["upstream", "GEN"]', "", "task 1: the key layers is missing"),
    ],
)
def test_a_fault_is_named_by_line_or_key_before_anything_runs(cli, study, tmp_path, old, new, message):
    study.write_text(STUDY.replace(old, new))
    stderr = cli("run", "--study", study, "--out", tmp_path / "runs", status=2).stderr
    assert "study.toml" in stderr
    assert message in stderr
    assert not (tmp_path / "runs").exists()


def test_options_beside_a_study_are_not_silently_ignored(cli, study):
    assert "--seeds belongs in the file" in cli("run", "--study", study, "--seeds", 5, status=2).stderr
