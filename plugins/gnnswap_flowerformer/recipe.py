"""The options, and the five shipped configs as presets of them."""

from dataclasses import asdict, dataclass, replace
from types import MappingProxyType

from gnnswap import Option, Preset, TrainSize

SEEDS = (21, 2021, 202121)
"""The upstream's three seeds, which also make its three splits."""
HEADS = 8


@dataclass(frozen=True)
class Config:
    """All in which the shipped configs differ. `pool` is from `experiments.get_model`."""

    width: int
    layers: int
    attn_dropout: float
    epochs: int
    warmup_epochs: int
    batch_size: int
    lr: float
    weight_decay: float
    margin: float
    pairs_per_graph: int
    pool: int
    cells: int = 1


CONFIGS = MappingProxyType(
    {
        # The file's weight decay is the text `3.0-05`, which AdamW refuses.
        "nb101": Config(64, 9, 0.5, 300, 30, 16, 8e-4, 3e-5, 0.5, 8, 7290),
        "nb201": Config(64, 9, 0.5, 600, 30, 32, 8e-4, 6e-5, 0.5, 0, 7813),
        "nb301": Config(256, 8, 0.3, 500, 50, 64, 3e-3, 2e-5, 0.1, 8, 5896, cells=2),
        "nbasr": Config(128, 6, 0.1, 1000, 20, 32, 9e-4, 9e-4, 0.1, 0, 4121),
        "nbgraph": Config(256, 4, 0.4, 200, 50, 1024, 7e-3, 4.5e-10, 0.01, 2, 13103),
    }
)
# For any other data: the one config that was tuned on graphs of differing size and wiring.
_GENERAL = replace(CONFIGS["nb101"], pool=0)

OPTIONS = (
    TrainSize(default=1.0),
    Option(
        "pool",
        _GENERAL.pool,
        "most graphs in the training pool, which is half the data; 0: no cap",
        minimum=0,
    ),
    Option("split", "seed", "one of the upstream's three splits, or the seed's own", ("seed", "0", "1", "2")),
    Option(
        "seam",
        "auto",
        "replace the sweeps' AttnConv, or the whole DAGLayer; auto does the latter for multi-hop layers",
        ("auto", "aggregator", "layer"),
    ),
    Option("checkpoint", "last", "score the last epoch, or the best on validation", ("last", "best")),
    Option("cells", _GENERAL.cells, "the one-cell or the two-cell model", (1, 2)),
    Option("width", _GENERAL.width, f"hidden width, a multiple of {HEADS}", minimum=HEADS),
    Option("layers", _GENERAL.layers, "blocks of sweeps and attention", minimum=1, maximum=64),
    Option("attn_dropout", _GENERAL.attn_dropout, "dropout in the global attention", minimum=0, maximum=0.9),
    Option("epochs", _GENERAL.epochs, "passes over the training set", minimum=1),
    Option(
        "warmup_epochs", _GENERAL.warmup_epochs, "epochs of linear warm-up, if fewer than epochs", minimum=0
    ),
    Option("batch_size", _GENERAL.batch_size, "graphs in a training step", minimum=2),
    Option("lr", _GENERAL.lr, "AdamW's peak learning rate", minimum=0, search="2e-5..1e-2"),
    Option("weight_decay", _GENERAL.weight_decay, "AdamW's weight decay", minimum=0),
    Option("margin", _GENERAL.margin, "margin of the pairwise ranking loss", minimum=0),
    Option("pairs_per_graph", _GENERAL.pairs_per_graph, "pairs in a step, per graph; 0: all", minimum=0),
)


def presets() -> dict[str, Preset]:
    """Each benchmark under its own config, at the paper's smallest training size."""

    def preset(config: str, train_size: float = 0.01, target: str | None = None) -> Preset:
        return Preset(target, {**asdict(CONFIGS[config]), "train_size": train_size})

    return {
        **{name: preset(name) for name in CONFIGS},
        "nb201": preset("nb201", target="cifar10_test"),
        "nb101-flowerformer": preset("nb101"),
        "nbasr-flowerformer": preset("nbasr"),
        # 60 genotypes, near the 58 that are 1% of the benchmark's pool.
        "nb301-surrogate": preset("nb301", 0.1),
        # A sweep takes one step for each level of depth, and these graphs have hundreds of levels.
        "operators": Preset(
            recipe={"train_size": 64, "epochs": 5, "warmup_epochs": 1, "lr": 5e-3, "layers": 1, "width": 32},
            shortened=True,
        ),
    }
