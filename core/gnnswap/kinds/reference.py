"""The runs of `gnnswap verify` that give raw numbers: the two sides of a parity check, and measurements."""

import time
from dataclasses import replace

from gnnswap.kinds.kind import RunKind, Worker
from gnnswap.plan.spec import RunSpec, Side
from gnnswap.plugins.references import Measurement, Parity
from gnnswap.pointers import resolve
from gnnswap.results.record import Cost, Measured


def reference_spec(spec: RunSpec, check: str, name: str, side: Side) -> RunSpec:
    """`check` is `parity` or `measurement`. The task type gives each side a hash of its own."""
    memory_mb = spec.memory_mb * (2 if side == "upstream" else 1)
    task_type = f"{check} {name} {side}"
    return replace(spec, kind="reference", task_type=task_type, reference=(name, side), memory_mb=memory_mb)


class ReferenceRun(RunKind):
    """Its `upstream_metrics` are model outputs by graph id, or one measurement under its own name."""

    def run(self, spec: RunSpec, worker: Worker) -> Measured:
        from gnnswap.model.metrics import finite_or_none
        from gnnswap.model.training import train

        host, dataset = self.start(spec, replace(worker, saved=None))  # both sides train in one go
        start = time.perf_counter()
        assert spec.reference
        name, side = spec.reference
        is_parity = spec.task_type.startswith("parity")
        reference = next(
            r for r in host.plugin.info.references if (r.name, isinstance(r, Parity)) == (name, is_parity)
        )
        if isinstance(reference, Measurement):
            values = {name: resolve(reference.measure)(host.run, dataset)}
        elif isinstance(reference, Parity) and side == "upstream":
            values = resolve(reference.entry_point)(host.run, dataset)
        else:
            trained = train(host, dataset)
            scored = trained.data.split.test
            values = dict(zip(dataset.ids[scored], trained.outputs[scored], strict=True))
        return Measured(
            upstream_metrics={str(key): finite_or_none(float(value)) for key, value in values.items()},
            cost=Cost(time.perf_counter() - start),
        )
