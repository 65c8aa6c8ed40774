"""Progress on stderr: bars on a terminal, plain lines elsewhere, and an early estimate of a long run."""

import time
from collections.abc import Sequence
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TextColumn, TimeRemainingColumn

from gnnswap.plan.spec import RunSpec
from gnnswap.results.record import LOG, Record
from gnnswap.text import terminal_text

_SETTLE_SECONDS = 3
_LONG_SECONDS = 60


class ProgressDisplay:
    def __init__(self) -> None:
        self._console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
        self._bars = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TaskProgressColumn(),
            TimeRemainingColumn(),
            console=self._console,
            transient=True,
            redirect_stdout=False,
            disable=not self._console.is_terminal,
        )
        self._done, self._trials_done = 0, 0
        self._pending: dict[str, bool] = {}
        """By the key of each run to come, whether it gets a line of its own."""
        self._overall = self._bars.add_task("all runs")
        self._tasks: dict[str, TaskID] = {}
        self._first_seen: dict[str, tuple[float, int]] = {}
        self._estimated: set[str] = set()

    def expect(self, specs: Sequence[RunSpec]) -> None:
        """Add runs to the total. The bars show until all of them have finished."""
        self._pending |= {spec.key: spec.kind != "trial" for spec in specs}
        self._count()
        if specs:
            self._bars.start()

    def forget(self, specs: Sequence[RunSpec]) -> None:
        for spec in specs:
            self._pending.pop(spec.key, None)
        self._count()

    def _count(self) -> None:
        total = self._done + self._trials_done + len(self._pending)
        self._bars.update(self._overall, total=total, completed=total - len(self._pending))
        if not self._pending:
            self._done = self._trials_done = 0
            self.close()

    def close(self) -> None:
        if self._console.is_terminal:
            self._bars.stop()

    def update(self, spec: RunSpec, done: int, total: int) -> None:
        key = spec.key
        if not total:
            return
        if key not in self._tasks:
            self._tasks[key] = self._bars.add_task(terminal_text(str(spec)))
        self._bars.update(self._tasks[key], completed=done, total=total)
        since, first = self._first_seen.setdefault(key, (time.monotonic(), done))
        elapsed = time.monotonic() - since
        if spec.kind != "trial" and key not in self._estimated and done > first and elapsed > _SETTLE_SECONDS:
            self._estimated.add(key)
            if (left := elapsed * (total - done) / (done - first)) > _LONG_SECONDS:
                self.say(f"{spec}: about {timedelta(seconds=round(left))} of training to go")

    def finish(self, spec: RunSpec, record: Record, reused: bool) -> None:
        self._pending.pop(spec.key, None)
        if spec.key in self._tasks:
            self._bars.remove_task(self._tasks.pop(spec.key))
        if not record.ok:
            verdict = f"FAILED. {record.error}" + (f" See {record.path / LOG}" if record.path else "")
        else:
            verdict = "already done" if reused else f"trained in {record.cost.train_seconds or 0:.1f} s"
        if spec.kind == "trial":  # these are many and short, so their search speaks for them
            self._trials_done += 1
        else:
            self._done += 1
            self.say(f"[{self._done}/{self._done + sum(self._pending.values())}] {spec}: {verdict}")
        self._count()

    def say(self, line: str) -> None:
        self._console.print(terminal_text(line))
