"""A task other than graph regression, such as link prediction. Its plugin splits, trains and scores.

The core still seeds, swaps and audits. The audit calls `predict` with `Prepared.payload` as the batch.
"""

from typing import Any

from gnnswap.errors import GnnswapError
from gnnswap.kinds.kind import RunKind, Worker
from gnnswap.plan.spec import RunSpec
from gnnswap.plugins import hookspecs
from gnnswap.results.record import Measured, SplitSummary


class Custom(RunKind):
    def run(self, spec: RunSpec, worker: Worker) -> Measured:
        from gnnswap.model.costs import cost_of, describe_swap
        from gnnswap.model.metrics import finite_or_none
        from gnnswap.swap import audit, reuse

        host, dataset = self.start(spec, worker)
        data = host.load_data(dataset)

        def forward(model: Any, rows: object = None) -> Any:
            return host.predict(data.state, model, data.payload)

        model, slots = host.build(data.state, forward, forward)
        audited = audit.audit(model, slots, host.swap, forward, graphs=1)
        with host.run.saves.dropped_on_failure():
            notes, seconds = host.run.saves.timed(
                lambda: host.plugin.call(hookspecs.fit, host.run, dataset, data, model)
            )
        scores = host.plugin.call(hookspecs.compute_metrics, host.run, dataset, data, model, None)
        directions = host.plugin.info.higher_is_better
        if not scores or not scores.keys() <= directions.keys():
            raise GnnswapError(
                f"{spec.plugin} must compute metrics, and give each one's direction in higher_is_better."
            )
        return Measured(
            metrics={name: finite_or_none(value) for name, value in scores.items()},
            higher_is_better=dict(directions),
            swap=describe_swap(model, slots, host.swap, audited),
            cost=cost_of(host.run.device, seconds),
            split=SplitSummary(len(data.split.train), len(data.split.validation), len(data.split.test)),
            training=notes,
            departures=(*data.departures, *reuse.departures(model)),
        )
