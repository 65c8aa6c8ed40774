"""The split and group columns of a user's file."""

import re

import numpy as np

from gnnswap.data.graphs import Dataset
from gnnswap.data.user.faults import BadRow
from gnnswap.data.user.rows import as_name, folded, is_blank, shown
from gnnswap.errors import InputError

_PARTS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "val", "dev"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}


def read_part(cell: object, name: str) -> str:
    if not isinstance(cell, str) or folded(cell) not in _PARTS:
        found = "missing" if is_blank(cell) else shown(cell)
        raise BadRow(f"{name} is {found}, but a split column holds train, validation or test.")
    return _PARTS[folded(cell)]


def read_group(cell: object, name: str) -> str:
    """Two spellings of a name are one group, because separating them would leak test graphs."""
    if is_blank(cell) or cell != cell:
        raise BadRow(f"{name} is missing, but every graph needs a group.")
    group = folded(as_name(str(cell) if isinstance(cell, float) else cell, name))
    return re.sub(r"^(-?\d+)\.0+$", r"\1", group)


def check_groups_not_split(split: np.ndarray, groups: np.ndarray, graphs: Dataset) -> None:
    scored = split == "test"
    if (cut := scored & np.isin(groups, groups[~scored])).any():
        index = int(cut.argmax())
        other = int((~scored & (groups == groups[index])).argmax())
        raise InputError(
            f"{graphs.where(index)}: it is a test graph, but {graphs.where(other)}, of the same group, is "
            f"a {split[other]} graph. Put the whole group on one side."
        )
