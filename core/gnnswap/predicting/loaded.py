"""`gnnswap.load_predictor`: stored models, kept in workers and called from Python."""

from __future__ import annotations

import os
import threading
import warnings
import weakref
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from gnnswap.data.info import FileOptions
from gnnswap.data.user.networks.model_rows import with_networks
from gnnswap.data.user.packing import NoGraphs
from gnnswap.data.user.reading import has_known_suffix, lots_of
from gnnswap.errors import InputError
from gnnswap.execute.launcher import Launcher
from gnnswap.predicting.lots import rows_of
from gnnswap.predicting.models import Models, find_models
from gnnswap.predicting.objects import object_rows
from gnnswap.predicting.table import Row, Table, ordered
from gnnswap.predicting.workers import Workers
from gnnswap.results.record import Scores
from gnnswap.settings import Settings

_NUMBERS = ("prediction", "sd", "low", "high")
_Path = str | os.PathLike[str]


def load_predictor(path: _Path | Sequence[_Path], *, device: str | None = None) -> LoadedPredictor:
    """The model in a run, a layer's folder, or the result of `select` or `refit`. Several are averaged."""
    paths = [path] if isinstance(path, str | os.PathLike) else path
    models = find_models(
        [Path(each).expanduser().resolve() for each in paths], lambda text: warnings.warn(text, stacklevel=2)
    )
    return LoadedPredictor(models, device, Settings.from_environment())


class LoadedPredictor:
    """The models are in worker processes, which end with `close`, a `with` block, or this object."""

    def __init__(self, models: Models, device: str | None, settings: Settings) -> None:
        self._models, self._device, self._settings = models, device, settings
        self._interval = models.interval()
        self._lock = threading.Lock()
        self._start()
        if self._interval is None:
            warnings.warn(str(self), stacklevel=3)

    @property
    def target(self) -> str:
        """The label that is predicted."""
        return self._models.runs[0].train_target

    @property
    def metrics(self) -> Scores:
        """On held-out graphs. Those of a refit are its recipe's."""
        return dict(self._models.scores())

    def predict(
        self,
        graphs: Any,
        *,
        best_first: bool = False,
        top: int | None = None,
        molecule_column: str | None = None,
        shapes: Sequence[str] = (),
    ) -> pd.DataFrame:
        """A row for each graph, with the columns of `gnnswap predict`.

        `graphs` is a SMILES, a `Data` or a dict; any number of those; a DataFrame; a file; or the name of a
        bundled data set. The index is that of a DataFrame or a Series, and else the position in `graphs`.
        """
        if top is not None and (isinstance(top, bool) or not isinstance(top, int) or top < 1):
            raise InputError(f"top must be a whole number from 1, not {top!r}.")
        given = FileOptions(
            molecule_column=molecule_column, shapes=(shapes,) if isinstance(shapes, str) else tuple(shapes)
        )
        with self._lock:
            if not self._stop.alive or self._owner != os.getpid():
                self._start()
            source = self._source(graphs)
            try:
                tables = list(self._workers.predict(source, given) if source else self._scored(graphs, given))
            except BaseException:
                # An answer may still be on its way, and must not be taken for that of the next call.
                if not self._workers.idle:
                    self._stop()
                raise
        direction = self._models.runs[0].data.train_higher_is_better
        numbered = list(ordered((row for each in tables for row in each.rows), direction, best_first, top))
        frame = _frame(tables[0].columns if tables else ("id",), numbered, isinstance(source, str))
        if isinstance(graphs, pd.DataFrame | pd.Series):
            frame.index = graphs.index[frame.index]
        return frame

    def close(self) -> None:
        """End the workers. A later `predict` loads the models again."""
        self._stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __str__(self) -> str:
        return self._models.describe(self._interval)

    def __reduce__(self) -> tuple[Any, ...]:
        return LoadedPredictor, (self._models, self._device, self._settings)

    def _start(self) -> None:
        with ExitStack() as stack:
            launcher = stack.enter_context(Launcher())
            workers = Workers(launcher, self._models, self._interval, self._device, self._settings)
            self._workers, self._owner = stack.enter_context(closing(workers)), os.getpid()
            self._stop = weakref.finalize(self, _close_own, stack.pop_all(), self._owner)

    def _source(self, graphs: object) -> Path | str | None:
        """The file or the named data set that `graphs` stands for, if it does."""
        if isinstance(graphs, os.PathLike):
            return Path(graphs).expanduser()
        if not isinstance(graphs, str):
            return None
        # A folder named C does not make methane a path.
        if has_known_suffix(graphs) or (os.sep in graphs and os.path.isdir(graphs)):  # noqa: PTH112
            return Path(graphs).expanduser()
        return self._workers.dataset_named(graphs)

    def _scored(self, graphs: object, given: FileOptions) -> Iterator[Table]:
        reading = self._workers.reading
        rows = with_networks(object_rows(graphs, reading.column(given)), Path(), reading.shapes(given))
        try:
            yield from self._workers.score(
                rows_of(lots_of(rows, "the input", False, reading.lot), reading.needs_values)
            )
        except NoGraphs:  # nothing was given
            return


def _close_own(stack: ExitStack, owner: int) -> None:
    """A forked process starts workers of its own, and must leave its parent's alone."""
    if owner == os.getpid():
        stack.close()


def _frame(columns: Sequence[str], numbered: Sequence[tuple[int, Row]], named: bool) -> pd.DataFrame:
    rows = [row for _, row in numbered]
    table: dict[str, Any] = {
        name: pd.array([row.names[at] for row in rows], dtype="str") for at, name in enumerate(columns)
    }
    table |= {name: np.array([getattr(row, name) for row in rows], float) for name in _NUMBERS}
    if named:
        table["trained_on"] = pd.array([row.trained_on for row in rows], dtype="boolean")
    table["note"] = pd.array([row.note for row in rows], dtype="str")
    return pd.DataFrame(table, index=np.array([position for position, _ in numbered], int))
