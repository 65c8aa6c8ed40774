"""Lists of lists from a user's file, as arrays of numbers."""

from itertools import chain

import numpy as np

from gnnswap.data.user.faults import BadRow
from gnnswap.data.user.rows import shown


def matrix(rows: object, key: str) -> np.ndarray:
    if not isinstance(rows, list) or not all(isinstance(row, list) for row in rows):
        raise BadRow(f'each item of "{key}" must be a list of numbers, as in [[0.5, 1], [2, 0]].')
    for position, row in enumerate(rows):
        if len(row) != len(rows[0]):
            raise BadRow(
                f'"{key}" is ragged: item 0 has {len(rows[0])} numbers, item {position} has {len(row)}.'
            )
    if not set(map(type, chain.from_iterable(rows))) <= {int, float}:
        wrong = next(value for value in chain.from_iterable(rows) if type(value) not in (int, float))
        raise BadRow(f'"{key}" holds {shown(wrong)}, which is not a number. Write numbers with no quotes.')
    try:
        return np.array(rows, np.float64).reshape(len(rows), len(rows[0]) if rows else 0)
    except OverflowError:
        raise BadRow(f'"{key}" holds a number that is too large.') from None
