"""`--feature`: numbers and categories beside a graph, appended to the features of each of its nodes."""

import difflib
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gnnswap.data.columns import Column, total_width
from gnnswap.data.graphs import Dataset
from gnnswap.data.user import limits
from gnnswap.data.user.faults import BadRow
from gnnswap.data.user.numbers import is_finite, is_missing, is_number, split_unit
from gnnswap.data.user.reading import GraphFile
from gnnswap.data.user.rows import as_name, is_blank, shown
from gnnswap.errors import InputError
from gnnswap.text import listed

_SMILES = re.compile(r"(\[[^]]+]|Cl|Br|[BCNOPSFIbcnops\d=#()%./\\-])+")
_NO_CATEGORY = ("NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null")
"""Fewer than for a number: `none` is a fair solvent, and `Na` a fair ion."""


def holds_numbers(cells: Sequence[object]) -> bool:
    """A stray word does not turn a column of numbers into categories: its row is faulty."""
    given = [split_unit(cell) for cell in cells if not is_missing(cell)]
    if len({unit for _, unit in given if any(map(str.isdigit, unit))}) > 1:  # such as 3x3 and 5x5
        return False
    return 2 * sum(is_number(number) for number, _ in given) > len(given)


def check_number(cell: object, name: str) -> None:
    if is_missing(cell):
        raise _blank(name)
    if not is_finite(cell, limits.LARGEST_FEATURE):
        raise BadRow(
            f"the feature {name} is {shown(cell)}, not a finite number. "
            "For a column of categories, train with a letter before each value."
        )


def read_category(cell: object, name: str) -> str:
    """Case does not matter in a word. It does in a symbol or a SMILES: Co and CO, c1ccccc1 and C1CCCCC1."""
    if is_blank(cell) or str(cell).strip() in _NO_CATEGORY:
        raise _blank(name)
    spelt = isinstance(cell, bool) or (isinstance(cell, float) and not cell.is_integer())
    category = as_name(str(cell) if spelt else cell, f"the feature {name}")
    is_word = len(category) > 2 and not _SMILES.fullmatch(category)
    return category.casefold() if is_word else category


def _blank(name: str) -> BadRow:
    return BadRow(f"the feature {name} has no value. Fill it in.")


def find_column(file: GraphFile, name: str, numeric: bool) -> Column:
    """For training, from rows whose cells have been checked."""
    cells = file.cells(name)
    if numeric:
        return Column(name, unit=split_unit(cells[0])[1])
    categories = sorted({read_category(cell, name) for cell in cells})
    if len(categories) > limits.CATEGORIES:
        raise InputError(
            f"The feature {name} has {len(categories):,} categories; the limit is {limits.CATEGORIES:,}."
        )
    return Column(name, tuple(categories))


def check_trained(cell: object, column: Column) -> None:
    """For `predict`: the cell must be of a kind that the model was trained on."""
    if column.categories:
        if (category := read_category(cell, column.name)) not in (known := column.trained):
            close = [] if category in column.untrained else difflib.get_close_matches(category, known, 1, 0.8)
            raise BadRow(
                f"the {column.name} {shown(category)} is unseen in training, so the model cannot score this "
                "row. Train on some that have it." + (f" The nearest is {close[0]!r}." if close else "")
            )
        return
    check_number(cell, column.name)
    if split_unit(cell)[1] != column.unit:
        trained = f"in {column.unit}" if column.unit else "with no unit"
        raise BadRow(
            f"the feature {column.name} is {shown(cell)}, but the model was trained on numbers {trained}. "
            "Write it the same way."
        )


def with_conditions(graphs: Dataset, file: GraphFile, columns: tuple[Column, ...]) -> Dataset:
    """`file` holds the rows of `graphs`, whose cells have been checked."""
    if not columns:
        return graphs
    limits.check_values(graphs.place, len(graphs.codes) * (graphs.node_width + total_width(columns)))
    values = np.hstack([_features(file, column) for column in columns], dtype=np.float32)
    features = np.hstack([graphs.features, np.repeat(values, graphs.node_counts, axis=0)])
    return replace(graphs, features=features, conditions=columns)


def _features(file: GraphFile, column: Column) -> np.ndarray:
    if not column.categories:
        return file.numbers(column.name, f"the feature {column.name}")[:, None]
    code_of = {category: code for code, category in enumerate(column.categories)}
    codes = np.array([code_of[read_category(cell, column.name)] for cell in file.cells(column.name)])
    return codes[:, None] == np.arange(column.width)


def conditions_note(columns: Sequence[Column]) -> str:
    kinds = (
        f"{column.name} (a category, one of {column.width:,})"
        if column.categories
        else f"{column.name} (a number)"
        for column in columns
    )
    return f"Beside the graph, the model sees {listed(kinds)}."
