"""A recipe trained once more, on all the labelled graphs. It has no held-out graphs, and so no score."""

from dataclasses import replace
from typing import TYPE_CHECKING

from gnnswap.errors import Incompatible
from gnnswap.kinds.kind import RunKind, Worker
from gnnswap.plan.spec import RunSpec
from gnnswap.results.record import Measured, SplitSummary

if TYPE_CHECKING:
    import numpy as np

    from gnnswap.data.graphs import Dataset

_STAND_INS = 2
_VALIDATION_SHARE, _MOST_VALIDATION_GRAPHS = 0.1, 200


def refit_rows(spec: RunSpec, graphs: int) -> "np.ndarray":
    """The positions of the graphs whose labels it uses, shuffled."""
    import numpy as np

    from gnnswap.data.splits import train_count

    return np.random.default_rng([spec.seed, 3]).permutation(graphs)[
        : train_count(spec.recipe["train_size"], graphs)
    ]


class Refit(RunKind):
    def run(self, spec: RunSpec, worker: Worker) -> Measured:
        from gnnswap.data.units import Scaling
        from gnnswap.model.costs import cost_of, describe_swap
        from gnnswap.model.training import train

        host, dataset = self.start(spec, worker)
        host, rows = host.following_column(), refit_rows(spec, len(dataset))
        try:
            host.load_data(graphs := _pinned(dataset, rows, 0))
        except Incompatible:  # the recipe chooses its epoch on validation graphs
            count = min(max(2, int(len(rows) * _VALIDATION_SHARE)), _MOST_VALIDATION_GRAPHS)
            graphs = _pinned(dataset, rows, count)
        trained = train(host, graphs)
        predictor, split = trained.predictor, trained.data.split
        predictor.save(worker.folder)
        logged = isinstance(predictor.units, Scaling) and predictor.units.log
        return Measured(
            swap=describe_swap(predictor.model, predictor.slots, host.swap, trained.audited),
            cost=cost_of(host.run.device, trained.seconds),
            split=SplitSummary(len(split.train), len(split.validation), 0),
            training={"log_labels": logged, **trained.notes},
            departures=trained.data.departures,
        )


def _pinned(dataset: "Dataset", rows: "np.ndarray", validation: int) -> "Dataset":
    """Every plugin expects test graphs, so copies of two training graphs stand in. Nothing scores them."""
    import numpy as np

    from gnnswap.data.splits import Split, with_split

    cuts = [len(rows) - validation, len(rows)]
    train, held, test = np.split(np.arange(len(rows) + _STAND_INS), cuts)
    graphs = dataset.subset(np.concatenate([rows, rows[:_STAND_INS]]))
    return with_split(replace(graphs, most_scored=None), Split(train, test, held))
