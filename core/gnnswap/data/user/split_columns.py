"""The split and group columns of a user's file."""

import re
from collections.abc import Sequence

import numpy as np

from gnnswap.data.graphs import Dataset
from gnnswap.data.user.rows import BadRow, as_name, at, folded, is_blank, shown
from gnnswap.errors import InputError

_PARTS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "val", "dev"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}


def read_split(cells: Sequence[object], name: str, graphs: Dataset) -> np.ndarray:
    parts = [_PARTS.get(folded(cell)) if isinstance(cell, str) else None for cell in cells]
    if None in parts:
        index = parts.index(None)
        found = "missing" if is_blank(cells[index]) else shown(cells[index])
        raise InputError(
            f"{graphs.where(index)}: {name} is {found}, but a split column holds train, validation or test."
        )
    return np.array(parts)


def read_groups(cells: Sequence[object], name: str, graphs: Dataset) -> np.ndarray:
    """Two spellings of a name are one group, because separating them would leak test graphs."""
    groups = []
    for cell, line in zip(cells, graphs.columns["line"], strict=True):
        with at(graphs.place, line):
            if is_blank(cell) or cell != cell:
                raise BadRow(f"{name} is missing, but every graph needs a group.")
            group = folded(as_name(str(cell) if isinstance(cell, float) else cell, name))
        groups.append(re.sub(r"^(-?\d+)\.0+$", r"\1", group))
    return np.array(groups)


def check_groups_not_split(split: np.ndarray, groups: np.ndarray, graphs: Dataset) -> None:
    scored = split == "test"
    if (cut := scored & np.isin(groups, groups[~scored])).any():
        index = int(cut.argmax())
        other = int((~scored & (groups == groups[index])).argmax())
        raise InputError(
            f"{graphs.where(index)}: it is a test graph, but {graphs.where(other)}, of the same group, is "
            f"a {split[other]} graph. Put the whole group on one side."
        )
