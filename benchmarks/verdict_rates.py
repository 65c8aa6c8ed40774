"""How often the report's verdict is false, and how often it finds a real gain.

    python benchmarks/verdict_rates.py [STUDIES] [METRIC]

Each study draws a new 600-row file, and goes through gnnswap's own blocks, splits, records and analysis. Only
the two models are simulated. A row has 8 common features and two private sets of 4, all standard normal.
Each model is a ridge regression on the common features and one private set, plus noise drawn anew at each
seed. With equal weights on the private sets the models are equally good, so any verdict is false.
"""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gnnswap.analysis.summary import analyse
from gnnswap.analysis.verdicts import Verdict
from gnnswap.data.graphs import Dataset, Graph
from gnnswap.data.splits import random_split, settle
from gnnswap.metric_names import METRICS
from gnnswap.model.metrics import Truth
from gnnswap.plan.spec import RESULTS_VERSIONS, DataSummary, Provenance, RunSpec
from gnnswap.plan.staging import Staged
from gnnswap.results.record import Blocks, Measured, Record, make_record

ROWS, SEEDS = 600, (3, 10, 20)
EQUAL, GAIN = (0.12, 0.12), (0.14, 0.05)
"""The weights of the two private sets in the label."""


@dataclass(frozen=True)
class Case:
    name: str
    train_share: float = 0.8
    fixed: bool = False
    groups: int = 0
    """The rows of a group share half the variance of their features and of their label's noise."""
    training_noise: float = 0.12


CASES = (
    Case("re-split 80/20"),
    Case("re-split, no training noise", training_noise=0),
    Case("re-split 10/90", train_share=0.1, training_noise=0.06),
    Case("fixed split", fixed=True),
    Case("100 groups", groups=100),
    Case("30 groups", groups=30),
    Case("10 groups", groups=10),
    Case("5 groups", groups=5),
)
SPEC = RunSpec(
    plugin="simulated",
    dataset="rows",
    target="y",
    train_target="y",
    layer="",
    seed=0,
    layer_options={},
    recipe={},
    data=DataSummary(labels="computed", higher_is_better=True, train_higher_is_better=True),
    provenance=Provenance(
        results_version=RESULTS_VERSIONS["regression"],
        versions={},
        device="cpu",
        threads=1,
        plugin_results_version=1,
        upstream_commit=None,
        plugin_source=None,
        data_checksum=None,
        layer_sources=(),
    ),
)
_GRAPHS = Dataset.from_graphs(Graph(str(row), [], features=[[row]]) for row in range(ROWS))


def draw_file(
    case: Case, weights: tuple[float, float], rng: np.random.Generator
) -> tuple[Staged, np.ndarray]:
    values, columns = rng.normal(size=(ROWS, 17)), {}
    if case.groups:
        columns["group"] = rng.permutation(ROWS) % case.groups
        values = (values + rng.normal(size=(case.groups, 17))[columns["group"]]) / math.sqrt(2)
    if case.fixed:
        columns["split"] = np.where(np.arange(ROWS) < case.train_share * ROWS, "train", "test")
    private = weights[0] * values[:, 8:12].sum(axis=1) + weights[1] * values[:, 12:16].sum(axis=1)
    labels = values[:, :8].sum(axis=1) / math.sqrt(8) + private / 2 + 0.25 * values[:, 16]
    return Staged.of(replace(_GRAPHS, targets={"y": labels}, columns=columns), "", join_twins=True), values


def study(
    case: Case, weights: tuple[float, float], metric: str, seeds: int, rng: np.random.Generator
) -> list[Record]:
    staged, values = draw_file(case, weights, rng)
    labels, records = staged.dataset.target("y"), []
    for seed in range(seeds):
        proposed = random_split(ROWS, case.train_share, seed)
        split = settle(proposed, staged.dataset, 1.0, seed, turn=seed)
        truth, blocks = Truth(labels[split.test], labels[split.test], True), staged.blocks[split.test]
        for layer, private in (("first", range(8, 12)), ("upstream", range(12, 16))):
            x = values[:, [*range(8), *private]]
            train = x[split.train]
            fitted = np.linalg.solve(train.T @ train + np.eye(12), train.T @ labels[split.train])
            predictions = x[split.test] @ fitted + case.training_noise * rng.normal(size=len(split.test))
            scores = truth.score(predictions, [metric])
            measured = Measured(
                metrics=scores,
                higher_is_better=dict(METRICS),
                blocks=Blocks.of(staged.blocks, blocks, truth.shifts(predictions, scores, blocks), {}),
            )
            records.append(make_record(replace(SPEC, layer=layer, seed=seed), measured))
    return records


def rates(
    case: Case,
    weights: tuple[float, float],
    studies: int,
    metric: str = "kendall_tau",
    seeds: Sequence[int] = SEEDS,
) -> list[float]:
    """For each number of seeds, the share of studies with a verdict; under `GAIN`, with the right one."""
    rng, found = np.random.default_rng(0), np.zeros(len(seeds))
    counted = (Verdict.BETTER,) if weights == GAIN else (Verdict.BETTER, Verdict.WORSE)
    for _ in range(studies):
        records = study(case, weights, metric, max(seeds), rng)
        found += [
            analyse(records[: 2 * n], metric).tasks[0].versus["first"].verdict in counted for n in seeds
        ]
    return (found / studies).tolist()


def main(studies: str = "1000", metric: str = "kendall_tau") -> None:
    print(
        f"| File, by {metric} | False at 3 seeds | At 10 | At 20 | Gain found at 10 |\n|---|--:|--:|--:|--:|"
    )
    for case in CASES:
        shares = [
            *rates(case, EQUAL, int(studies), metric),
            *rates(case, GAIN, int(studies) // 2, metric, [10]),
        ]
        print(f"| {case.name} | {' | '.join(f'{share:.1%}' for share in shares)} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
