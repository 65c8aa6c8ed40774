"""The bundled layers, as records that can be listed without importing torch."""

from typing import Any

from gnnswap.layers import rules
from gnnswap.layers.info import UPSTREAM, LayerInfo
from gnnswap.options import Option

STANDARD = ("gcn", "graphconv", "sage", "gin", "gat", "gatv2", "transformer", "gen", "pna", "cheb")
ALL = (UPSTREAM, "mlp", *STANDARD)

_ATTENTION = (
    Option(
        "heads",
        1,
        "concatenated where they divide the width, else averaged",
        minimum=1,
        maximum=64,
        search="1,4",
    ),
    Option("dropout", 0.0, "dropout on the attention weights", minimum=0, maximum=0.9),
)
_TRAIN_EPS = Option("train_eps", False, "learn the weight of a node's own features")
_BASE = Option("base", "gin", "the layer that runs in each subgraph; set its options as base.KEY=VALUE")
_HOPS = Option("hops", 2, "radius of the ball around each node", minimum=1, maximum=16)
_JACOBI = (
    Option("basis", "jacobi", "the polynomials", ("jacobi", "monomial", "chebyshev", "bernstein")),
    Option("k", 10, "the highest degree; reaches k hops", minimum=1, maximum=32),
    Option("a", 1.0, "first parameter of the Jacobi basis", minimum=-1, maximum=10),
    Option("b", 1.0, "second parameter of the Jacobi basis", minimum=-1, maximum=10),
    Option("gamma", 1.0, "bound on each factor of the coefficient decomposition", minimum=0.01, maximum=10),
    Option("pcd", True, "learn those factors"),
    Option("per_channel", True, "a filter for each output channel"),
    Option("start", "stable", "a gain of at most 1, or the paper's coefficients of one", ("stable", "ones")),
    Option("dropout", 0.0, "dropout between the linear map and the filter", minimum=0, maximum=0.9),
)
_AK = (
    _BASE,
    _HOPS,
    Option("depth", 1, "base layers in each subgraph", minimum=1, maximum=16),
    Option("pooling", "sum", "from rows to a node's subgraph and context encodings", ("sum", "mean")),
    Option("fusion", "concat", "how the encodings are combined", ("concat", "sum")),
    Option("dropout", 0.0, "dropout after each base layer", minimum=0, maximum=0.9),
    Option("drop", "none", "SubgraphDrop's sampler", ("none", "random", "farthest", "greedy")),
    Option("cover", 3, "sampled balls that each node must lie in", minimum=1, maximum=64),
    Option("rate", 0.5, "share of the roots that drop=random draws", minimum=0.001, maximum=1),
    Option("stride", 2, "drop=farthest leaves each node nearer than this to a root", minimum=2, maximum=64),
)
_ESAN = (
    _BASE,
    Option("policy", "ego+", "balls, marked or not; node or edge deletion", ("ego+", "ego", "nd", "ed")),
    Option("network", "dss", "dss also runs a base layer on the mean of the bag", ("dss", "ds")),
    _HOPS,
    Option("depth", 2, "layers in the block; nd and ed default to 4, and gain little below 3", (), 1, 16),
    Option("sample", 1.0, "share of the bag that a training step uses", minimum=0.001, maximum=1),
)


def _aggr(default: str, *others: str, search: str = "") -> Option:
    return Option("aggr", default, "how messages are combined", (default, *others), search=search)


def _layer(name: str, summary: str, *options: Option, **capabilities: Any) -> LayerInfo:
    return LayerInfo(name, f"gnnswap.layers.standard:{name}", summary, options, draws=False, **capabilities)


def _wrapper(name: str, build: str, summary: str, options: tuple[Option, ...], **rest: Any) -> LayerInfo:
    pointer = f"gnnswap.layers.subgraphs.{build}"
    return LayerInfo(name, pointer, summary, options, multi_hop=True, wraps=True, **rest)


BUNDLED = (
    LayerInfo(UPSTREAM, None, "the repository's own layer"),
    _layer("mlp", "control: two linear layers that ignore the edges", passes_messages=False),
    _layer("gcn", "GCNConv (Kipf and Welling, 2017)"),
    _layer(
        "graphconv", "GraphConv (Morris et al., 2019)", _aggr("add", "mean", "max", search="add,mean,max")
    ),
    _layer("sage", "SAGEConv (Hamilton et al., 2017)", _aggr("mean", "add", "max", search="mean,add,max")),
    _layer("gin", "GINConv with a two-layer MLP (Xu et al., 2019)", _TRAIN_EPS),
    _layer("gat", "GATConv (Velickovic et al., 2018)", *_ATTENTION, uses_edge_features=True, attention=True),
    _layer("gatv2", "GATv2Conv (Brody et al., 2022)", *_ATTENTION, uses_edge_features=True, attention=True),
    _layer(
        "transformer",
        "TransformerConv (Shi et al., 2021)",
        *_ATTENTION,
        Option("beta", False, "gate between a node's own features and its messages"),
        uses_edge_features=True,
        attention=True,
    ),
    _layer(
        "gen",
        "GENConv (Li et al., 2020)",
        _aggr("softmax", "powermean", "add", "mean", "max"),
        Option("learn_t", False, "learn the softmax temperature"),
        Option("norm", "batch", "normalisation inside its MLP", ("batch", "layer", "none")),
        Option("p", 1.0, "the power of aggr=powermean, where 1 is the mean", minimum=0.1, maximum=10),
        uses_edge_features=True,
        refine=rules.gen,
        check=rules.check_gen,
    ),
    _layer(
        "pna",
        "PNAConv: mean, min, max and std under three degree scalers (Corso et al., 2020)",
        Option("post_layers", 1, "linear layers after aggregation", minimum=1, maximum=8),
        uses_edge_features=True,
        needs_degrees=True,
    ),
    _layer(
        "cheb",
        "ChebConv on the undirected graph (Defferrard et al., 2016)",
        Option("k", 2, "Chebyshev terms; reaches k - 1 hops", minimum=2, maximum=32),
        symmetrises=True,
        refine=rules.cheb,
    ),
    _layer("gine", "GINEConv (Hu et al., 2020)", _TRAIN_EPS, uses_edge_features=True),
    _layer("gatedgcn", "ResGatedGraphConv (Bresson and Laurent, 2017)", uses_edge_features=True),
    LayerInfo(
        "jacobi",
        "gnnswap.layers.jacobi:Jacobi",
        "JacobiConv: a polynomial filter on the undirected graph (Wang and Zhang, 2022)",
        _JACOBI,
        symmetrises=True,
        multi_hop=True,
        refine=rules.jacobi,
    ),
    _wrapper(
        "ak",
        "ak:ak",
        "GNN-AK: a base layer in the ball around each node (Zhao et al., 2022)",
        _AK,
        symmetrises=True,
        refine=rules.ak,
    ),
    _wrapper(
        "akplus",
        "ak:akplus",
        "GNN-AK+: GNN-AK with distances, gates and a context encoding",
        _AK,
        symmetrises=True,
        refine=rules.ak,
    ),
    _wrapper(
        "esan",
        "esan:Esan",
        "ESAN: a block of base layers on a bag of subgraphs (Bevilacqua et al., 2022)",
        _ESAN,
        refine=rules.esan,
    ),
)


PLAIN_LAYERS = frozenset(layer.name for layer in BUNDLED)
"""With their default options, these need no trial build."""
