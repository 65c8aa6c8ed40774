"""How often `select` claims a gain among layers that are equally good, and how often it finds a real one.

    python benchmarks/select_false_claims.py [TRIALS]

The search, the records, the blocks and the verdict are gnnswap's own. Only training is simulated: a model
predicts each label with an error that all models share, one of its layer's own, and one drawn at each seed.
Each trial draws new graphs, of which 120 are held out.
"""

import math
import sys
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from verdict_rates import SPEC

from gnnswap.analysis.verdicts import Verdict
from gnnswap.execute.engine import Outcome
from gnnswap.layers.catalog import ALL
from gnnswap.metric_names import METRICS
from gnnswap.model.metrics import Truth
from gnnswap.plan.spec import RunSpec
from gnnswap.plan.tuning import Candidate, Tuning
from gnnswap.results.record import Blocks, Cost, Measured, SplitSummary, make_record
from gnnswap.results.store import Store
from gnnswap.search.answer import versus
from gnnswap.search.budget import Limits
from gnnswap.search.selecting import confirm
from gnnswap.search.selection import Selector

GRAPHS, METRIC = 120, "kendall_tau"
CASES = {
    "identical layers": (0.0, 0.0),
    "equally good layers that err on different graphs": (0.3, 0.3),
    "the same, but `gen` has no error of its own": (0.3, 0.0),
}
"""The sd of a layer's own error, and that of `gen`."""


class Simulation:
    """Stands in for the engine."""

    def __init__(self, trial: int, own: float, gens: float) -> None:
        self._trial, self._own, self._gens, self._queue = trial, own, gens, []

    def slots(self, spec: RunSpec) -> int:
        return 1

    def say(self, line: str) -> None:
        pass

    def submit(self, specs: Sequence[RunSpec], store: Store) -> None:
        self._queue = specs

    def outcomes(self) -> Iterator[Outcome]:
        return (Outcome(spec, make_record(spec, self._train(spec))) for spec in self._queue)

    def _train(self, spec: RunSpec) -> Measured:
        def noise(*names: object) -> np.ndarray:
            stream = zlib.crc32(repr((spec.task_type, *names)).encode())
            return np.random.default_rng([self._trial, stream]).normal(size=GRAPHS)

        labels, own = noise("labels"), self._gens if spec.layer == "gen" else self._own
        guess = labels + 0.3 * noise("shared") + own * noise(spec.layer) + 0.15 * noise(spec.key)
        truth, blocks = Truth(labels, labels, True), np.arange(GRAPHS) % 20
        scores = truth.score(guess, [METRIC])
        return Measured(
            metrics=scores,
            higher_is_better=dict(METRICS),
            cost=Cost(1.0, 1.0),
            split=SplitSummary(test=GRAPHS, kind="random", test_set=spec.task_type),
            training={"folds": 2, "trained_share": 0.75},
            blocks=None
            if spec.kind == "trial"
            else Blocks.of(blocks, blocks, truth.shifts(guess, scores, blocks), {}),
        )


def claims_gain(simulation: Simulation) -> bool:
    candidates = tuple(Candidate(values={"lr": lr}) for lr in (3e-3, 1e-3, 5e-3, 1e-2))
    tuning = Tuning(count=4, metric=METRIC, ranges={}, candidates=candidates)
    specs = [replace(SPEC, layer=layer, recipe={"epochs": 50, "lr": 3e-3}, tuning=tuning) for layer in ALL]
    selector = Selector(simulation, specs, Store(Path("unused")), Limits(math.inf, math.inf))
    found = selector.search()
    return versus(confirm(selector, found), found.challenger.spec.layer, "upstream").verdict is Verdict.BETTER


if __name__ == "__main__":
    trials = int(sys.argv[1]) if sys.argv[1:] else 300
    for name, errors in CASES.items():
        claimed = sum(claims_gain(Simulation(trial, *errors)) for trial in range(trials))
        print(f"| {name} | {claimed / trials:.1%} |", flush=True)
