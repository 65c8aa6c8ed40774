"""The rows of a file that a run can use, and an account of the others."""

import dataclasses
import logging
from collections.abc import Callable, Sequence
from functools import partial

from gnnswap.data.user.faults import Fault, attempt, listing
from gnnswap.data.user.numbers import NotALabel, check_label, is_missing
from gnnswap.data.user.reading import GraphFile
from gnnswap.errors import InputError
from gnnswap.text import counted, listed, terminal_text

Check = Callable[[object], object]
"""Raises `BadRow` for a cell that cannot be used."""


def usable_rows(
    file: GraphFile, targets: Sequence[str], checks: Sequence[tuple[str, Check]], skip: bool
) -> GraphFile:
    """The rows that have every target, and whose cells pass the `checks` of their columns."""
    checks = [*checks, *((name, partial(check_label, name=name)) for name in targets)]
    faults, kept, unlabelled = list(file.faults), [], 0
    for index, (line, values) in enumerate(zip(file.graphs.columns["line"], file.values, strict=True)):
        labels = [values.get(name) for name in targets]
        if never := [label for label in labels if isinstance(label, NotALabel)]:
            raise InputError(f"{file.graphs.where(index)}: {never[0].why}")
        if any(map(is_missing, labels)):
            unlabelled += 1
            continue
        results = [attempt(int(line), values, check, values.get(name)) for name, check in checks]
        if found := [result for result in results if isinstance(result, Fault)]:
            faults += found
        else:
            kept.append(index)

    place, faulty = file.graphs.place, len({fault.line for fault in faults})
    if faults and not (skip and kept):
        remedy = f"\nTo leave out {counted(faulty, 'faulty row')}, add --skip-faulty." if kept else ""
        raise InputError(listing(place, faults) + remedy)
    if not kept:
        raise InputError(f"{place.rpartition(',')[0]}: no row has a value for {listed(targets)}.")
    notes, total = list(file.graphs.notes), len(file.values) + len(file.faults)
    if unlabelled:
        notes.append(f"Left out {unlabelled:,} of {total:,} rows, with no label {' or '.join(targets)}.")
    if faults:
        logging.getLogger(__name__).warning(terminal_text(listing(place, faults)))
        notes.append(f"Skipped {faulty:,} of {total:,} rows as faulty.")
    file = file.subset(kept)
    return dataclasses.replace(file, graphs=dataclasses.replace(file.graphs, notes=tuple(notes)))
