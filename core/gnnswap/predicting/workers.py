"""The driver's side of predicting: workers that hold the models, and lots of graphs sent to them."""

import dataclasses
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np

from gnnswap.data.info import FileOptions
from gnnswap.data.user.faults import Fault
from gnnswap.data.user.packing import Lot
from gnnswap.data.user.reading import GraphFile
from gnnswap.errors import InputError, unknown
from gnnswap.execute.launcher import Launcher
from gnnswap.execute.resident import Resident
from gnnswap.machine import cores
from gnnswap.predicting.intervals import Interval, mean, spread
from gnnswap.predicting.lots import Reader, Reading, Rows
from gnnswap.predicting.models import Models
from gnnswap.predicting.scoring import Scored, Scorer
from gnnswap.predicting.table import Row, Table
from gnnswap.results.record import Record
from gnnswap.settings import Settings
from gnnswap.text import one_line


class Workers:
    """Loads the models once. Use it from one thread."""

    def __init__(
        self,
        launcher: Launcher,
        models: Models,
        interval: Interval | None,
        device: str | None,
        settings: Settings,
    ) -> None:
        self._launcher, self._interval, self._settings = launcher, interval, settings
        self._groups = _groups(models.runs, device)
        self._scorers: list[Resident[Scorer]] = []
        try:
            for group in self._groups:
                runs = [_absolute(models.runs[position]) for position in group]
                self._scorers.append(
                    Resident(launcher, partial(Scorer, runs, models.import_roots, device, settings))
                )
            inputs, *_ = (wait() for wait in [scorer.start(Scorer.inputs) for scorer in self._scorers])
        except BaseException:
            self.close()
            raise
        self.idle = True
        """False after a failure or an interruption that leaves the workers unfit for another call."""
        self.datasets = inputs.datasets
        # Whether 1.234 has a decimal point or a thousands separator is settled by the whole file.
        whole = any(not column.categories for column in inputs.conditions)
        self.reading = Reading(
            models.runs[0].spec, models.import_roots, bool(inputs.conditions), None if whole else Lot()
        )

    def close(self) -> None:
        for scorer in self._scorers:
            scorer.close()

    def dataset_named(self, text: str) -> str | None:
        return next((name for name in self.datasets if name.lower() == text.lower()), None)

    def source(self, text: str) -> Path | str:
        """A data set's name, or else a path. A folder with such a name is written `./name`."""
        path = Path(text)
        if not path.is_file() and (name := self.dataset_named(text)):
            return name
        if not path.exists() and not path.suffix and path.name == text:
            raise unknown("file or data set", text, self.datasets)
        return path

    def predict(self, source: Path | str, given: FileOptions) -> Iterator[Table]:
        """`source` is a file, or the name of a data set."""
        make = partial(Reader, source, given, self.reading, self._settings)
        with closing(Resident(self._launcher, make)) as reader:
            yield from self.score(_read_ahead(reader), source if isinstance(source, str) else None)

    def score(self, lots: Iterable[Rows], dataset: str | None = None) -> Iterator[Table]:
        columns: tuple[str, ...] = ()
        for rows in lots:
            columns = columns or tuple(rows.cells)
            yield _table(
                columns, rows, self._answers(rows.file, dataset) if rows.file else [], self._interval
            )

    def _answers(self, file: GraphFile, dataset: str | None) -> list[Scored]:
        """In the order of the runs."""
        self.idle = False
        replies = [wait() for wait in [scorer.start(Scorer.score, file, dataset) for scorer in self._scorers]]
        self.idle = True
        answers: dict[int, Scored] = {}
        for group, reply in zip(self._groups, replies, strict=True):
            if isinstance(reply, InputError):
                raise reply
            answers.update(zip(group, reply, strict=True))
        return [answers[position] for position in sorted(answers)]


def _absolute(run: Record) -> Record:
    assert run.path
    return dataclasses.replace(run, path=run.path.resolve())


def _groups(runs: Sequence[Record], device: str | None) -> list[list[int]]:
    """The positions of the runs in each worker.

    Upstreams collide on module names, and a user's code may keep state, so such a model is alone. So is one
    on a GPU, as a process claims its device once. The others share as many workers as there are cores.
    """
    on_cpu = (device or "cpu").lower() == "cpu"
    shared, alone = [], []
    for position, run in enumerate(runs):
        origin = run.provenance
        if on_cpu and not (
            origin.upstream_commit or origin.plugin_source or origin.layer_sources or run.files
        ):
            shared.append(position)
        else:
            alone.append([position])
    count = min(len(shared), cores())
    return [*(shared[start::count] for start in range(count)), *alone]


def _read_ahead(reader: Resident[Reader]) -> Iterator[Rows]:
    """Each lot is read while the one before it is scored."""
    wait = reader.start(Reader.following)
    while rows := wait():
        wait = reader.start(Reader.following)
        yield rows


def _table(
    columns: tuple[str, ...], rows: Rows, answers: Sequence[Scored], interval: Interval | None
) -> Table:
    """A graph that any model refuses has no prediction: the interval is for the mean of them all."""
    numbers = np.full((4, len(rows.lines)), np.nan)
    trained_on = np.full(len(rows.lines), None)
    if rows.file:
        at = np.searchsorted(rows.lines, rows.file.graphs.columns["line"])
        predictions = np.array([answer.predictions for answer in answers])
        numbers[:2, at] = mean(predictions), spread(predictions)
        if interval:
            numbers[2:, at] = interval.bounds(predictions)
        if all(answer.trained_on is not None for answer in answers):
            trained_on[at] = np.array([answer.trained_on for answer in answers]).any(axis=0)
    faults = [*rows.faults, *_shared_faults(answers)]
    notes = {fault.line: one_line(fault.why) for fault in faults}
    blank = [""] * len(rows.lines)
    names = zip(*(rows.cells.get(name, blank) for name in columns), strict=True)
    values = np.where(np.isnan(numbers), np.array(None), numbers).tolist()
    fields = zip(
        names, *values, trained_on.tolist(), (notes.get(line, "") for line in rows.lines), strict=True
    )
    return Table(columns, list(map(Row._make, fields)), faults, rows.place)


def _shared_faults(answers: Sequence[Scored]) -> Iterator[Fault]:
    by_model = [{fault.line: fault for fault in answer.faults} for answer in answers]
    counts = Counter(line for faults in by_model for line in faults)
    for line, count in counts.items():
        fault = next(faults[line] for faults in by_model if line in faults)
        some = f" This holds for {count} of the {len(answers)} models." if count < len(answers) else ""
        yield dataclasses.replace(fault, why=fault.why + some)
