"""The bundled layers, as records that can be listed without importing torch."""

from typing import Any

from gnnswap.layers.info import UPSTREAM, LayerInfo
from gnnswap.options import Option

STANDARD = ("gcn", "graphconv", "sage", "gin", "gat", "gatv2", "transformer", "gen", "pna", "cheb")
ALL = (UPSTREAM, "mlp", *STANDARD)

_ATTENTION = (
    Option("heads", 1, "concatenated where they divide the width, else averaged", minimum=1, maximum=64),
    Option("dropout", 0.0, "dropout on the attention weights", minimum=0, maximum=0.9),
)
_TRAIN_EPS = Option("train_eps", False, "learn the weight of a node's own features")


def _aggr(default: str, *others: str) -> Option:
    return Option("aggr", default, "how messages are combined", (default, *others))


def _layer(name: str, summary: str, *options: Option, **capabilities: Any) -> LayerInfo:
    return LayerInfo(name, f"gnnswap.layers.standard:{name}", summary, options, **capabilities)


BUNDLED = (
    LayerInfo(UPSTREAM, None, "the repository's own layer"),
    _layer("mlp", "control: two linear layers that ignore the edges", passes_messages=False),
    _layer("gcn", "GCNConv (Kipf and Welling, 2017)"),
    _layer("graphconv", "GraphConv (Morris et al., 2019)", _aggr("add", "mean", "max")),
    _layer("sage", "SAGEConv (Hamilton et al., 2017)", _aggr("mean", "add", "max")),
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
        uses_edge_features=True,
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
    ),
    _layer("gine", "GINEConv (Hu et al., 2020)", _TRAIN_EPS, uses_edge_features=True),
    _layer("gatedgcn", "ResGatedGraphConv (Bresson and Laurent, 2017)", uses_edge_features=True),
)
