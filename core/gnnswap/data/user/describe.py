"""A user's file as a data set."""

import dataclasses
import itertools
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from gnnswap.data.graphs import Dataset
from gnnswap.data.info import DatasetInfo, FileOptions
from gnnswap.data.sameness import keep_together
from gnnswap.data.structure import fingerprints
from gnnswap.data.targets import Target
from gnnswap.data.user import limits
from gnnswap.data.user.faults import listing
from gnnswap.data.user.graph_columns import GraphColumn
from gnnswap.data.user.numbers import could_be_labels
from gnnswap.data.user.reading import GraphFile, read_file
from gnnswap.data.user.rows import folded
from gnnswap.data.user.selecting import usable_rows
from gnnswap.data.user.split_columns import check_groups_not_split, read_group, read_part
from gnnswap.data.user.split_rules import by_scaffold, by_size
from gnnswap.errors import InputError, unknown
from gnnswap.settings import Settings

DEFAULT_TARGET = "y"
_COUNTER = re.compile(
    r"(.*[\W_])?(entry|index|idx|id|no|nr|n°|num|number|row|line|serial|item|#)\W*|unnamed.*", re.IGNORECASE
)


def describe_file(path: Path, options: FileOptions) -> DatasetInfo:
    """Reads the whole file. The data set's name keeps its suffix, so it is never a bundled set's."""
    file = read_file(path, GraphColumn(options.molecule_column))
    columns = list(dict.fromkeys(name for values in file.values for name in values if name))
    if len(columns) > limits.COLUMNS:
        raise InputError(f"{path} has {len(columns):,} different keys; the limit is {limits.COLUMNS:,}.")
    split, group = _split_and_group(path, columns, options)
    readers = ((group, read_group), (split, read_part))
    checks = {name: partial(read, name=name) for name, read in readers if name}

    def load(targets: Sequence[str], settings: Settings) -> Dataset:
        rows = usable_rows(file, targets, checks, options.skip_faulty)
        graphs = _with_split_columns(path, rows, split, group, options.split_by)
        return dataclasses.replace(graphs, targets={name: rows.labels(name) for name in targets})

    others = [name for name in columns if name not in ("id", "arch", "smiles", split, group)]
    names = sorted(
        (name for name in others if name == DEFAULT_TARGET or could_be_labels(file.cells(name))),
        key=lambda name: name != DEFAULT_TARGET,
    )
    if not names:
        missing = (
            f"{file.graphs.where(0)}: the label is missing, as no column holds numbers. "
            f"Add one with the name {DEFAULT_TARGET}."
        )
        raise InputError(f"{missing}\n{listing(file.graphs.place, file.faults)}".strip())
    return DatasetInfo(
        name=path.name,
        summary="a file of your own",
        load=load,
        targets=tuple(Target(name, not options.lower_is_better, "unstated") for name in names),
        graphs=len(file.graphs),
        source=str(path),
        family=file.family,
        path=str(path.absolute()),
        columns=tuple(others),
        counters=tuple(name for name in names if _numbers_the_rows(name, file.cells(name))),
    )


def _numbers_the_rows(name: str, cells: Sequence[object]) -> bool:
    """Both must hold: the name is a counter's, and the values are whole numbers that only rise."""
    try:
        numbers = [float(str(cell)) for cell in cells]
    except ValueError:
        return False
    rising = all(first < second for first, second in itertools.pairwise(numbers))
    return bool(_COUNTER.fullmatch(name)) and rising and all(number.is_integer() for number in numbers)


def _split_and_group(path: Path, columns: list[str], options: FileOptions) -> tuple[str | None, str | None]:
    """The columns that the options name or, with no option, those named `split` and `group`."""
    named = options.split_column is not None or options.group_column is not None
    if options.split_by:
        if named:
            raise InputError("--split-by decides the split, so leave out --split-column and --group-column.")
        return None, None
    if not named:
        return "split" if "split" in columns else None, "group" if "group" in columns else None

    def find(name: str | None) -> str | None:
        if name is None or name in columns:
            return name
        alike = [column for column in columns if folded(column) == folded(name)]
        if len(alike) != 1:
            raise InputError(f"{path}: {unknown('column', name, columns)}")
        return alike[0]

    return find(options.split_column), find(options.group_column)


def _with_split_columns(
    path: Path, file: GraphFile, split: str | None, group: str | None, rule: str | None
) -> Dataset:
    if rule == "size":
        return by_size(file.graphs, str(path))
    graphs = by_scaffold(file.graphs, str(path)) if rule == "scaffold" else file.graphs
    columns = dict(graphs.columns)
    if group:
        columns["group"] = np.array([read_group(cell, group) for cell in file.cells(group)])
    if not split:
        return keep_together(dataclasses.replace(graphs, columns=columns), fingerprints(graphs))
    columns["split"] = np.array([read_part(cell, split) for cell in file.cells(split)])
    for part in ("train", "test"):
        if (count := int((columns["split"] == part).sum())) < 2:
            raise InputError(f"{path}: the column {split} marks {count} graphs as {part}; a run needs 2.")
    if group:
        check_groups_not_split(columns["split"], columns["group"], graphs)
    return dataclasses.replace(graphs, columns=columns)
