"""Requests planned, with somewhere to run them: this machine or a cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager

from gnnswap.runs.engine import Runner
from gnnswap.runs.launcher import Launcher
from gnnswap.runs.local import local_runners
from gnnswap.runs.spec import Plan, Request
from gnnswap.settings import Settings


@contextmanager
def planned(
    requests: Sequence[Request],
    settings: Settings,
    device: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    note: Callable[[str], None] = print,
) -> Iterator[tuple[Plan, list[Runner]]]:
    """The plan, and runners that last until the block ends."""
    with ExitStack() as stack:
        launcher = stack.enter_context(Launcher())
        cluster = None
        if scheduler:
            from gnnswap.runs.cluster import QUEUED, Cluster  # needs an extra

            cluster = stack.enter_context(closing(Cluster(scheduler, settings)))
        machine = cluster.machine(device, note) if cluster else None
        plan: Plan = launcher.call(
            "gnnswap.runs.planning:make_plan", requests, device, settings, launcher.folder, machine
        )
        for reason in plan.skipped:
            note(f"Skipped: {reason}")
        if cluster:
            yield plan, [cluster.run] * min(jobs or QUEUED, len(plan.specs))
        else:
            yield plan, local_runners(launcher, plan, jobs, settings)
