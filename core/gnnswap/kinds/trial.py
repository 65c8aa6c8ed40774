"""One candidate recipe, trained on a part of the training graphs and scored on validation graphs."""

import hashlib
import traceback
from collections.abc import Mapping
from dataclasses import replace

from gnnswap.errors import is_transient
from gnnswap.kinds.kind import RunKind, Worker
from gnnswap.metric_names import METRICS
from gnnswap.options import Value
from gnnswap.plan.spec import RunSpec
from gnnswap.results.record import Measured, SplitSummary


def trial_spec(spec: RunSpec, values: Mapping[str, Value], share: float, fold: int) -> RunSpec:
    """`share` is of the candidate's epochs. A plugin with no such option is always trained in full."""
    trial = spec.with_values(values)
    short = {"epochs": max(1, round(trial.recipe["epochs"] * share))} if "epochs" in trial.recipe else {}
    return replace(
        trial, kind="trial", task_type=f"trial {fold}", validation_fold=fold, recipe={**trial.recipe, **short}
    )


class Trial(RunKind):
    """Its `training` has `folds`, the number worth training. A candidate that fails has no metrics."""

    def run(self, spec: RunSpec, worker: Worker) -> Measured:
        import numpy as np

        from gnnswap.data.sameness import joined
        from gnnswap.data.splits import Split, with_split
        from gnnswap.data.validation import validation_folds
        from gnnswap.model.costs import cost_of, latency_ms_per_graph
        from gnnswap.model.training import train
        from gnnswap.plan.staging import read_staged

        host, dataset = self.start(spec, worker)
        same = read_staged(spec.staged_data).same
        units = joined(same, dataset.columns.get("group", same))
        split = host.load_data(dataset).split
        folds = validation_folds(split, units, spec.seed)
        fold = folds[spec.validation_fold]
        # From here on the test graphs are not in the data set at all.
        rows = np.concatenate([fold.train, fold.test])
        inner = Split(*np.split(np.arange(len(rows)), [len(fold.train)]))
        graphs = with_split(dataset.subset(rows), inner)
        known = Measured(
            split=SplitSummary(
                len(inner.train),
                test=len(inner.test),
                test_set=hashlib.sha256(rows.tobytes()).hexdigest()[:12],
            ),
            training={"folds": len(folds), "trained_share": len(fold.train) / len(split.train)},
        )
        try:
            trained = train(host.following_column(), graphs)
        except Exception as error:
            if is_transient(error):
                raise  # the machine's fault, which must not decide the choice
            traceback.print_exc()
            return replace(known, undefined_because=str(error) or type(error).__name__)
        predictor = trained.predictor
        latency = latency_ms_per_graph(host, predictor.state, predictor.model, graphs)
        return replace(
            known,
            metrics=trained.validation_scores(graphs, inner.test),
            higher_is_better=dict(METRICS),
            training=known.training | host.run.saves.notes(),
            cost=cost_of(host.run.device, trained.seconds, latency),
        )
