"""A user's file as a data set."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gnnswap.data.graphs import Dataset
from gnnswap.data.info import DatasetInfo, FileOptions
from gnnswap.data.targets import Target
from gnnswap.data.user import limits
from gnnswap.data.user.numbers import is_number
from gnnswap.data.user.reading import GraphFile, read_graphs
from gnnswap.data.user.rows import folded
from gnnswap.data.user.split_columns import check_groups_not_split, join_duplicates, read_groups, read_split
from gnnswap.errors import InputError, unknown
from gnnswap.settings import Settings

DEFAULT_TARGET = "y"


def describe_file(path: Path, options: FileOptions) -> DatasetInfo:
    """Reads the whole file. The data set's name keeps its suffix, so it is never a bundled set's."""
    file = read_graphs(path)
    columns = list(dict.fromkeys(name for values in file.values for name in values if name))
    if len(columns) > limits.COLUMNS:
        raise InputError(f"{path} has {len(columns):,} different keys; the limit is {limits.COLUMNS:,}.")
    split, group = _split_and_group(path, columns, options)
    deciding = _split_columns(path, file, split, group)
    graphs = dataclasses.replace(file.graphs, columns={**file.graphs.columns, **deciding})

    def load(targets: Sequence[str], settings: Settings) -> Dataset:
        return dataclasses.replace(graphs, targets={name: file.labels(name) for name in targets})

    names = _target_names(file, [name for name in columns if name not in ("id", split, group)])
    if not names:
        raise InputError(
            f"{graphs.where(0)}: the label is missing, as no column holds numbers. "
            f"Add one named {DEFAULT_TARGET}."
        )
    return DatasetInfo(
        name=path.name,
        summary="a file of your own",
        load=load,
        targets=tuple(Target(name, not options.lower_is_better, "unstated") for name in names),
        graphs=len(graphs),
        source=str(path),
        family=file.family,
        path=str(path.absolute()),
    )


def _target_names(file: GraphFile, columns: list[str]) -> list[str]:
    """A column with any number in it is a target, so that its other cells are reported as faults."""
    numeric = {DEFAULT_TARGET}
    for values in file.values:
        numeric.update([name for name, cell in values.items() if name not in numeric and is_number(cell)])
    return sorted((name for name in columns if name in numeric), key=lambda name: name != DEFAULT_TARGET)


def _split_and_group(path: Path, columns: list[str], options: FileOptions) -> tuple[str | None, str | None]:
    """The columns that the options name or, with neither option, those named `split` and `group`."""
    if options.split_column is None and options.group_column is None:
        return "split" if "split" in columns else None, "group" if "group" in columns else None

    def find(name: str | None) -> str | None:
        if name is None or name in columns:
            return name
        alike = [column for column in columns if folded(column) == folded(name)]
        if len(alike) != 1:
            raise InputError(f"{path}: {unknown('column', name, columns)}")
        return alike[0]

    return find(options.split_column), find(options.group_column)


def _split_columns(
    path: Path, file: GraphFile, split: str | None, group: str | None
) -> dict[str, np.ndarray]:
    groups = read_groups(file.cells(group), group, file.graphs) if group else None
    if not split:
        groups = join_duplicates(file.graphs, groups)
        if groups is not None and (groups == groups[0]).all():
            raise InputError(
                f"{path}: all the graphs are duplicates or in one group, so none could be held out. "
                "Add other graphs, or give the split in a split column."
            )
        return {} if groups is None else {"group": groups}
    parts = read_split(file.cells(split), split, file.graphs)
    for part in ("train", "test"):
        if (count := int((parts == part).sum())) < 2:
            raise InputError(f"{path}: the column {split} marks {count} graphs as {part}; a run needs 2.")
    if groups is None:
        return {"split": parts}
    check_groups_not_split(parts, groups, file.graphs)
    return {"split": parts, "group": groups}
