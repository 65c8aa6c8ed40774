"""A user's file as a data set."""

import dataclasses
import itertools
import re
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from gnnswap.data.graphs import Dataset
from gnnswap.data.info import DatasetInfo, FileOptions, parse_shapes
from gnnswap.data.sameness import can_hold_out, graph_identities, identities, keep_together
from gnnswap.data.structure import fingerprints
from gnnswap.data.targets import Target
from gnnswap.data.user import conditions, limits
from gnnswap.data.user.faults import listing
from gnnswap.data.user.graph_columns import GraphColumn
from gnnswap.data.user.integers import with_categories
from gnnswap.data.user.networks.given_shapes import GivenShapes
from gnnswap.data.user.numbers import could_be_labels
from gnnswap.data.user.reading import GraphFile, read_file
from gnnswap.data.user.selecting import Check, usable_rows
from gnnswap.data.user.split_columns import check_groups_not_split, read_group, read_part
from gnnswap.data.user.split_rules import by_scaffold, by_size
from gnnswap.errors import InputError
from gnnswap.settings import Settings

DEFAULT_TARGET = "y"
_COUNTER = re.compile(
    r"(.*[\W_])?(entry|index|idx|id|no|nr|n°|num|number|row|line|serial|item|#)\W*|unnamed.*", re.IGNORECASE
)


def describe_file(path: Path, options: FileOptions) -> DatasetInfo:
    """Reads the whole file. The data set's name keeps its suffix, so it is never a bundled set's."""
    file = read_file(path, GraphColumn(options.molecule_column), GivenShapes(parse_shapes(options.shapes)))
    columns = file.columns
    if len(columns) > limits.COLUMNS:
        raise InputError(f"{path} has {len(columns):,} different keys; the limit is {limits.COLUMNS:,}.")
    split, group = _split_and_group(file, options)
    # Beside ONNX models, a column `arch` is an ordinary one, such as the name of the architecture.
    spelling = ("onnx",) if "onnx" in file.graphs.columns else ("arch", "smiles")
    others = [name for name in columns if name not in ("id", *spelling, split, group)]
    features = sorted({file.column(name) for name in options.features})
    if barred := [name for name in features if name not in (*others, group)]:
        raise InputError(
            f"{path}: {barred[0]} holds the id, the graph or the split, so it cannot be a --feature."
        )
    numeric = {name: conditions.holds_numbers(file.cells(name)) for name in features}
    readers = [
        (group, read_group),
        (split, read_part),
        *(
            (name, conditions.check_number if numeric[name] else conditions.read_category)
            for name in features
        ),
    ]
    checks: list[tuple[str, Check]] = [(name, partial(read, name=name)) for name, read in readers if name]

    def load(targets: Sequence[str], settings: Settings) -> Dataset:
        if both := [name for name in targets if name in features]:
            raise InputError(
                f"{path}: {both[0]} is the target, so it cannot be a --feature: the model would be given "
                "the answer. Leave it out, or name another --target."
            )
        rows = _with_inputs(usable_rows(file, targets, checks, options.skip_faulty), numeric)
        graphs = _with_split_columns(path, rows, split, group, options.split_by)
        return dataclasses.replace(graphs, targets={name: rows.labels(name) for name in targets})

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
        features=tuple(features),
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


def _split_and_group(file: GraphFile, options: FileOptions) -> tuple[str | None, str | None]:
    """The columns that the options name or, with no option, those named `split` and `group`."""
    named = options.split_column is not None or options.group_column is not None
    if options.split_by:
        if named:
            raise InputError("--split-by decides the split, so leave out --split-column and --group-column.")
        return None, None
    if not named:
        columns = file.columns
        return "split" if "split" in columns else None, "group" if "group" in columns else None
    split, group = (
        None if name is None else file.column(name) for name in (options.split_column, options.group_column)
    )
    return split, group


def _with_inputs(file: GraphFile, numeric: Mapping[str, bool]) -> GraphFile:
    """`numeric` says, for each `--feature` column, whether it holds numbers."""
    graphs = with_categories(file.graphs, *file.integers)
    if columns := tuple(conditions.find_column(file, name, kind) for name, kind in numeric.items()):
        graphs = conditions.with_conditions(graphs, file, columns)
        graphs = dataclasses.replace(graphs, notes=(*graphs.notes, conditions.conditions_note(columns)))
    return dataclasses.replace(file, graphs=graphs)


def _with_duplicates_together(graphs: Dataset, family: str) -> Dataset:
    if not graphs.conditions:
        return keep_together(graphs, fingerprints(graphs))
    if can_hold_out(graphs, same := graph_identities(graphs.without_conditions(), family)):
        return keep_together(graphs, same)
    note = (
        "Keeping each graph on one side of the split would leave nothing to hold out. "
        "So the scores are for known graphs under new conditions, and say nothing of new graphs."
    )
    return keep_together(dataclasses.replace(graphs, notes=(*graphs.notes, note)), identities(graphs, family))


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
        return _with_duplicates_together(dataclasses.replace(graphs, columns=columns), file.family)
    columns["split"] = np.array([read_part(cell, split) for cell in file.cells(split)])
    for part in ("train", "test"):
        if (count := int((columns["split"] == part).sum())) < 2:
            raise InputError(f"{path}: the column {split} marks {count} graphs as {part}; a run needs 2.")
    if group:
        check_groups_not_split(columns["split"], columns["group"], graphs)
    return dataclasses.replace(graphs, columns=columns)
