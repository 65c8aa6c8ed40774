"""The names that a paper uses for layers, metrics and data sets. A user's own names are left as typed."""

from collections.abc import Sequence
from types import MappingProxyType

from gnnswap.analysis.findings import Findings
from gnnswap.analysis.scores import Metric
from gnnswap.layers.info import UPSTREAM

LAYERS = MappingProxyType(
    {
        **{name: name.upper() for name in ("mlp", "gcn", "gin", "gat", "gen", "pna", "gine", "esan")},
        "graphconv": "GraphConv",
        "sage": "GraphSAGE",
        "gatv2": "GATv2",
        "transformer": "Transformer",
        "cheb": "ChebNet",
        "gatedgcn": "GatedGCN",
        "jacobi": "JacobiConv",
        "ak": "GNN-AK",
        "akplus": "GNN-AK+",
    }
)
METRICS = MappingProxyType(
    {
        **{name: name.upper() for name in ("mae", "mape", "rmse", "auc")},
        "kendall_tau": "Kendall's τ",
        "spearman": "Spearman's \N{GREEK SMALL LETTER RHO}",
        "r2": "R²",
        "within_10pct": "share within 10%",
        "ndcg_at_10": "NDCG@10",
        "precision_at_10": "precision@10",
        "precision_at_1pct": "precision@1%",
        "precision_at_5pct": "precision@5%",
        "regret_at_10": "regret@10",
    }
)
_DATASETS = MappingProxyType(
    {
        "nb101": "NAS-Bench-101",
        "nb101-sample": "NAS-Bench-101 sample",
        "nb201": "NAS-Bench-201",
        "nb301": "NAS-Bench-301",
        "nb301-surrogate": "NAS-Bench-301 surrogate",
        "nbasr": "NAS-Bench-ASR",
        "nbgraph": "NAS-Bench-Graph",
        "esol": "ESOL",
        "freesolv": "FreeSolv",
        "lipophilicity": "Lipophilicity",
        "nnmeter": "nn-Meter",
        "nnmeter-by-family": "nn-Meter by family",
        "hlsyn": "HLSyn",
    }
)
_NO_GNN = MappingProxyType({"ridge": "Ridge", "trees": "Trees"})
_DEFAULT_HOST, _ITS_LAYER = "pyg", "GCN"


def layer_title(name: str, tasks: Sequence[Findings] = ()) -> str:
    """Such as `GAT (heads=4)`. The original layer is named if it is the same one in all of `tasks`."""
    if name == UPSTREAM:
        originals = {original_of(found) for found in tasks if UPSTREAM in found.rows}
        return f"{only} (original)" if len(originals) == 1 and (only := originals.pop()) else "Original"
    kind, _, options = name.partition(":")
    if kind not in LAYERS:
        return name
    shown = [
        LAYERS.get(option.removeprefix("base="), option) if option.startswith("base=") else option
        for option in options.split(",")
    ]
    return f"{LAYERS[kind]} ({', '.join(shown)})" if options else LAYERS[kind]


def original_of(found: Findings) -> str | None:
    """What the host's own layer is, where the records show it.

    A class in a repository is not named after a published layer: one called `GATConv` need not be GAT.
    """
    if found.task.setting["plugin"] == _DEFAULT_HOST:
        return _ITS_LAYER
    seam = next((run.swap.seam for run in found.task.layers.get(UPSTREAM, ()) if run.swap.seam), "")
    if seam.startswith("torch_geometric."):
        name = seam.rpartition(".")[2]
        return LAYERS.get(name.lower()) or LAYERS.get(name.lower().removesuffix("conv"), name)
    return seam if seam and found.task.example.kind == "script" else None


def no_gnn_title(name: str) -> str:
    return f"{_NO_GNN.get(name, name)} (no GNN)"


def metric_title(metric: Metric) -> str:
    return METRICS.get(metric.name, metric.name)


def metric_with_direction(metric: Metric) -> str:
    return f"{metric_title(metric)} ({'higher' if metric.higher_is_better else 'lower'} is better)"


def dataset_title(found: Findings) -> str:
    name = found.task.setting["dataset"]
    return name if found.task.example.kind == "script" else _DATASETS.get(name, name)


def task_title(found: Findings) -> str:
    return found.task.name.replace(f" / {found.task.setting['dataset']}", f" / {dataset_title(found)}", 1)
