"""Predictions as CSV. They wait on disk, so that a file which fails half way prints nothing."""

import pickle
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from gnnswap.data.user.faults import Fault, listing
from gnnswap.errors import InputError
from gnnswap.output import to_csv_text
from gnnswap.predicting.table import Row, Table, ordered
from gnnswap.terminal import note

_MOST_LISTED = 20
_ROWS_AT_ONCE = 4096
_MARKS = {True: "yes", False: "no", None: ""}


class Spool:
    def __init__(self, tables: Iterable[Table], folder: Path) -> None:
        """`folder` is private and temporary."""
        self._path = folder / "predictions"
        self._lots = self._rows = self._failed = 0
        self._listed: list[Fault] = []
        with self._path.open("wb") as stream:
            for table in tables:
                pickle.dump(table.rows, stream)
                self._columns, self._place = table.columns, table.place
                self._lots += 1
                self._rows += len(table.rows)
                self._failed += len(table.faults)
                faults = sorted(table.faults, key=lambda fault: fault.line)
                self._listed += faults[: _MOST_LISTED - len(self._listed)]

    def csv(
        self, higher_is_better: bool, best_first: bool, top: int | None, in_full: bool, named: bool
    ) -> Iterator[str]:
        """Without `in_full` there is no `sd`, `low` or `high`, and a `note` only if some row has one."""
        shown = {
            "prediction": True,
            **dict.fromkeys(("sd", "low", "high"), in_full),
            "trained_on": named,
            "note": in_full or bool(self._failed),
        }
        fields = [name for name, wanted in shown.items() if wanted]
        yield to_csv_text([(*self._columns, *fields)])
        rows = (row for _, row in ordered(self._stored(), higher_is_better, best_first, top))
        while lot := list(islice(rows, _ROWS_AT_ONCE)):
            yield to_csv_text((*row.names, *(_cell(row, name) for name in fields)) for row in lot)

    def report_faults(self) -> None:
        """It is an error if no row has a prediction."""
        if not self._failed:
            return
        more = self._failed - len(self._listed)
        text = listing(self._place, self._listed) + (f"\nAnd {more:,} more." if more else "")
        text += f"\nNo prediction for {self._failed:,} of {self._rows:,} rows: see the column note."
        if self._failed == self._rows:
            raise InputError(text)
        note(text)

    def _stored(self) -> Iterator[Row]:
        with self._path.open("rb") as stream:
            for _ in range(self._lots):
                yield from pickle.load(stream)


def _cell(row: Row, name: str) -> object:
    """Numbers keep every digit, as the best of a model trained on ranks can differ only in the last few."""
    return _MARKS[row.trained_on] if name == "trained_on" else getattr(row, name)
