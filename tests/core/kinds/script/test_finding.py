"""Finding the layer and the score with no option."""

import json
from pathlib import Path

import pytest

from gnnswap.kinds.script.choosing import choose
from gnnswap.kinds.script.found import find_scores

PLAIN = "fit(pyg.GCNConv(5, 1))"
EPOCHS = "Epoch 1, Loss: 0.9, Val MAE: 0.8, Test MAE: 0.7\nEpoch 2, Loss: 0.6, Val MAE: 0.5, Test MAE: 0.4\n"


@pytest.mark.parametrize(
    ("files", "chosen"),
    [
        (EPOCHS, {"test_mae": 0.4}),
        (EPOCHS + "Best test MAE: 0.7 ± 0.01", {"test_best_mae": 0.7}),
        (EPOCHS + "Test score: 0.7", {"test_score": 0.7}),
        (EPOCHS + "Test score: 0.123", {}),
        (EPOCHS + "Test MAE: 1", {"test_mae": 1}),
        ("Test: loss= 1.8 accuracy= 6.1e-1 time 2.5s", {"test_accuracy": 0.61}),
        ("test: {'mae': tensor(0.5), 'r2': np.float32(-0.25)}", {"test_mae": 0.5, "test_r2": -0.25}),
        ("Train/Val/Test: 0.1/0.2/0.3", {}),
        ("val_mse,test_mse: 0.2 0.3", {"test_mse": 0.3}),
        ("test mae per fold 0.1 0.2 0.3", {}),
        ("[12:00:01] INFO (root) Kendalltau: 0.85", {"kendalltau": 0.85}),
        ("mae: 0.9 val_mae: 0.8\nmae: 0.7 val_mae: 0.6", {}),
        ("test mae 0.5 best test mae 0.4\ntest mae 0.6 best test mae 0.4", {}),
        ("Namespace(test_ratio=0.2, lr=0.1)\ntrain loss 0.5\nTrain MAE 0.3", {}),
        ("Test MAE: -0.3", {}),
        ("Test: [0/2] Loss 2.7 (2.7) MAE 3.5 (3.5)\n ** MAE 3.25", {"mae": 3.25}),
        ("\x1b[1m│ test/acc │ 0.75 │\x1b[0m", {"test_acc": 0.75}),
        ({"files/out.csv": "epoch,test_rmse\n1,0.5\n2,0.25\n"}, {"test_rmse": 0.25}),
        (
            {"files/out.json": json.dumps({"val": {"mae": 0.1}, "test": {"mae": 0.2}}, indent=1)},
            {"test_mae": 0.2},
        ),
        (
            {"files/test/stats.json": '{"mae": 0.3}\n{"mae": 0.2}', "files/val/stats.json": '{"mae": 0.1}'},
            {"test_mae": 0.2},
        ),
        ({"logged.jsonl": '{"Loss/train": 0.1}\n{"MAE/test": 0.5}'}, {"test_mae": 0.5}),
    ],
)
def test_a_score_is_chosen_only_where_it_is_clear(tmp_path, files, chosen):
    for name, text in ({"log.txt": files} if isinstance(files, str) else files).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    scores = find_scores(tmp_path)
    assert {metric.name: scores[metric.name].value for metric in choose(scores)} == chosen


def test_another_metric_trains_nothing_again(swap):
    body = PLAIN + "\nprint('Test: 0.5, Val: 0.25')\nopen('out.txt', 'w').write('gap 7')"
    (record,) = swap(body, target=None, metric=None)
    assert (record["recipe"]["swap"], record["metrics"]) == ("torch_geometric.nn.GCNConv", {})
    assert "--metric test:min (or :max)" in record["stderr"]
    for metric, value in (("val:max", {"val": 0.25}), ("gap:min=gap (.+)", {"gap": 7})):
        (record,) = swap(body, target=None, metric=metric)
        assert "already done" in record["stderr"]
        assert json.loads(Path(record["path"], "result.json").read_text())["metrics"] == value
    assert "--metric val" in swap(body, target=None, metric="mae", status=1)[0]["error"]
    assert swap(body, target=None, metric=None)[0]["metrics"] == {"gap": 7}


def test_scores_that_were_read_differently_are_not_compared(swap, cli):
    body = PLAIN + "\nprint('a 1 b 2')"
    swap(body, "upstream", metric="mae=a (.)")
    swap(body, "sage", metric="mae=b (.)")
    assert len(json.loads(cli("report", "runs", "--format", "json").stdout)["tasks"]) == 2


def test_a_crash_after_the_score_can_be_accepted(swap):
    body = PLAIN + "\nraise AttributeError('the loss 5 cannot be drawn')"
    (failed,) = swap(body, status=1)
    (accepted,) = swap(body, options=["--accept-crash"])
    assert (
        f"loss {accepted['metrics']['loss']:.5g}" in failed["error"] and "--accept-crash" in failed["error"]
    )
    assert accepted["metrics"] == swap(PLAIN)[0]["metrics"]
    assert "already done" in accepted["stderr"] and "was accepted" in accepted["departures"][0]


@pytest.mark.parametrize(
    "logging",
    [
        "import wandb; wandb.init(); wandb.log({'test': {'mae': torch.tensor(0.5)}})",
        "from torch.utils.tensorboard import SummaryWriter; SummaryWriter().add_scalar('mae/test', 0.5, 1)",
    ],
)
def test_a_score_that_goes_to_a_tracker(swap, logging):
    assert swap(f"{PLAIN}\n{logging}", metric=None)[0]["metrics"] == {"test_mae": 0.5}


def test_the_layer_is_the_innermost_one_that_is_called_and_passes_messages(swap):
    (record,) = swap(
        """
        class Encoder(nn.Linear):
            def forward(self, x, edge_index):
                return super().forward(x)
        class Block(nn.Module):
            def __init__(self):
                super().__init__()
                self.encoder, self.conv, self.unused = Encoder(5, 4), pyg.GATConv(4, 4), pyg.GCNConv(4, 4)
                self.pool = pyg.SAGPooling(4)
            def forward(self, x, edge_index):
                x = self.conv(self.encoder(x, edge_index), edge_index)
                return x + self.pool(x, edge_index)[0].mean()
        fit(nn.ModuleList([block := Block()]), lambda: block(X, EDGES))
        """,
        target=None,
    )
    assert record["recipe"]["swap"] == "torch_geometric.nn.GATConv"


@pytest.mark.parametrize(
    ("body", "said"),
    [
        (
            "a, b = m = nn.ModuleList([pyg.GCNConv(5, 2), pyg.SAGEConv(2, 1)])\n"
            "fit(m, lambda: b(a(X, EDGES), EDGES))",
            "--swap torch_geometric.nn.GCNConv\n  --swap torch_geometric.nn.SAGEConv",
        ),
        ("m = nn.Linear(5, 1); fit(m, lambda: m(X))", "No module of the script"),
        ("c = pyg.GCNConv(5, 1); fit(c, lambda: c(X[None], EDGES)[0])", "[1, 8, 5]"),
    ],
)
def test_no_layer_or_several_are_told_before_any_run(swap, body, said):
    assert said in swap(body, target=None, status=2)
    assert not Path("runs").exists()
