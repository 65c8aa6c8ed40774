"""What stored runs predicted for the graphs that they held out."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gnnswap.errors import InputError
from gnnswap.predicting.intervals import Interval, calibrate
from gnnswap.results.record import PREDICTIONS, Record, Scores

_Graph = tuple[str, float, float]
"""Its id, its scored label and its label of the target that was trained on."""


@dataclass(frozen=True, eq=False)
class HeldOut:
    """The graphs that at least one of some runs of a task held out."""

    runs: Sequence[Record]
    labels: np.ndarray
    trained_labels: np.ndarray
    """Of the target that was trained on, whose units the predictions have."""
    predictions: np.ndarray
    """A row for each run, with NaN for the graphs that it did not hold out."""

    @classmethod
    def of(cls, runs: Sequence[Record]) -> "HeldOut":
        tables = [_table(run) for run in runs]
        graphs = list(dict.fromkeys(graph for table in tables for graph in table))
        _, labels, trained = zip(*graphs, strict=True)
        predictions = np.array([[table.get(graph, np.nan) for graph in graphs] for table in tables])
        return cls(runs, np.array(labels), np.array(trained), predictions)

    def scores(self) -> Scores:
        """Each graph is predicted by the mean of the runs that held it out."""
        from gnnswap.model.metrics import Truth  # `predict` does not wait for scipy

        truth = Truth(self.labels, self.trained_labels, self.runs[0].data.higher_is_better)
        return truth.score(np.nanmean(self.predictions, axis=0))

    def interval(self, refits: Sequence[Record] = ()) -> Interval | None:
        """For the runs themselves, or for their `refits`, which need not spread as the runs did."""
        log = all(run.training.get("log_labels") for run in (*self.runs, *refits))
        return calibrate(self.trained_labels, self.predictions, log, follow_spread=not refits)


def _table(run: Record) -> dict[_Graph, float]:
    assert run.path
    try:
        with (run.path / PREDICTIONS).open(encoding="utf-8", newline="") as stream:
            table = {_graph(row): float(row["prediction"]) for row in csv.DictReader(stream)}
    except (OSError, KeyError, TypeError, ValueError, csv.Error) as error:
        raise InputError(f"{run.path / PREDICTIONS} cannot be read: {error!r}") from error
    # Runs of format 1 have no checksum that would show this.
    if not table or not np.isfinite([(*graph[1:], value) for graph, value in table.items()]).all():
        raise InputError(f"{run.path / PREDICTIONS} is damaged: it needs a finite number in each cell.")
    return table


def _graph(row: dict[str, str]) -> _Graph:
    return row["id"], float(row["target"]), float(row.get("train_target", row["target"]))
