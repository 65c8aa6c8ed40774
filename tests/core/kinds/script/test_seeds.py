import contextlib
import io
import runpy

import pytest

PAIRED = """
torch.manual_seed(3)
split = torch.randperm(8).tolist()
conv, head = pyg.GATConv(-1, 4, dropout=0.5), nn.Linear(4, 1)
for weight in head.parameters():
    nn.init.normal_(weight)
start, order = flat(head), []
def run():
    order.append(torch.randperm(8).tolist())
    return head(nn.functional.dropout(conv(X, EDGES), 0.1))
fit(nn.ModuleList([conv, head]), run)
tell(split=split, start=start, order=order, last=[random.random(), np.random.rand(), torch.rand(1).item()])
"""


def test_layers_are_paired_within_a_seed_and_seeds_differ(swap):
    own, new, other_own, other_new = swap(
        PAIRED, "upstream", "gat:dropout=0.3", target="GATConv", options=("--seeds", "0,1")
    )
    assert own["facts"] == new["facts"]
    assert other_own["facts"] == other_new["facts"]
    assert all(own["facts"][name] != other_own["facts"][name] for name in own["facts"])
    assert own["metrics"] != new["metrics"]
    assert "Warning" not in own["stderr"]


def test_upstream_at_the_scripts_own_seed_gives_the_scripts_own_number(swap):
    (record,) = swap(PAIRED, "upstream", target="GATConv", options=("--seeds", "3"))
    with contextlib.redirect_stdout(io.StringIO()) as output:
        runpy.run_path("train.py")
    assert record["metrics"]["loss"] == pytest.approx(float(output.getvalue().split()[1]), rel=1e-6)


def test_every_kind_of_seed_is_controlled_and_different_ones_stay_different(swap):
    first, again, other, _ = swap(
        """
        import time
        from sklearn.model_selection import train_test_split
        def after(seed):
            torch_geometric.seed_everything(seed)
            return [random.random(), np.random.rand(), torch.rand(1).item()]
        tell(
            a=after(42), b=after(43), c=after(42), clock=after(time.time_ns() % 2**31),
            generator=torch.rand(1, generator=torch.Generator().manual_seed(5)).item(),
            rng=np.random.default_rng(5).random(), unseeded=np.random.default_rng().random(),
            state=np.random.RandomState(5).rand(), python=random.Random(5).random(),
            sklearn=train_test_split(range(30), random_state=5), torch=torch.seed(),
        )
        assert isinstance(torch.default_generator, torch.Generator)
        fit(pyg.GCNConv(5, 1))
        """,
        "upstream",
        "mlp",
        options=("--seeds", "0,1"),
    )
    facts = first["facts"]
    assert facts == again["facts"]
    assert facts["a"] == facts["c"] != facts["b"]
    assert all(facts[name] != other["facts"][name] for name in facts)
    assert facts["b"] != other["facts"]["a"]


def test_preparing_a_data_set_does_not_unpair_the_run_that_does_it(swap):
    own, new = swap(
        """
        class Cached(torch_geometric.data.Dataset):
            processed_file_names = ["x.pt"]
            def process(self):
                torch.save(torch.rand(3), self.processed_paths[0])
        Cached("data")
        tell(next=torch.rand(1).item())
        fit(pyg.GCNConv(5, 1))
        """,
        "upstream",
        "sage",
    )
    assert own["facts"] == new["facts"]


def test_chance_that_is_out_of_reach_is_pointed_out(swap):
    body = "torch.default_generator.seed(); fit(pyg.GCNConv(5, 1))"
    assert "did not start from the same" in swap(body, "upstream", "sage")[0]["stderr"]


def test_loader_workers_keep_streams_of_their_own(swap):
    (record,) = swap(
        """
        torch.manual_seed(9)
        loader = torch.utils.data.DataLoader(
            range(2), num_workers=2, collate_fn=lambda _: np.random.rand(),
            worker_init_fn=lambda _: np.random.seed(torch.initial_seed() % 2**32),
        )
        tell(drawn=[*loader, *loader])
        fit(pyg.GCNConv(5, 1))
        """
    )
    assert len(set(record["facts"]["drawn"])) == 4
