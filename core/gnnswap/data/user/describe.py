"""A user's file as a data set."""

import dataclasses
import itertools
import re
from collections.abc import Sequence
from pathlib import Path

from gnnswap.data.graphs import Dataset
from gnnswap.data.info import DatasetInfo, FileOptions
from gnnswap.data.sameness import keep_together
from gnnswap.data.structure import fingerprints
from gnnswap.data.targets import Target
from gnnswap.data.user import limits
from gnnswap.data.user.numbers import could_be_labels
from gnnswap.data.user.reading import GraphFile, read_graphs
from gnnswap.data.user.rows import folded
from gnnswap.data.user.split_columns import check_groups_not_split, read_groups, read_split
from gnnswap.errors import InputError, unknown
from gnnswap.settings import Settings

DEFAULT_TARGET = "y"
_COUNTER = re.compile(
    r"(.*[\W_])?(entry|index|idx|id|no|nr|n°|num|number|row|line|serial|item|#)\W*|unnamed.*", re.IGNORECASE
)


def describe_file(path: Path, options: FileOptions) -> DatasetInfo:
    """Reads the whole file. The data set's name keeps its suffix, so it is never a bundled set's."""
    file = read_graphs(path)
    columns = list(dict.fromkeys(name for values in file.values for name in values if name))
    if len(columns) > limits.COLUMNS:
        raise InputError(f"{path} has {len(columns):,} different keys; the limit is {limits.COLUMNS:,}.")
    split, group = _split_and_group(path, columns, options)
    graphs = _with_split_columns(path, file, split, group)

    def load(targets: Sequence[str], settings: Settings) -> Dataset:
        return dataclasses.replace(graphs, targets={name: file.labels(name) for name in targets})

    others = [name for name in columns if name not in ("id", "arch", "smiles", split, group)]
    names = sorted(
        (name for name in others if name == DEFAULT_TARGET or could_be_labels(file.cells(name))),
        key=lambda name: name != DEFAULT_TARGET,
    )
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


def _with_split_columns(path: Path, file: GraphFile, split: str | None, group: str | None) -> Dataset:
    graphs, columns = file.graphs, dict(file.graphs.columns)
    if group:
        columns["group"] = read_groups(file.cells(group), group, graphs)
    if not split:
        return keep_together(dataclasses.replace(graphs, columns=columns), fingerprints(graphs))
    columns["split"] = read_split(file.cells(split), split, graphs)
    for part in ("train", "test"):
        if (count := int((columns["split"] == part).sum())) < 2:
            raise InputError(f"{path}: the column {split} marks {count} graphs as {part}; a run needs 2.")
    if group:
        check_groups_not_split(columns["split"], columns["group"], graphs)
    return dataclasses.replace(graphs, columns=columns)
