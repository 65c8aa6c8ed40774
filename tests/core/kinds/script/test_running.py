"""The script as a program, its results, and the faults that must stop it."""

import json
from pathlib import Path

import pytest

PLAIN = "fit(pyg.GCNConv(5, 1))"
LAYER = """
import torch, gnnswap
from torch_geometric.nn import GraphConv
class Layer(torch.nn.Module):
    def __init__(self, slot):
        super().__init__()
        self.conv = GraphConv(slot.in_width, slot.out_width)
    def forward(self, x, edge_index, edge_attr, batch):
        return self.conv(x, {edges})
@gnnswap.hookimpl
def register_layers():
    return [gnnswap.LayerInfo("mine", Layer)]
"""


def test_it_runs_as_python_would_run_it(swap):
    (record,) = swap(
        """
        import argparse, atexit, os
        if __name__ == "__main__":
            parser = argparse.ArgumentParser()
            parser.add_argument("--layer")
            atexit.register(tell, ended=True)
            left_open = open("notes.txt", "w")
            left_open.write("kept")
            tell(layer=parser.parse_args().layer, here=os.getcwd())
            fit(torch.compile(pyg.GCNConv(5, 1)))
            sys.exit(0)
        """,
        arguments=("--layer", "its own"),
    )
    assert record["facts"] == {"layer": "its own", "here": str(Path.cwd()), "ended": True}
    assert record["higher_is_better"] == {"loss": False}
    assert Path(record["path"], "files/notes.txt").read_text() == "kept"


def test_a_result_is_reused_only_while_all_that_decides_it_is_unchanged(swap):
    body = "import size; fit(pyg.GCNConv(5, size.WIDTH), steps=int(open('steps.txt').read()))"
    Path("size.py").write_text("WIDTH = 1")
    Path("steps.txt").write_text("1")
    (first,) = swap(body)
    assert "already done" in swap(body)[0]["stderr"]
    Path("steps.txt").write_text("10")
    assert "1 stored results" in swap(body, "gcn")[0]["stderr"]
    assert swap(body)[0]["metrics"] != first["metrics"]
    assert swap(body, arguments=["-x"])[0]["path"] != first["path"]
    Path("size.py").write_text("WIDTH = 2")
    assert swap(body)[0]["path"] != first["path"]


def test_parallel_runs_do_not_read_each_others_checkpoints(swap, cli):
    records = swap(
        """
        import time
        fit(pyg.GCNConv(5, 1))
        mine = torch.rand(1)
        torch.save(mine, "best.pt")
        time.sleep(0.7)
        tell(own=torch.equal(torch.load("best.pt"), mine))
        """,
        options=("--seeds", "0-2", "--jobs", "3"),
    )
    assert [record["facts"]["own"] for record in records] == [True] * 3


def test_report_compares_the_results(swap, cli):
    records = swap(PLAIN, "upstream", "sage", options=("--seeds", "0-1"))
    report = json.dumps(json.loads(cli("report", "runs", "--format", "json").stdout))
    assert len(records) == 4
    assert all(word in report for word in ("sage", "upstream", "loss"))


def test_the_table_states_the_direction(swap, cli):
    swap(PLAIN)
    result = cli(
        "exec", "--swap", "GCNConv", "--layer", "sage", "--metric", "loss=loss ([0-9.]+)", "train.py"
    )
    assert "loss (lower is better)" in result.stdout


@pytest.mark.parametrize(
    ("edges", "error"),
    [("edge_index", None), ("edge_index.flip(0)", "against the host"), ("edge_index[:, :0]", "no messages")],
)
def test_a_users_layer_is_audited(swap, edges, error):
    Path("mine.py").write_text(LAYER.format(edges=edges))
    body = f"try:\n    {PLAIN}\nexcept Exception:\n    print('loss 1')"
    (record,) = swap(body, "mine", options=("--plugin", "mine.py"), status=1 if error else 0)
    assert error in record["error"] if error else record["swap"]["replaced"] == 1


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("fit(pyg.SAGEConv(5, 1))", "It does build: SAGEConv (1)"),
        ("pyg.GCNConv(5, 1); fit(pyg.SAGEConv(5, 1))", "never calls GCNConv.forward"),
        ("pyg.GCNConv(5, 1)(X, EDGES); print('loss 1')", "never trained"),
        ("c = pyg.GCNConv(5, 1); fit(c, lambda: c(X, EDGES[:, :0]))", "ever given an edge"),
        ("c = pyg.GCNConv(5, 1); fit(c, lambda: c(X[None], EDGES)[0])", "[1, 8, 5]"),
        (
            "c, h = pyg.GCNConv(5, 1), nn.Linear(5, 1)\n"
            "fit(nn.ModuleList([c, h]), lambda: h(X) + 0 * c(X, EDGES))",
            "no gradient reaches",
        ),
        (
            "c = pyg.GCNConv(5, 1); mean = copy.deepcopy(c); fit(c); mean(X, EDGES)",
            "averaged model",
        ),
        ("c = pyg.GCNConv(5, 1); c.load_state_dict({'bias': Y[:1]}, False); fit(c)", "did not save"),
        ("c = pyg.GCNConv(5, 1); fit(c); c.lin.weight", "reaches into a layer"),
        (PLAIN + "; sys.exit(3)", "status 3"),
        (PLAIN + "; 1 / 0", "ZeroDivisionError"),
        (PLAIN + "; print('loss nan')", "is nan"),
    ],
)
def test_faults_fail_the_run(swap, body, cause):
    (record,) = swap(body, status=1)
    assert record["status"] == "failed"
    assert cause in record["error"]


def test_attention_weights_cannot_be_returned(swap):
    body = "c = pyg.GATConv(5, 1); fit(c, lambda: c(X, EDGES, return_attention_weights=True)[0])"
    assert "Attention weights" in swap(body, target="GATConv", status=1)[0]["error"]


def test_a_metric_that_never_appears_spares_the_other_runs(swap):
    first, second = swap(PLAIN, "sage", "gin", options=("--metric", "mae=MAE (.+)"), status=1)
    assert "mae never appeared" in first["error"]
    assert "Not run" in second["error"]


def test_bad_input_is_refused_before_any_run(swap, cli):
    assert "Did you mean GCNConv" in swap(PLAIN, target="GCNconv", status=2)
    assert "not a Python script" in swap("def", status=2)
    assert "no script" in cli("exec", "--swap", "GCNConv", "--layer", "gin", "none.py", status=2).stderr
    assert not Path("runs").exists()
