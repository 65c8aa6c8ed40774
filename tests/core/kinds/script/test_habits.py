"""Scripts written the way research code is."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from torch_geometric.nn import GCNConv

from gnnswap.kinds.script.choosing import choose
from gnnswap.kinds.script.found import find_scores

PLAIN = "fit(pyg.GCNConv(5, 1))\n"
EPOCHS = "".join(f"Epoch {i}, Loss: 0.{9 - i}, Val MAE: 0.5{i}, Test MAE: 0.6{i}\n" for i in range(3))
FOLDS = "".join(f"Fold {i}: Test Acc: 0.7{i}\n" for i in range(3))


@pytest.mark.parametrize(
    ("files", "chosen"),
    [
        (FOLDS, {}),
        (FOLDS + "Mean accuracy: 0.71 ± 0.01", {}),
        (FOLDS + "Test Acc: 0.71 ± 0.01", {"test_acc": 0.71}),
        (FOLDS + "Test Acc over 3 folds: 0.71", {"test_acc": 0.71}),
        ("== Fold 1/2 ==\nTest MAE 0.1\n== Fold 2/2 ==\nTest MAE 0.2", {}),
        ({"files/r.csv": "fold,test_mae\n0,0.1\n1,0.2\n"}, {}),
        ({f"files/fold_{i}/r.json": f'{{"test_mae": 0.{i}}}' for i in (1, 2)}, {}),
        (EPOCHS + "Final MAE: 0.33", {}),
        (EPOCHS + "Best result: 0.33", {}),
        (EPOCHS + "0.33 ± 0.01", {}),
        (EPOCHS + "model  mae  r2\nGCN  0.33  0.9", {}),
        (EPOCHS + "Test results:\n  MAE: 0.33", {}),
        ("seed 1\n" + EPOCHS + "Mean time per epoch: 0.2", {"test_mae": 0.62}),
        (EPOCHS + "Test MAE (95% CI): 0.33", {"test_mae": 0.33}),
        (EPOCHS + "Test MAE on 500 graphs: 0.33", {"test_mae": 0.33}),
        (EPOCHS + "Test MAE at epoch 1: 0.61", {"test_mae": 0.61}),
        ("Test top-1 acc: 0.5, top-5 acc: 0.9", {}),
        ("Test MAE: 0.9\nEpoch 1 val MAE 0.3\nEpoch 2 val MAE 0.2", {}),
    ],
)
def test_a_passing_score_is_not_taken_for_the_result(tmp_path, files, chosen):
    for name, text in ({"log.txt": files} if isinstance(files, str) else files).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    scores = find_scores(tmp_path)
    assert {metric.name: scores[metric.name].value for metric in choose(scores)} == chosen


@pytest.mark.parametrize(
    "writing",
    [
        "import pandas as pd; pd.DataFrame({'a': [1]}).to_parquet('mine'); pd.read_parquet('mine')",
        "torch.jit.script(nn.ReLU()).save('mine'); torch.jit.load('mine')",
        "torch.jit.trace(nn.ReLU(), X).save('mine')",
        "subprocess.run([sys.executable, '-c', 'open(\"mine\", \"w\")'], "
        "env=os.environ | {'PYTHONPATH': os.path.dirname(gnnswap.__path__[0])})",
    ],
)
def test_more_ways_of_writing_leave_the_users_file_alone(swap, writing):
    Path("mine").write_text("old")
    (record,) = swap(PLAIN + "import gnnswap, os, subprocess\n" + writing)
    assert Path("mine").read_text() == "old" and Path(record["path"], "files/mine").exists()


def test_git_may_not_change_the_repository(swap):
    subprocess.run(["git", "init", "-q"], check=True)
    (record,) = swap(PLAIN + "import os; os.system('git add train.py')", status=1)
    assert "git add" in record["error"] and not Path(".git/index").exists()


def test_another_interpreter_is_pointed_out(swap):
    Path("python").symlink_to(os.path.realpath(sys.executable))
    (record,) = swap(PLAIN + "import os; os.system('./python -V')")
    assert any("neither redirected" in text for text in record["departures"])


def test_a_log_that_is_never_closed_is_complete(swap):
    Path("logs.py").write_text("out = open('out.txt', 'a')")
    body = "import logs\nprint('test mae 0.9', file=logs.out, flush=True)\n"
    (record,) = swap(body + PLAIN + "print('test mae 0.1', file=logs.out)", metric="test_mae")
    assert record["metrics"] == {"test_mae": 0.1}


def test_an_old_checkpoint_is_refused_after_the_run_has_saved_another(swap):
    torch.save({"model": GCNConv(5, 1).state_dict()}, "best.pt")
    body = """
    model = pyg.GCNConv(5, 1)
    best = copy.deepcopy(model.state_dict())
    model.load_state_dict(torch.load('best.pt')['model'])
    fit(model)
    """
    (record,) = swap(body, status=1)
    assert "did not save" in record["error"]


def test_a_seed_that_goes_into_shared_data_is_left_alone(swap):
    body = """
    class Graphs(torch_geometric.data.InMemoryDataset):
        processed_file_names = ['split.pt']
        def process(self):
            torch.save(torch.tensor(random.Random(12345).random()), self.processed_paths[0])
    torch.manual_seed(1)
    split = torch.load(Graphs('data').processed_paths[0])
    tell(same=bool(split == torch.tensor(random.Random(12345).random())))
    fit(pyg.GCNConv(5, 1))
    """
    assert swap(body, "upstream", options=("--seeds", "0-1"))[-1]["facts"]["same"]


@pytest.mark.parametrize(
    "update", ["mean.update_parameters(model)", "[model.state_dict()[k] for k in mean.module.state_dict()]"]
)
def test_an_average_that_no_longer_fits_is_explained(swap, update):
    body = "model = pyg.GCNConv(5, 4)\nmean = torch.optim.swa_utils.AveragedModel(model)\nfit(model)\n"
    (record,) = swap(body + update, status=1)
    assert "before copying it" in record["error"]


def test_starting_weights_that_are_put_back_through_a_list_reach_the_new_layer(swap):
    (record,) = swap(
        """
        conv = pyg.GCNConv(5, 2)
        listed, losses = list(conv.parameters()), []
        start = [weight.detach().clone() for weight in listed]
        for fold in range(2):
            for weight, value in zip(listed, start):
                weight.data.copy_(value)
            losses.append(fit(conv, optimiser=torch.optim.Adam(listed, 0.05)))
        tell(same=losses[0] == losses[1])
        """
    )
    assert record["facts"]["same"]


def test_an_average_that_is_put_back_through_a_list_is_refused(swap):
    body = """
    conv = pyg.GCNConv(5, 2)
    listed = list(conv.parameters())
    means = [weight.detach().clone() for weight in listed]
    fit(conv)
    for weight, mean in zip(listed, means):
        weight.data.copy_(0.9 * mean + 0.1 * weight)
    conv(X, EDGES)
    """
    own, new = swap(body, "upstream", "sage", status=1)
    assert own["status"] == "ok" and "averaged values" in new["error"]


def test_a_model_that_is_built_again_to_be_tested_counts_as_trained(swap):
    body = (
        "fit(a := pyg.GCNConv(5, 1)); b = pyg.GCNConv(5, 1); b.load_state_dict(a.state_dict()); b(X, EDGES)"
    )
    assert [record["departures"] for record in swap(body, "upstream", "sage")] == [[], []]


def test_a_finished_model_is_not_missed_by_the_next_ones_optimisers(swap):
    body = "fit(first := pyg.GCNConv(5, 1)); second = pyg.GCNConv(5, 1)\nfor split in range(4): fit(second)"
    assert swap(body)[0]["departures"] == []
