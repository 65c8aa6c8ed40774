"""The student as a kind of run."""

from typing import TYPE_CHECKING

from gnnswap.kinds.kind import RunKind, Worker
from gnnswap.machine import claim_device
from gnnswap.plan.spec import RunSpec
from gnnswap.results.record import Measured
from gnnswap.settings import Settings

if TYPE_CHECKING:
    from gnnswap.model.host import Host


class StudentRun(RunKind):
    def run(self, spec: RunSpec, worker: Worker) -> Measured:
        from gnnswap.kinds.student.running import train_student

        return train_student(spec, worker)

    def open_host(self, spec: RunSpec, device: str, settings: Settings) -> "Host":
        from gnnswap.kinds.student.model import student_host

        return student_host(spec, claim_device(device), settings)
