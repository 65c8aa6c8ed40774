"""What `gnnswap verify` holds this plugin to."""

from gnnswap import Parity, Published
from gnnswap_flowerformer.recipe import SEEDS

# Small, but past the warm-up, so that the whole schedule and the full learning rate act.
_SHORT = (("width", 32), ("layers", 2), ("epochs", 6), ("warmup_epochs", 2))
_PAPER = "Hwang et al., CVPR 2024 (arXiv 2403.12821); second-hand, and with no standard deviation"


def _parity(name: str, dataset: str, train_size: float) -> Parity:
    return Parity(
        name=name,
        source="experiments.main",
        entry_point="gnnswap_flowerformer.parity:run_experiments",
        dataset=dataset,
        recipe=dict(_SHORT, train_size=train_size),
        seeds=SEEDS[:1],
    )


def _published(dataset: str, target: str, expected: float) -> Published:
    return Published(
        name=f"{dataset} at 1%",
        source=_PAPER,
        dataset=dataset,
        target=target,
        recipe={"train_size": 0.01},
        seeds=SEEDS,
        metric="kendall_tau",
        expected=expected,
    )


REFERENCES = (
    _parity("one-cell", "nbgraph", 0.01),
    _parity("two-cell", "nb301-surrogate", 0.2),  # two batches an epoch, so that their order matters
    _published("nbgraph", "cora", 0.495),
    _published("nb201", "cifar10_test", 0.790),
)
