"""Every way of getting, building and calling a layer."""

from pathlib import Path

import pytest


def test_the_class_is_replaced_wherever_it_comes_from(swap):
    Path("sibling.py").write_text(
        "from torch_geometric.nn import Sequential\n"
        "from torch_geometric.nn.conv.gcn_conv import GCNConv as Conv\n"
        "def chain(): return Sequential('x, e', [(Conv(5, 2), 'x, e -> x')])\n"
    )
    (record,) = swap(
        """
        from sibling import Conv, chain
        class Scaled(pyg.GCNConv):
            def __init__(self):
                super().__init__(5, 5)
                self.scale = nn.Parameter(torch.ones(1))
            def forward(self, x, edge_index):
                return self.scale * super().forward(x, edge_index)
        parts = nn.ModuleList([
            Conv(5, 5), getattr(pyg.conv, "GCN" + "Conv")(5, 5), Scaled(), pyg.GCN(5, 4, 2),
            chain(),
        ])
        fit(parts, lambda: torch.cat([part.forward(X, EDGES) for part in parts], 1))
        print(parts)
        tell(
            new=sum(isinstance(part, pyg.SAGEConv) for part in parts.modules()), scale=parts[2].scale.item(),
            still=isinstance(parts[0], pyg.GCNConv), width=parts[0].out_channels,
        )
        """
    )
    facts = record["facts"]
    assert (record["kind"], record["swap"]["replaced"]) == ("exec", 6)
    assert (facts["new"], facts["still"], facts["width"]) == (6, True, 5)
    assert facts["scale"] != 1


@pytest.mark.parametrize(
    ("target", "built", "call", "width", "edges", "noted"),
    [
        ("GATConv", "-1, 3, heads=2, dropout=0.5", "X, EDGES", 6, False, "heads=2, dropout=0.5"),
        ("GATConv", "5, 3, 2, False", "X, EDGES, ATTR", 3, False, "argument edge_attr"),
        ("GATv2Conv", "5, 3, edge_dim=3", "X, EDGES, edge_attr=ATTR", 3, True, ""),
        ("GINConv", "nn.Sequential(nn.Linear(5, 7), nn.ReLU())", "X, EDGES", 7, False, "nn"),
        ("NNConv", "5, 2, nn.Linear(3, 10), aggr='mean'", "X, EDGES, ATTR", 2, True, "aggr='mean'"),
        ("EdgeConv", "nn.Linear(10, 4)", "X, EDGES", 4, False, ""),
        ("GCNConv", "5, 2, cached=True", "X, EDGES, ATTR[:, 0].abs()", 2, True, "not as a weight"),
        ("SGConv", "5, 2, K=2, cached=True", "X, EDGES", 2, False, "K=2, cached=True"),
        ("GCN2Conv", "5, 0.1", "X, X, EDGES", 5, False, "argument x_0"),
        ("APPNP", "1, 0.1", "X * extra, EDGES", 5, False, "alpha=0.1"),
        ("SAGEConv", "5, 2, flow='target_to_source'", "X, EDGES", 2, False, ""),
        ("SAGEConv", "(5, 3), 2", "(X, ATTR[:4]), EDGES[:, :4], size=(8, 4)", 2, False, "bipartite"),
        (
            "SAGEConv",
            "5, 2",
            "X, to_torch_csr_tensor(EDGES.flip(0), ATTR[:, 0], 8)",
            2,
            False,
            "their weights",
        ),
    ],
)
def test_widths_follow_the_original_and_nothing_is_dropped_silently(
    swap, target, built, call, width, edges, noted
):
    (record,) = swap(
        f"""
        from torch_geometric.utils import to_torch_csr_tensor
        conv, extra = pyg.{target}({built}), nn.Parameter(torch.ones(1))
        optimiser = torch.optim.Adam([*conv.parameters(), extra], 0.05)
        first = fit(conv, lambda: conv({call}), 1, optimiser)
        tell(width=conv({call}).size(1), learns=fit(conv, lambda: conv({call}), 2, optimiser) != first)
        """,
        "transformer",
        target=target,
    )
    assert record["facts"] == {"width": width, "learns": True}
    assert record["swap"]["edge_features"] is edges
    assert noted in " ".join(record["departures"])
    assert noted in record["stderr"]


def test_a_layer_that_takes_no_edge_features_says_so(swap):
    body = "conv = pyg.GCNConv(5, 2); fit(conv, lambda: conv(X, EDGES, ATTR[:, 0].abs()))"
    own, new = swap(body, "upstream", "sage")
    assert (own["swap"]["edge_features"], own["departures"]) == (True, [])
    assert not new["swap"]["edge_features"]
    assert "not given the argument edge_weight" in new["departures"][0]


OWN = """
import torch
from torch_geometric.nn import GCNConv
class Mine(torch.nn.Module):
    def __init__(self, a, b):
        super(Mine, self).__init__()
        self.inner = GCNConv(a, b)
    def forward(self, data):
        data.x = self.inner(data.x, data.edge_index)
        return data
"""


@pytest.mark.parametrize(
    ("target", "source"),
    [("models.Mine", "from models import Mine"), ("train.Mine", OWN), ("Mine", "from models import Mine")],
)
def test_the_repositorys_own_class(swap, target, source):
    Path("models").mkdir()
    Path("models/__init__.py").write_text("from .layers import Mine\n")
    Path("models/layers.py").write_text(OWN)
    use = "\nconv = Mine(5, 2)\nfit(conv, lambda: conv(torch_geometric.data.Data(X, EDGES)).x)"
    (record,) = swap(source + use, "gcn", target=target)
    assert record["swap"]["replaced"] == 1
    assert not Path("models/__pycache__").exists()


def test_a_heterogeneous_model(swap):
    (record,) = swap(
        """
        edges = {("a", "to", "b"): EDGES, ("b", "to", "a"): EDGES}
        model = pyg.to_hetero(pyg.GraphSAGE(-1, 4, 2), (["a", "b"], list(edges)))
        fit(model, lambda: model({"a": X, "b": ATTR}, edges)["a"])
        """,
        "gin",
        target="SAGEConv",
    )
    assert record["swap"]["replaced"] == 4
    assert any("never trained" in text for text in record["departures"])


def test_degrees_come_from_training_calls_only(swap):
    (record,) = swap(
        """
        conv = pyg.GCNConv(5, 2)
        optimiser = torch.optim.Adam(conv.parameters(), 0.05)
        with torch.inference_mode():
            conv(X, torch.ones(8, 8).nonzero().T)
        before = flat(conv)
        fit(conv, optimiser=optimiser)
        mean = next(value for name, value in conv.named_buffers() if name.endswith("avg_deg_lin"))
        tell(mean=mean.item(), trained=flat(conv) != before)
        """,
        "pna",
    )
    assert record["facts"] == {"mean": 1.0, "trained": True}


def test_weights_survive_saving_copying_and_loading(swap):
    (record,) = swap(
        """
        model = pyg.GCN(5, 4, 2)
        untouched = copy.deepcopy(model.state_dict())
        start = model(X, EDGES)
        fit(model)
        torch.save(model.state_dict(), "weights.pt")
        torch.save(model, "model.pt")
        fresh = pyg.GCN(5, 4, 2)
        fresh.load_state_dict(torch.load("weights.pt"))
        others = [fresh, copy.deepcopy(model), torch.load("model.pt", weights_only=False)]
        same = [torch.equal(other(X, EDGES), model(X, EDGES)) for other in others]
        moved = not torch.equal(start, model(X, EDGES))
        model.load_state_dict(untouched)
        tell(same=same, moved=moved, back=torch.equal(start, model(X, EDGES)))
        """
    )
    assert record["facts"] == {"same": [True] * 3, "moved": True, "back": True}


def test_every_way_of_resetting_reaches_the_new_layer_and_keeps_the_pairing(swap):
    own, new = swap(
        """
        inner, head = nn.Linear(5, 4), nn.Linear(4, 1)
        conv = pyg.GINConv(inner)
        model, heads, reset = nn.ModuleList([conv, head]), [], []
        def linear(module):
            if isinstance(module, nn.Linear):
                nn.init.normal_(module.weight)
        for way in (conv.reset_parameters, lambda: model.apply(linear), inner.reset_parameters):
            fit(model, lambda: head(conv(X, EDGES)))
            trained = conv(X, EDGES)
            way()
            head.reset_parameters()
            heads.append(flat(head))
            reset.append(not torch.allclose(trained, conv(X, EDGES)))
        tell(heads=heads, reset=reset)
        """,
        "upstream",
        "sage",
        target="GINConv",
    )
    assert new["facts"] == own["facts"]
    assert new["facts"]["reset"] == [True] * 3


def test_the_new_weights_join_the_originals_optimiser_groups(swap):
    (record,) = swap(
        """
        a, b = pyg.GCNConv(5, 4), pyg.GCNConv(4, 1)
        optimiser = torch.optim.SGD([{"params": a.parameters(), "lr": 0}, {"params": b.parameters()}], 0.1)
        b(a(X, EDGES), EDGES)
        before = flat(a), flat(b)
        fit(None, lambda: b(a(X, EDGES), EDGES), optimiser=optimiser)
        tell(still=[flat(a) == before[0], flat(b) == before[1]])
        """
    )
    assert record["facts"]["still"] == [True, False]
    assert record["swap"]["layer_parameters"] == record["swap"]["total_parameters"] == 44 + 9


@pytest.mark.parametrize(
    ("target", "built", "call", "replaced"),
    [
        ("GATConv", "AttentiveFP(5, 4, 1, 3, 2, 2)", "X, EDGES, ATTR, torch.arange(8) // 4", 2),
        ("GCNConv", "GraphUNet(5, 4, 1, 1, 0.9)", "X, EDGES", 3),
        ("GENConv", "DeepGCNLayer(pyg.GENConv(5, 5, edge_dim=3), ckpt_grad=True)", "X * one, EDGES, ATTR", 1),
        ("GINEConv", "GPSConv(5, pyg.GINEConv(nn.Linear(5, 5), edge_dim=3))", "X, EDGES, edge_attr=ATTR", 1),
        ("RGCNConv", "RGCNConv(5, 2, 2)", "X, EDGES, EDGES[0] % 2", 1),
        ("GCNConv", "GCN(5, 4, 2).double()", "X.double(), torch_geometric.EdgeIndex(EDGES)", 2),
    ],
)
def test_inside_pygs_own_models(swap, target, built, call, replaced):
    body = f"model, one = pyg.{built}, torch.ones(1, requires_grad=True); fit(model, lambda: model({call}))"
    for record in swap(body, "upstream", "gen", target=target):
        assert record["swap"]["replaced"] == replaced
        assert "never trained" not in record["stderr"]


def test_optimisers_that_keep_state_or_call_the_model_themselves(swap):
    (record,) = swap(
        """
        a, b = pyg.GCNConv(5, 1), pyg.GCNConv(5, 1)
        fit(a, optimiser=torch.optim.Adagrad(a.parameters()))
        optimiser = torch.optim.LBFGS(b.parameters(), max_iter=2)
        def closure():
            optimiser.zero_grad()
            (loss := b(X, EDGES).square().sum()).backward()
            return loss
        optimiser.step(closure)
        """
    )
    assert (record["swap"]["replaced"], record["departures"]) == (2, [])


def test_batch_norm_is_refused_only_in_a_layer_that_is_fed_its_own_output(swap):
    loop = """
        conv = pyg.GCNConv(5, 5)
        fit(conv, lambda: conv(conv(X, EDGES).relu_(), EDGES))
        """
    error = swap(loop, "gen", status=1)[0]["error"]
    assert "fed its own output" in error and "gen:norm=layer" in error
    assert swap(loop, "gen:norm=layer")[0]["status"] == "ok"
    pair = """
        first, second = convs = nn.ModuleList([pyg.GCNConv(5, 5), pyg.GCNConv(5, 5)])
        fit(convs, lambda: second(first(X, EDGES), EDGES) - second(first(X.flip(0), EDGES), EDGES))
        """
    assert swap(pair, "gen")[0]["status"] == "ok"


def test_weights_that_were_listed_before_the_swap_stand_for_the_new_ones(swap):
    (record,) = swap(
        """
        conv = pyg.GCNConv(5, 1)
        listed, moved, norms = list(conv.parameters()), [], []
        for split in range(3):
            conv.reset_parameters()
            conv(X, EDGES)
            start = flat(conv)
            fit(conv, optimiser=torch.optim.Adam(listed, 0.05))
            moved.append(flat(conv) != start)
            norms.append(nn.utils.clip_grad_norm_(listed, 1).item() > 0)
        late = torch.optim.SGD([nn.Parameter(torch.ones(1))], 0.1)
        late.add_param_group({"params": listed})
        start = flat(conv)
        fit(conv, optimiser=late)
        for weight in listed:
            weight.requires_grad = False
        tell(moved=[*moved, flat(conv) != start], norms=norms, frozen=not conv(X, EDGES).requires_grad)
        """
    )
    assert record["facts"] == {"moved": [True] * 4, "norms": [True] * 3, "frozen": True}


def test_a_layer_that_a_later_optimiser_leaves_out_fails_the_run(swap):
    own, new = swap(
        """
        model = nn.ModuleDict({"conv": pyg.GCNConv(5, 2), "head": nn.Linear(2, 1)})
        for split in range(2):
            model.conv.reset_parameters()
            chosen = [w for name, w in model.named_parameters() if name.startswith(("conv.lin", "head"))]
            fit(None, lambda: model.head(model.conv(X, EDGES)), 5, torch.optim.Adam(chosen))
        """,
        "upstream",
        "sage",
        status=1,
    )
    assert (own["status"], own["departures"]) == ("ok", [])
    assert "stayed untrained for 5 steps" in new["error"]


def test_integer_edge_features_reach_the_new_layer(swap):
    (record,) = swap(
        """
        class Bonds(pyg.MessagePassing):
            def __init__(self):
                super().__init__()
                self.kinds = nn.Embedding(6, 5)
            def forward(self, x, edge_index, edge_attr):
                return self.propagate(edge_index, x=x, e=self.kinds(edge_attr[:, 1]))
            def message(self, x_j, e):
                return x_j + e
        conv, kinds = Bonds(), torch.arange(16).view(8, 2) % 3
        fit(conv, lambda: conv(X, EDGES, kinds))
        tell(outputs=len({conv(X, EDGES, torch.full((8, 2), kind)).sum().item() for kind in range(6)}))
        """,
        "gine",
        target="Bonds",
    )
    assert record["swap"]["edge_features"]
    assert record["facts"]["outputs"] == 6


@pytest.mark.parametrize(
    ("product", "reached"), [("adj @ x", [0]), ("adj.mT @ x", [2]), ("(adj + adj.mT) @ x", [0, 2])]
)
def test_a_dense_batch_keeps_its_direction_and_its_graphs_apart(swap, product, reached):
    records = swap(
        f"""
        class Dense(nn.Linear):
            def forward(self, x, adj):
                return super().forward(x + {product})
        conv, x = Dense(5, 2), X.view(2, 4, 5)
        chain = torch.diag(torch.ones(3), 1).expand(2, 4, 4)
        fit(conv, lambda: conv(x, chain + chain.mT).flatten(0, 1))
        changed = x.clone()
        changed[1, 1] += 1
        moved = (conv(x, chain) != conv(changed, chain)).any(2)
        tell(first=moved[0].any().item(), reached=[node for node in (0, 2, 3) if moved[1, node]])
        """,
        "upstream",
        "sage",
        target="Dense",
    )
    assert [record["facts"] for record in records] == [{"first": False, "reached": reached}] * 2


def test_padding_stays_out_of_a_dense_batch(swap):
    (record,) = swap(
        """
        conv, x, adj = pyg.DenseSAGEConv(5, 2), X.view(2, 4, 5), torch.ones(2, 4, 4)
        mask = torch.tensor([[True] * 4, [True, True, False, False]])
        fit(conv, lambda: conv(x, adj, mask).flatten(0, 1))
        output, alone = conv(x, adj, mask), conv(x[1:, :2], adj[1:, :2, :2])
        tell(zeros=not output[1, 2:].any(), same=torch.allclose(output[1, :2], alone[0]))
        """,
        target="DenseSAGEConv",
    )
    assert record["facts"] == {"zeros": True, "same": True}


def test_edge_features_that_a_layer_returns_are_handed_on(swap):
    (record,) = swap(
        """
        class Both(nn.Module):
            def __init__(self):
                super().__init__()
                self.inner = pyg.GINEConv(nn.Linear(5, 2), edge_dim=3)
            def forward(self, x, edge_index, edge_attr):
                return self.inner(x, edge_index, edge_attr), 2 * edge_attr
        conv = Both()
        fit(conv, lambda: conv(X, EDGES, ATTR)[0])
        tell(same=conv(X, EDGES, ATTR)[1] is ATTR)
        """,
        "gine",
        target="Both",
    )
    assert record["facts"]["same"]
    assert "hands edge_attr on unchanged" in record["stderr"]


def test_a_table_of_neighbours_is_a_graph(swap):
    (record,) = swap(
        """
        class Table(nn.Linear):
            def forward(self, x, nbr_fea, nbr_idx):
                self.kept = (0, self.weight * 2)
                return super().forward(torch.cat([x[nbr_idx], nbr_fea], 2)).sum(1)
        conv, table = Table(8, 4), torch.arange(8).roll(1).view(8, 1)
        fit(conv, lambda: conv(X, ATTR[:, None], table))
        changed = X.index_fill(0, torch.tensor(2), 5)
        moved = conv(X, ATTR[:, None], table) != conv(changed, ATTR[:, None], table)
        tell(moved=moved.any(1).nonzero().flatten().tolist())
        """,
        "transformer",
        target=None,
    )
    assert (record["facts"]["moved"], record["swap"]["edge_features"]) == ([2, 3], True)
