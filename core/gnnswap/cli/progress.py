"""Progress on stderr: bars on a terminal, plain lines elsewhere, and an early estimate of a long run."""

import time
from datetime import timedelta
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TextColumn, TimeRemainingColumn

from gnnswap.runs.engine import Outcome
from gnnswap.runs.spec import RunSpec
from gnnswap.text import terminal_text

_SETTLE_SECONDS = 3
_LONG_SECONDS = 60


class RunProgress:
    def __init__(self, runs: int) -> None:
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
        self._runs, self._done = runs, 0
        self._overall = self._bars.add_task("all runs", total=runs)
        self._tasks: dict[str, TaskID] = {}
        self._first_seen: dict[str, tuple[float, int]] = {}
        self._estimated: set[str] = set()

    def __enter__(self) -> Self:
        self._bars.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if self._console.is_terminal:
            self._bars.stop()

    def update(self, spec: RunSpec, done: int, total: int) -> None:
        key = spec.key
        if key not in self._tasks:
            self._tasks[key] = self._bars.add_task(terminal_text(str(spec)), total=None, visible=False)
        if not total:
            return
        self._bars.update(self._tasks[key], completed=done, total=total, visible=True)
        since, first = self._first_seen.setdefault(key, (time.monotonic(), done))
        elapsed = time.monotonic() - since
        if key not in self._estimated and done > first and elapsed > _SETTLE_SECONDS:
            self._estimated.add(key)
            if (left := elapsed * (total - done) / (done - first)) > _LONG_SECONDS:
                self._say(f"{spec}: about {timedelta(seconds=round(left))} of training to go")

    def finish(self, outcome: Outcome) -> None:
        self._done += 1
        self._bars.advance(self._overall)
        if outcome.spec.key in self._tasks:
            self._bars.remove_task(self._tasks.pop(outcome.spec.key))
        if not outcome.ok:
            log = f" See {outcome.path / 'log.txt'}" if outcome.path else ""
            verdict = f"FAILED. {outcome.record['error']}{log}"
        else:
            verdict = (
                "already done"
                if outcome.reused
                else f"trained in {outcome.record['cost']['train_seconds']:.1f} s"
            )
        self._say(f"[{self._done}/{self._runs}] {outcome.spec}: {verdict}")

    def _say(self, line: str) -> None:
        self._console.print(terminal_text(line))
