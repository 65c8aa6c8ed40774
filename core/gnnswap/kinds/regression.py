"""A plugin's graph regressor, trained on one split and scored by the core."""

from gnnswap.kinds.kind import RunKind, Worker
from gnnswap.plan.spec import RunSpec
from gnnswap.results.record import Measured


class Regression(RunKind):
    def run(self, spec: RunSpec, worker: Worker) -> Measured:
        from gnnswap.model.scoring import score_and_store
        from gnnswap.model.training import train

        host, dataset = self.start(spec, worker)
        return score_and_store(spec, train(host, dataset), worker.folder)
